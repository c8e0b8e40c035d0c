//! Keeping out of repositories. Half of an older `.git` put into a live one would damage it.

use std::{collections::HashSet, ffi::OsString, path::Path};

use anyhow::Result;

use super::{draft::Draft, is_folder};
use crate::{Change, Conflict, Entry, Unsaved};

/// Gives the outermost `.git` that a path is or lies in.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))).last()
}

/// Drops the changes to each `.git`, unless it can come back whole or go whole. It comes back if it is gone and a span
/// removed or replaced it, and another in its way is a conflict. It goes if a span put it there from saved files, as a
/// restore or a move does, and nothing in it has changed since.
pub fn spare(history: &mut [Vec<Change>], draft: &mut Draft) -> Result<()> {
    // A `.git` that is only a file, as a worktree has, is like any other file.
    let is_plain = |entry: &Option<Entry>| matches!(entry, None | Some(Entry::File { .. } | Entry::Link(_)));
    let repository_of = |Change { path, before, after, .. }: &Change| {
        repository(path).filter(|git| git != path || !is_plain(before) || !is_plain(after)).map(Path::to_owned)
    };
    for git in history.iter().flatten().filter_map(repository_of).collect::<HashSet<_>>() {
        let node = draft.node(&git)?;
        let is_there = node.now.is_some() || node.rival.is_some();
        let removal = history.iter().position(|changes| changes.iter().any(|it| it.path == git && takes_away(it)));
        match removal {
            _ if is_there && is_as_added(&git, history, draft)? => {}
            Some(first) if !is_there => {
                // Whatever took its place has gone too, and none of that may be mixed into it.
                drop_changes(&mut history[first + 1..], &git);
                history[first].iter_mut().filter(|change| change.path == git).for_each(|change| change.after = None);
            }
            _ => {
                if is_there && is_displaced(&git, history) {
                    draft.node(&git)?.leave(Some(Conflict::Unsaveable));
                } else if is_there {
                    draft.unsaved.insert(git.clone(), Unsaved::NotCovered);
                }
                drop_changes(history, &git);
            }
        }
    }
    Ok(())
}

fn drop_changes(history: &mut [Vec<Change>], git: &Path) {
    history.iter_mut().for_each(|changes| changes.retain(|change| !change.path.starts_with(git)));
}

/// Whether a change at a `.git` removes it, or puts something else in the place of a saved one.
fn takes_away(change: &Change) -> bool {
    change.after.is_none() || (is_saved(&change.before) && !(is_folder(&change.before) && is_folder(&change.after)))
}

fn is_saved(entry: &Option<Entry>) -> bool {
    !matches!(entry, None | Some(Entry::Unsaved { .. }))
}

/// Whether a saved `git` was taken away, and what is there now is not that one put back.
fn is_displaced(git: &Path, history: &[Vec<Change>]) -> bool {
    let own: Vec<&Change> = history.iter().flatten().filter(|change| change.path == git).collect();
    own.iter().any(|change| is_saved(&change.before) && takes_away(change))
        && own.last().is_some_and(|newest| !is_folder(&newest.after))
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
