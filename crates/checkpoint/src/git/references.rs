//! Where a repository's `HEAD`, branches, tags and stash point, and how they moved.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{Indexes, Repository, read};
use crate::{Digest, Moved};

const WATCHED: [&str; 3] = ["refs/heads/", "refs/tags/", "refs/stash"];

#[derive(Serialize, Deserialize)]
pub struct Position {
    head: String,
    /// The references that have a file each, which take precedence over the packed ones.
    loose: BTreeMap<String, String>,
    /// The text of `packed-refs`. It can be long, so it is parsed only if something has changed.
    packed: String,
    staged: Digest,
}

impl Position {
    /// Reads the position of the repository that a folder lies in.
    pub fn read(folder: &Path, indexes: &Indexes) -> Option<Self> {
        let repository = Repository::around(folder)?;
        let head = text(&repository.own.join("HEAD"))?;
        let mut loose = BTreeMap::new();
        // Git packs a reference before it deletes its file, so in this order none is missed.
        for name in WATCHED {
            let name = name.trim_end_matches('/');
            read_loose(&repository.shared.join(name), name, &mut loose);
        }
        Some(Self {
            head: head.trim_start_matches("ref: ").into(),
            loose,
            packed: text(&repository.shared.join("packed-refs")).unwrap_or_default(),
            staged: indexes.of(&repository).staged,
        })
    }

    pub fn moves_to(&self, later: &Self) -> Vec<Moved> {
        let mut moved = Vec::new();
        if self.head != later.head {
            moved.push(Moved::Head { before: self.head.clone(), after: later.head.clone() });
        }
        if (&self.loose, &self.packed) != (&later.loose, &later.packed) {
            let (before, after) = (self.references(), later.references());
            let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
            moved.extend(names.into_iter().filter(|name| before.get(*name) != after.get(*name)).map(|name| {
                let [before, after] = [&before, &after].map(|side| side.get(name).map(|commit| commit.to_string()));
                Moved::Reference { name: name.to_string(), before, after }
            }));
        }
        if self.staged != later.staged {
            moved.push(Moved::Index);
        }
        moved
    }

    fn references(&self) -> BTreeMap<&str, &str> {
        let packed = self.packed.lines().filter_map(|line| line.split_once(' ')).map(|(commit, name)| (name, commit));
        let loose = self.loose.iter().map(|(name, commit)| (name.as_str(), commit.as_str()));
        packed.filter(|(name, _)| WATCHED.iter().any(|watched| name.starts_with(watched))).chain(loose).collect()
    }
}

fn read_loose(path: &Path, name: &str, found: &mut BTreeMap<String, String>) {
    if let Some(commit) = text(path) {
        let is_commit = !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_commit && !name.ends_with(".lock") {
            found.insert(name.into(), commit);
        }
        return;
    }
    for child in path.read_dir().into_iter().flatten().flatten() {
        if child.file_type().is_ok_and(|kind| !kind.is_symlink()) {
            read_loose(&child.path(), &format!("{name}/{}", child.file_name().display()), found);
        }
    }
}

fn text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(read(path)?.trim_ascii()).into_owned())
}
