//! Giving each file one name, on a disk that ignores case.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::Present;
use crate::Change;

/// Spells each path as the disk lists it. A name that some span removed keeps its spelling, since the span may have
/// done no more than change the case.
pub fn respell(history: &mut [Vec<Change>], present: &mut dyn Present) {
    let removed: HashSet<PathBuf> =
        history.iter().flatten().filter(|change| change.after.is_none()).map(|change| change.path.clone()).collect();
    for changes in history {
        for change in changes.iter_mut() {
            change.path = listed(&change.path, &removed, present);
        }
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes.dedup();
    }
}

fn listed(path: &Path, removed: &HashSet<PathBuf>, present: &mut dyn Present) -> PathBuf {
    let mut listed = PathBuf::new();
    for component in path {
        listed.push(component);
        if !removed.contains(&listed)
            && let Some(other) = present.other_spelling(&listed)
        {
            listed = other;
        }
    }
    listed
}
