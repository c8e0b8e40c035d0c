//! Working out how to take changes back. Nothing here does I/O.
//!
//! The changes are played backwards over a draft of the present, one path at a time. Then the draft is shaped into a
//! tree that can exist, in which everything has a folder to be in and no folder goes with somebody's things in it.

mod draft;
mod net;
mod repositories;
mod rewind;
mod shape;
mod spelling;
#[cfg(test)]
mod tests;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;

use self::draft::Draft;
use super::Plan;
use crate::{Change, Digest, Entry, Limits};
pub use net::net_changes;

/// The files as they are now. No link is ever followed.
pub trait Present {
    /// Gives what is at a path, and saves its content.
    fn entry(&mut self, path: &Path) -> Result<Option<Entry>>;
    /// Gives the stamp that the file at a path would have as an [`Entry::Unsaved`].
    fn stamp(&mut self, path: &Path) -> Option<u64>;
    /// Gives the names in a folder, unless it cannot be listed.
    fn names(&mut self, folder: &Path) -> Option<Vec<OsString>>;
    /// Gives the path as it is listed, if the disk ignores case and lists the last name in another spelling.
    fn other_spelling(&mut self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Copy, PartialEq)]
pub struct Content {
    pub digest: Digest,
    pub bytes: u64,
}

pub trait Texts {
    /// Saves `base` with the edits of both sides, if these can be merged.
    fn merge(&self, base: Content, ours: Content, theirs: Content) -> Result<Option<Content>>;
}

/// Plans to take back `history`, which has the changes of each span, oldest first.
pub fn plan(
    mut history: Vec<Vec<Change>>,
    present: &mut dyn Present,
    texts: &dyn Texts,
    limits: &Limits,
) -> Result<Plan> {
    spelling::respell(&mut history, present);
    let mut draft = Draft::new(present);
    repositories::spare(&mut history, &mut draft)?;
    for change in history.iter_mut().flatten() {
        draft.recognize(change)?;
    }
    for change in history.iter().rev().flatten() {
        draft.node(&change.path)?.take_back(change, texts)?;
    }
    shape::shape(&mut draft, limits)?;
    Ok(draft.into_plan())
}

fn is_folder(entry: &Option<Entry>) -> bool {
    matches!(entry, Some(Entry::Folder { .. }))
}
