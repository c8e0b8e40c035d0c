//! Setting aside the changes that must not be taken back.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{draft::Draft, is_folder};
use crate::{Change, Entry, Unsaved};

/// Gives the outermost `.git` that a path is or lies in.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))).last()
}

/// Drops the changes to each `.git`, unless that is gone and one of the spans removed it whole.
pub fn spare_repositories(history: &mut [Vec<Change>], draft: &mut Draft) -> Result<()> {
    let mut were_removed = HashMap::<PathBuf, bool>::new();
    for change in history.iter().flatten() {
        if let Some(git) = repository(&change.path) {
            *were_removed.entry(git.to_owned()).or_default() |= change.path == git && change.after.is_none();
        }
    }
    for (git, was_removed) in were_removed {
        let node = draft.node(&git)?;
        let is_live = node.now.is_some() || node.rival.is_some();
        if is_live || !was_removed {
            history.iter_mut().for_each(|changes| changes.retain(|change| !change.path.starts_with(&git)));
        }
        if is_live {
            draft.unsaved.insert(git, Unsaved::NotCovered);
        }
    }
    Ok(())
}

/// Drops those additions of one span that may be no additions, but all that is left of something unsaved: what has
/// come into view in an unsaved folder, and what may be an unsaved thing under a new name.
pub fn spare_only_copies(changes: &mut Vec<Change>, draft: &mut Draft) {
    let mut spared = HashSet::new();
    let mut vanished_folder = None;
    let mut vanished_sizes = HashMap::new();
    for change in changes.iter() {
        let Some(Entry::Unsaved { why, bytes, .. }) = change.before else { continue };
        spared.insert(change.path.clone());
        if change.after.is_none() && why != Unsaved::Special {
            vanished_sizes.insert(bytes, why);
            if why != Unsaved::TooLarge {
                vanished_folder = Some(why);
            }
        }
    }
    // A folder comes before what is in it.
    changes.retain(|change| {
        if change.before.is_some() {
            return true;
        }
        if change.path.ancestors().any(|folder| spared.contains(folder)) {
            return false;
        }
        let why = match change.after {
            Some(Entry::File { bytes: bytes @ 1.., .. }) => vanished_sizes.get(&bytes).copied(),
            _ => vanished_folder.filter(|_| is_folder(&change.after)),
        };
        if let Some(why) = why {
            spared.insert(change.path.clone());
            draft.unsaved.insert(change.path.clone(), why);
        }
        why.is_none()
    });
}
