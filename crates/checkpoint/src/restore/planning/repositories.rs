//! Keeping out of repositories. Half of an older `.git` put into a live one would damage it.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{draft::Draft, is_folder};
use crate::{Change, Entry, Unsaved};

/// Gives the outermost `.git` that a path is or lies in.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))).last()
}

/// Drops the changes to each `.git`, unless it can come back whole or go whole. It comes back if it is gone and a span
/// removed it. It goes if a span put it there from saved files, as a restore does, and nothing in it has changed since.
pub fn spare(history: &mut [Vec<Change>], draft: &mut Draft) -> Result<()> {
    let mut were_removed = HashMap::<PathBuf, bool>::new();
    for change in history.iter().flatten() {
        if let Some(git) = repository(&change.path) {
            *were_removed.entry(git.to_owned()).or_default() |= change.path == git && change.after.is_none();
        }
    }
    for (git, was_removed) in were_removed {
        let node = draft.node(&git)?;
        let is_there = node.now.is_some() || node.rival.is_some();
        let is_whole = if is_there { is_as_added(&git, history, draft)? } else { was_removed };
        if is_whole {
            continue;
        }
        history.iter_mut().for_each(|changes| changes.retain(|change| !change.path.starts_with(&git)));
        if is_there {
            draft.unsaved.insert(git, Unsaved::NotCovered);
        }
    }
    Ok(())
}

/// Whether the newest span that changed `git` added it, and it holds exactly what that span put there.
fn is_as_added(git: &Path, history: &[Vec<Change>], draft: &mut Draft) -> Result<bool> {
    let is_inside = |change: &&Change| change.path.starts_with(git);
    let newest = history.iter().rfind(|changes| changes.iter().any(|change| is_inside(&change)));
    let changes: Vec<&Change> = newest.into_iter().flatten().filter(is_inside).collect();
    let paths: HashSet<&Path> = changes.iter().map(|change| change.path.as_path()).collect();
    for Change { path, before, after, .. } in changes {
        if before.is_some() || matches!(after, Some(Entry::Unsaved { .. })) || draft.node(path)?.now != *after {
            return Ok(false);
        }
        let is_known = |name: &OsString| paths.contains(path.join(name).as_path());
        if is_folder(after) && !draft.present.names(path).is_some_and(|names| names.iter().all(is_known)) {
            return Ok(false);
        }
    }
    Ok(paths.contains(git))
}
