//! What a call is about to change or destroy in the real tree, worked out without running it.
//!
//! [`Scope`] says what a checkpoint must hold, and [`Doomed`] what a card says would be lost. What each program does
//! is known in `sayso_effects`. Here a rehearsal plays that on a picture of the tree. All of it blocks, and none of it
//! writes.

mod bounds;
mod doomed;
mod git;
mod rehearsal;
mod scope;
#[cfg(test)]
mod tests;
mod tree;
mod wording;

use std::path::{Path, PathBuf};

pub use doomed::Doomed;
use sayso_effects::{Disk, Files, Protection, protection};
pub use scope::Scope;

/// Gives the real root of the project that a folder is in, or `None` if that holds too much, as a home folder does.
pub fn project_root(folder: &Path, disk: &dyn Disk) -> Option<PathBuf> {
    let mut files = Files::new(disk);
    let folder = files.real(folder);
    Some(files.project_of(&folder)).filter(|root| !files.is_too_broad(root))
}

/// Says whether a file's content must never be shown. A link has no content but its own text.
pub fn is_secret(path: &Path, disk: &dyn Disk) -> bool {
    protection(path, disk.landmarks()) == Protection::Secret
}
