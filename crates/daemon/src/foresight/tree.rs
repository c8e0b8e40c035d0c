//! The files as they would be part of the way through a script: the disk, with the earlier steps laid over it.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ffi::OsString,
    fs::Metadata,
    ops::Bound,
    path::{Component, Path, PathBuf},
};

use super::bounds::Allowance;

/// How many links one path may lead through. Linux has the same limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Link(PathBuf),
    /// It is a socket, a pipe or a device.
    Special,
}

/// What a step has left at a path.
#[derive(Clone)]
pub enum Left {
    Nothing,
    /// What is now at this other path.
    Moved(PathBuf),
    New(Kind),
}

/// Each path here is absolute, and no folder in it is a link.
pub struct Tree {
    steps: BTreeMap<PathBuf, Left>,
    /// The paths on the disk that are known to be folders.
    folders: HashSet<PathBuf>,
    /// The last folder that was found to have no link in its path. A wildcard asks about it for each of its files.
    last_real: PathBuf,
    pub allowance: Allowance,
    /// The folders that could not be listed.
    pub closed: BTreeSet<PathBuf>,
}

impl Tree {
    pub fn new(allowance: Allowance) -> Self {
        Self {
            steps: BTreeMap::new(),
            folders: HashSet::new(),
            last_real: "/".into(),
            allowance,
            closed: BTreeSet::new(),
        }
    }

    fn at(&self, path: &Path) -> Left {
        let Some((above, left)) = path.ancestors().find_map(|above| self.steps.get_key_value(above)) else {
            return Left::Moved(path.into());
        };
        match left {
            Left::Moved(origin) => Left::Moved(relocated(path, above, origin)),
            Left::New(_) if above == path => left.clone(),
            Left::New(_) | Left::Nothing => Left::Nothing,
        }
    }

    /// Gives the place that a path's content has on the disk now, unless the script makes or removes it.
    pub fn origin(&self, path: &Path) -> Option<PathBuf> {
        if let Left::Moved(origin) = self.at(path) { Some(origin) } else { None }
    }

    pub fn facts(&self, path: &Path) -> Option<Metadata> {
        self.origin(path)?.symlink_metadata().ok()
    }

    pub fn kind(&mut self, path: &Path) -> Option<Kind> {
        let origin = match self.at(path) {
            Left::Nothing => return None,
            Left::New(kind) => return Some(kind),
            Left::Moved(origin) if self.folders.contains(&origin) => return Some(Kind::Folder),
            Left::Moved(origin) => origin,
        };
        let kind = origin.symlink_metadata().ok()?.file_type();
        if kind.is_dir() {
            self.folders.insert(origin);
            Some(Kind::Folder)
        } else if kind.is_symlink() {
            origin.read_link().ok().map(Kind::Link)
        } else {
            Some(if kind.is_file() { Kind::File } else { Kind::Special })
        }
    }

    pub fn is_folder(&mut self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    /// Gives a folder's names in order, as far as the allowance goes.
    pub fn names(&mut self, folder: &Path) -> Vec<OsString> {
        let mut names = BTreeSet::new();
        if let Some(origin) = self.origin(folder) {
            match origin.read_dir() {
                Ok(listing) => {
                    names.extend(listing.flatten().take_while(|_| self.allowance.take_name()).map(|it| it.file_name()));
                }
                Err(_) => drop(self.closed.insert(origin)),
            }
        }
        for (path, left) in self.below(folder).filter(|(path, _)| path.parent() == Some(folder)) {
            let name = path.file_name().unwrap_or_default();
            let _ = if matches!(left, Left::Nothing) { names.remove(name) } else { names.insert(name.into()) };
        }
        names.into_iter().collect()
    }

    pub fn is_empty(&mut self, folder: &Path) -> bool {
        self.names(folder).is_empty() && !self.allowance.is_spent && !self.closed.contains(folder)
    }

    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Left)> {
        let later = self.steps.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.take_while(move |(path, _)| path.starts_with(folder))
    }

    /// Says whether an earlier step has changed something inside a folder.
    pub fn has_changed_within(&self, folder: &Path) -> bool {
        self.below(folder).next().is_some()
    }

    pub fn set(&mut self, path: &Path, left: Left) {
        if self.last_real.starts_with(path) {
            self.last_real = "/".into();
        }
        for inner in self.below(path).map(|(inner, _)| inner.clone()).collect::<Vec<_>>() {
            self.steps.remove(&inner);
        }
        self.steps.insert(path.into(), left);
    }

    /// Makes what is at one path appear at another too.
    pub fn mirror(&mut self, from: &Path, to: &Path) {
        let inner: Vec<_> = self.below(from).map(|(path, left)| (relocated(path, from, to), left.clone())).collect();
        self.set(to, self.at(from));
        self.steps.extend(inner);
    }

    /// Follows the links in an absolute path, but not one at its end.
    pub fn locate(&mut self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => {
                if parent != self.last_real {
                    self.last_real = self.follow(parent);
                }
                self.last_real.join(name)
            }
            _ => self.follow(path),
        }
    }

    /// Follows all the links in an absolute path, even if its end does not exist.
    pub fn follow(&mut self, path: &Path) -> PathBuf {
        self.follow_from(PathBuf::new(), path, &mut 0)
    }

    fn follow_from(&mut self, mut real: PathBuf, path: &Path, links: &mut usize) -> PathBuf {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            // A link under /proc would lead to this process's files, and not to the command's.
            if *links < MAX_LINKS
                && !real.starts_with("/proc")
                && let Some(Kind::Link(text)) = self.kind(&real)
            {
                *links += 1;
                real.pop();
                real = self.follow_from(real, &text, links);
            }
        }
        real
    }
}

/// Says whether a path is one of the system's own, which hold nobody's data.
pub fn is_virtual(path: &Path) -> bool {
    ["/dev", "/proc", "/sys"].iter().any(|top| path.starts_with(top)) && !path.starts_with("/dev/shm")
}

fn relocated(path: &Path, from: &Path, to: &Path) -> PathBuf {
    to.iter().chain(path.strip_prefix(from).unwrap_or(path)).collect()
}
