//! Making a draft, whose paths were taken back one by one, into a tree that can exist.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{draft::Draft, is_folder, repositories::repository};
use crate::{Conflict, Entry, Limits, Unsaved, restore::plan::kept_path};

/// The mode of a folder that must be made again, and of which no span knows. It may have guarded secrets.
const UNKNOWN_FOLDER_MODE: u32 = 0o700;

/// Somebody's files are removed to make way for a file only if they fill no more than one such part of the store.
const CLEARED_PARTS_OF_STORE: u64 = 4;

pub fn shape(draft: &mut Draft, limits: &Limits) -> Result<()> {
    leave_unsaved(draft);
    let paths: Vec<PathBuf> = draft.nodes.keys().cloned().collect();
    for path in &paths {
        provide_folders(draft, path)?;
    }
    for path in paths.iter().rev() {
        spare_contents(draft, path, limits)?;
    }
    for path in &paths {
        yield_to_rival(draft, path)?;
    }
    Ok(())
}

/// Whatever cannot be saved stays. Only a large file that a span put in the place of something saved is set aside.
fn leave_unsaved(draft: &mut Draft) {
    for (path, node) in &mut draft.nodes {
        if let Some(Entry::Unsaved { why, .. }) = node.lost {
            draft.unsaved.insert(path.clone(), why);
        }
        match (&node.now, &node.wanted) {
            (Some(Entry::Unsaved { why, .. }), None) => {
                draft.unsaved.insert(path.clone(), node.left_unsaved.unwrap_or(*why));
                node.leave(None);
            }
            (Some(Entry::Unsaved { why: Unsaved::TooLarge, .. }), Some(wanted))
                if node.conflict != Some(Conflict::Changed) && !matches!(wanted, Entry::Unsaved { .. }) =>
            {
                draft.unsaved.insert(kept_path(path), Unsaved::TooLarge);
            }
            (Some(Entry::Unsaved { .. }), wanted) if *wanted != node.now => node.leave(Some(Conflict::Unsaveable)),
            _ => {}
        }
    }
}

/// Sees to it that something that is to be put at `path` has a folder to be in.
fn provide_folders(draft: &mut Draft, path: &Path) -> Result<()> {
    let node = draft.node(path)?;
    if node.wanted.is_none() || node.wanted == node.now {
        return Ok(());
    }
    let is_in_the_way =
        |folder| draft.nodes.get(folder).is_some_and(|node| node.wanted.is_some() && !is_folder(&node.wanted));
    if path.ancestors().skip(1).any(is_in_the_way) {
        draft.node(path)?.leave(Some(Conflict::Blocked));
        return Ok(());
    }
    for folder in path.ancestors().skip(1) {
        let node = draft.node(folder)?;
        if node.wanted.is_none() && is_folder(&node.now) {
            node.leave(None);
        } else if node.wanted.is_none() {
            node.wanted = Some(Entry::Folder { mode: node.folder_mode.unwrap_or(UNKNOWN_FOLDER_MODE) });
        }
    }
    Ok(())
}

/// Keeps a folder that is to go but would not be empty. If a file needs its place, what is in it is in conflict.
fn spare_contents(draft: &mut Draft, path: &Path, limits: &Limits) -> Result<()> {
    let node = draft.node(path)?;
    if !is_folder(&node.now) || is_folder(&node.wanted) {
        return Ok(());
    }
    if node.wanted.is_none() {
        let goes = |path: PathBuf| draft.nodes.get(&path).is_some_and(|node| node.wanted.is_none());
        if !draft.present.names(path).is_some_and(|names| names.iter().all(|name| goes(path.join(name)))) {
            let node = draft.node(path)?;
            node.leave(None);
            if let Some(why) = node.left_unsaved {
                draft.unsaved.insert(path.to_owned(), why);
            }
        }
        return Ok(());
    }
    let Some(contents) = saved_contents(draft, path, limits)? else {
        draft.node(path)?.leave(Some(Conflict::Unsaveable));
        return Ok(());
    };
    for inner in contents {
        let node = draft.node(&inner)?;
        if node.wanted.take().is_some() {
            node.is_merged = false;
            node.conflict = Some(Conflict::Changed);
            draft.unsaved.remove(&inner);
        }
    }
    Ok(())
}

/// Gives all that is in a folder, unless some of it cannot be saved.
fn saved_contents(draft: &mut Draft, folder: &Path, limits: &Limits) -> Result<Option<Vec<PathBuf>>> {
    let mut contents = Vec::new();
    let mut total_bytes = 0;
    let mut unlisted = vec![folder.to_owned()];
    while let Some(folder) = unlisted.pop() {
        let Some(names) = draft.present.names(&folder) else { return Ok(None) };
        for path in names.iter().map(|name| folder.join(name)) {
            if repository(&path).is_some() && draft.node(&path)?.wanted.is_some() {
                draft.unsaved.insert(path, Unsaved::NotCovered);
                return Ok(None);
            }
            match draft.node(&path)?.now {
                Some(Entry::Unsaved { .. }) => return Ok(None),
                Some(Entry::Folder { .. }) => unlisted.push(path.clone()),
                Some(Entry::File { bytes, .. }) => total_bytes += bytes,
                Some(Entry::Link(_)) | None => {}
            }
            contents.push(path);
            if contents.len() as u64 > limits.files || total_bytes > limits.store_bytes / CLEARED_PARTS_OF_STORE {
                return Ok(None);
            }
        }
    }
    Ok(Some(contents))
}

/// Blocks what is to be put at or under a name that stays taken by another spelling.
fn yield_to_rival(draft: &mut Draft, path: &Path) -> Result<()> {
    if let Some(rival) = draft.node(path)?.rival.clone()
        && draft.node(&rival)?.wanted.is_some()
    {
        let inside = draft.nodes.range_mut(path.to_owned()..).take_while(|(inner, _)| inner.starts_with(path));
        inside.filter(|(_, node)| node.wanted.is_some()).for_each(|(_, node)| node.leave(Some(Conflict::Blocked)));
    }
    Ok(())
}
