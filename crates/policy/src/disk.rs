//! What a decision must know of the file system.

use std::path::{Path, PathBuf};

pub trait Disk {
    /// Gives an absolute path with its links followed and its `..` resolved, even if its end does not exist.
    fn real_path(&self, path: &Path) -> PathBuf;

    /// Gives, for a real path in a worktree that sayso made, the same place in the checkout that it was made from.
    fn in_checkout(&self, path: &Path) -> Option<PathBuf>;

    /// Gives the root of the repository that a folder is in, or else the folder itself.
    fn project_of(&self, folder: &Path) -> PathBuf;

    fn home(&self) -> Option<PathBuf>;
}
