//! What git would ignore in a folder.

use std::{
    collections::BTreeSet,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::{
    git::{self, Index, Indexes, Repository},
    tree::{Name, fingerprint},
};

pub const IGNORE_FILE: &str = ".gitignore";

/// The patterns of one file, on top of those that apply further out.
pub struct Rules {
    outer: Option<Arc<Rules>>,
    folder: PathBuf,
    text: Vec<u8>,
    /// Compiling takes longer than a whole look at a small tree, and few looks need it.
    compiled: OnceLock<Gitignore>,
    /// The top of the working tree, and what is tracked in it.
    tracked: Option<(PathBuf, Arc<Index>)>,
    /// It differs if these rules might judge any path differently.
    pub fingerprint: u64,
}

impl Rules {
    /// Gives the rules that a root gets from the folders above it.
    pub fn above(root: &Path, indexes: &Indexes) -> Arc<Self> {
        let inherited = root.parent().and_then(Repository::around).and_then(|repository| {
            let mut rules = Self::of_repository(&repository, indexes);
            let mut folder = repository.top.clone();
            for name in root.strip_prefix(&repository.top).ok()? {
                rules = rules.with_file_in(&folder);
                folder.push(name);
                // A project that lies in an ignored folder is no part of the repository around it.
                if rules.ignore(&folder, true) {
                    return None;
                }
            }
            Some(rules)
        });
        inherited.unwrap_or_else(|| Self::new(None, root, user_excludes(), None))
    }

    /// Gives the rules at the top of a repository, where none from further out apply.
    pub fn of_repository(repository: &Repository, indexes: &Indexes) -> Arc<Self> {
        let text = [user_excludes(), repository.excludes()].join(&b'\n');
        Self::new(None, &repository.top, text, Some((repository.top.clone(), indexes.of(repository))))
    }

    /// Adds the patterns of a folder's `.gitignore`.
    pub fn with_file_in(self: Arc<Self>, folder: &Path) -> Arc<Self> {
        let file = folder.join(IGNORE_FILE);
        match (!file.is_symlink()).then(|| git::read(&file)).flatten() {
            Some(text) => Self::new(Some(self.clone()), folder, text, self.tracked.clone()),
            None => self,
        }
    }

    fn new(
        outer: Option<Arc<Self>>,
        folder: &Path,
        text: Vec<u8>,
        tracked: Option<(PathBuf, Arc<Index>)>,
    ) -> Arc<Self> {
        let fingerprint = fingerprint(&[
            &outer.as_ref().map_or(0, |outer| outer.fingerprint).to_le_bytes(),
            &tracked.as_ref().map_or([0; 32], |(_, index)| index.staged.0),
            folder.as_os_str().as_bytes(),
            &text,
        ]);
        Arc::new(Self { outer, folder: folder.into(), text, compiled: OnceLock::new(), tracked, fingerprint })
    }

    /// Whether the patterns match a path. The last that matches in the nearest file decides.
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut files = std::iter::successors(Some(self), |rules| rules.outer.as_deref());
        let verdict = files.find_map(|rules| {
            let found = rules.compiled().matched(path.strip_prefix(&rules.folder).ok()?, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict.unwrap_or(false)
    }

    pub fn track(&self, path: &Path) -> bool {
        self.tracked.as_ref().is_some_and(|(top, index)| path.strip_prefix(top).is_ok_and(|path| index.tracks(path)))
    }

    pub fn tracked_names_in(&self, folder: &Path) -> BTreeSet<Name> {
        let names = self.tracked.as_ref().and_then(|(top, index)| Some(index.names_in(folder.strip_prefix(top).ok()?)));
        names.unwrap_or_default()
    }

    fn compiled(&self) -> &Gitignore {
        self.compiled.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(".");
            for line in String::from_utf8_lossy(&self.text).trim_start_matches('\u{feff}').lines() {
                // A pattern that makes no sense ignores nothing, as in git.
                let _ = builder.add_line(None, line);
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

fn user_excludes() -> Vec<u8> {
    gitconfig_excludes_path().and_then(|file| git::read(&file)).unwrap_or_default()
}
