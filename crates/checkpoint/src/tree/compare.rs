//! What changed between two trees.
//!
//! A path counts only if both trees know of it. So a file that merely came into sight is never taken for a new one,
//! which an undo would delete.

use std::{
    collections::HashMap,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{GIT, Kind, Known, Node, differing};
use crate::{Change, Entry, Target, Unsaved};

/// Gives the changes by path.
pub fn changes(before: &Node, after: &Node) -> Vec<Change> {
    let mut comparison = Comparison { departed: HashMap::new(), changes: Vec::new() };
    visit(Path::new("/"), Known::Present(before), Known::Present(after), &mut |path, before, after| {
        comparison.note_departure(path, before, after);
        true
    });
    visit(Path::new("/"), Known::Present(before), Known::Present(after), &mut |path, before, after| {
        comparison.compare(path, before, after)
    });
    comparison.changes
}

/// Gives what `before` has saved and `after` has not looked at, as happens when it has become ignored.
pub fn lost_from_sight(before: &Node, after: &Node) -> Vec<Target> {
    let mut lost = Vec::new();
    visit(Path::new("/"), Known::Present(before), Known::Present(after), &mut |path, before, after| {
        let was_saved = before.node().is_some_and(|node| node.unsaved().is_none());
        let is_lost = match after {
            Known::Unknown(_) => !matches!(before, Known::Unknown(_)),
            Known::Present(node) => was_saved && node.unsaved() == Some(Unsaved::NotCovered),
            Known::Absent => false,
        };
        if is_lost {
            lost.push(Target { path: path.into(), is_deep: was_saved });
        }
        before.folder().is_some() && !is_git(path) && !(is_lost && was_saved)
    });
    lost
}

/// Calls `each` for every path that may differ, and goes into those for which it gives true.
fn visit<'a>(
    path: &Path,
    before: Known<'a>,
    after: Known<'a>,
    each: &mut impl FnMut(&Path, Known<'a>, Known<'a>) -> bool,
) {
    if each(path, before, after) {
        for (name, ..) in differing(before.folder(), after.folder()) {
            visit(&path.join(name), before.child(name), after.child(name), each);
        }
    }
}

fn is_git(path: &Path) -> bool {
    path.file_name() == Some(OsStr::new(GIT))
}

fn identity(node: &Node) -> u64 {
    node.folder().map_or_else(|| node.stat.identity(), |folder| folder.identity)
}

struct Comparison {
    /// What has left its place and may have been moved, by identity, with the reason if it was not saved.
    departed: HashMap<u64, Option<Unsaved>>,
    changes: Vec<Change>,
}

impl Comparison {
    fn note_departure(&mut self, path: &Path, before: Known, after: Known) {
        if let Some(node) = before.node()
            && (node.unsaved().is_some() || is_git(path))
            && after.node().map(identity) != Some(identity(node))
        {
            self.departed.insert(identity(node), node.unsaved());
        }
    }

    /// Notes the change at one path, and says whether what is in it counts too.
    fn compare(&mut self, path: &Path, before: Known, after: Known) -> bool {
        if matches!(before, Known::Unknown(_)) || matches!(after, Known::Unknown(_)) {
            return false;
        }
        let (before, after) = (before.node(), after.node());
        let (old_folder, new_folder) = (before.and_then(Node::folder), after.and_then(Node::folder));
        if let Some(new) = after
            && before.map(identity) != Some(identity(new))
            && let Some(why) = self.unsaved_arrival(path, new, old_folder.is_some())
        {
            self.push(path.into(), before.and_then(Node::entry), Some(new.unsaved_entry(why)));
            // What a folder held before this took its place is gone. A `.git` counts only if it was saved whole.
            for (name, child, _) in differing(old_folder.filter(|old| !is_git(path) || old.gap.is_none()), None) {
                let child = child.filter(|child| child.entry().is_some()).map_or(Known::Absent, Known::Present);
                visit(&path.join(name), child, Known::Absent, &mut |path, before, after| {
                    self.compare(path, before, after)
                });
            }
            return false;
        }
        match before.zip(after) {
            Some((old, new)) if old_folder.is_some() && new_folder.is_some() => {
                if !is_git(path) {
                    self.compare_folders(path, old, new);
                }
                return !is_git(path);
            }
            Some((old, new)) if is_only_covered_otherwise(old, new) => {}
            _ => self.push(path.into(), before.and_then(Node::entry), after.and_then(Node::entry)),
        }
        true
    }

    /// Says why something that is new at its path must not be taken away again, if that is so.
    ///
    /// What was moved there from a place that was not saved is the only copy. A `.git` can only be moved back.
    fn unsaved_arrival(&self, path: &Path, new: &Node, replaces_folder: bool) -> Option<Unsaved> {
        let origin = self.departed.get(&identity(new)).copied();
        if is_git(path) && new.folder().is_some() && (origin.is_none() || replaces_folder) {
            return Some(Unsaved::NotCovered);
        }
        origin.flatten().filter(|_| new.unsaved().is_none())
    }

    fn compare_folders(&mut self, path: &Path, old: &Node, new: &Node) {
        let (old_mode, new_mode) = (old.stat.permissions(), new.stat.permissions());
        let is_bare = |node: &Node| node.folder().is_some_and(|folder| folder.children.is_empty());
        match (old.unsaved(), new.unsaved()) {
            (Some(why), now) if identity(old) != identity(new) && is_bare(old) => {
                self.push(path.into(), old.entry(), Some(new.unsaved_entry(now.unwrap_or(why))));
            }
            _ if old_mode != new_mode => {
                self.push(path.into(), Some(Entry::Folder { mode: old_mode }), Some(Entry::Folder { mode: new_mode }));
            }
            // Nobody can say what changed in it.
            (None, Some(_)) => self.push(path.into(), old.entry(), new.entry()),
            _ => {}
        }
    }

    fn push(&mut self, path: PathBuf, before: Option<Entry>, after: Option<Entry>) {
        if before != after {
            self.changes.push(Change { path, before, after, is_contested: false });
        }
    }
}

/// Whether a file is untouched, and only the rules or the limits for saving it have changed.
fn is_only_covered_otherwise(old: &Node, new: &Node) -> bool {
    [old, new].iter().any(|node| matches!(node.kind, Kind::Unsaved(_))) && old.stat.stamp() == new.stat.stamp()
}
