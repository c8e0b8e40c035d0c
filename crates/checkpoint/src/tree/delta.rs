//! The difference between two trees, node by node, which is how trees are stored.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Kind, Node, differing};

/// One path whose node differs. What is in a folder has edits of its own.
pub struct Edit<'a> {
    pub path: PathBuf,
    pub old: Option<&'a Node>,
    pub new: Option<&'a Node>,
}

impl Node {
    /// Gives the edits that lead from this tree to another, each folder before what is in it.
    pub fn edits_to<'a>(&'a self, new: &'a Self) -> Vec<Edit<'a>> {
        let mut edits = Vec::new();
        collect("/".into(), Some(self), Some(new), &mut edits);
        edits
    }

    /// Applies one edit. A folder that stays a folder keeps its children.
    pub fn apply(&mut self, path: &Path, mut new: Option<Self>) {
        if let Some(folder) = new.as_mut().and_then(Self::folder_mut)
            && let Some(old) = self.at_mut(path).and_then(Self::folder_mut)
        {
            folder.children = std::mem::take(&mut old.children);
        }
        self.put(path, new);
    }

    /// Whether two trees know of the same paths, and have the same at each. Times and inodes do not count.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let seen = |node: Option<&Self>| node.map(|node| (node.entry(), node.stat.mode));
        self.edits_to(other).iter().all(|edit| seen(edit.old) == seen(edit.new))
    }

    /// Whether two nodes are the same, and share whatever is in them.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.is_alike(other) && self.folder().zip(other.folder()).is_none_or(|(one, other)| Arc::ptr_eq(one, other))
    }

    /// Whether two nodes are the same, apart from what is in them.
    fn is_alike(&self, other: &Self) -> bool {
        self.stat == other.stat
            && match (&self.kind, &other.kind) {
                (Kind::File(one), Kind::File(other)) => one == other,
                (Kind::Link(one), Kind::Link(other)) => one.as_os_str() == other.as_os_str(),
                (Kind::Folder(one), Kind::Folder(other)) => (one.identity, one.gap) == (other.identity, other.gap),
                (Kind::Unsaved(one), Kind::Unsaved(other)) => one == other,
                (Kind::Absent, Kind::Absent) => true,
                _ => false,
            }
    }
}

fn collect<'a>(path: PathBuf, old: Option<&'a Node>, new: Option<&'a Node>, edits: &mut Vec<Edit<'a>>) {
    if !old.zip(new).is_some_and(|(old, new)| old.is_alike(new)) {
        edits.push(Edit { path: path.clone(), old, new });
    }
    for (name, old, new) in differing(old.and_then(Node::folder), new.and_then(Node::folder)) {
        collect(path.join(name), old, new, edits);
    }
}
