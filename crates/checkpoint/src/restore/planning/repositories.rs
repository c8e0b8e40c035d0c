//! Keeping out of repositories. Half of an older `.git` put into a live one would damage it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::draft::Draft;
use crate::{Change, Unsaved};

/// Gives the outermost `.git` that a path is or lies in.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))).last()
}

/// Drops the changes to each `.git`, unless that is gone and one of the spans removed it whole.
pub fn spare(history: &mut [Vec<Change>], draft: &mut Draft) -> Result<()> {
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
