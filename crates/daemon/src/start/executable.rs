//! sayso's own copy of its executable.
//!
//! Hooks and holders start from the copy, because a package upgrade may move or remove the installed one while
//! sessions run. Each daemon that starts replaces it, so it is always of the version that wrote the database.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rustix::fs::Access;
use sayso_system::{Paths, tree::HOLDER_NAME};

/// Gives the copy's path, or the installed one's if no copy can be made and run, as on a full disk.
pub fn keep_copy(installed: &Path, paths: &Paths) -> PathBuf {
    let (copy, small_holder) = (paths.executable(), installed.with_file_name(HOLDER_NAME));
    let keep = || -> Result<()> {
        std::fs::create_dir_all(copy.parent().context("it has no folder")?)?;
        replace(installed, &copy)?;
        match small_holder.is_file() {
            true => replace(&small_holder, &copy.with_file_name(HOLDER_NAME))?,
            false => drop(std::fs::remove_file(copy.with_file_name(HOLDER_NAME))),
        }
        Ok(rustix::fs::access(&copy, Access::EXEC_OK)?)
    };
    match keep() {
        Ok(()) => copy,
        Err(error) => {
            tracing::warn!(
                "cannot keep a copy of sayso as {}, so hooks need {}: {error:#}",
                copy.display(),
                installed.display()
            );
            installed.into()
        }
    }
}

/// Puts the file in place in one step, so that a hook always finds a whole one.
fn replace(from: &Path, to: &Path) -> std::io::Result<()> {
    let identity = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
    if identity(from) == identity(to) {
        return Ok(());
    }
    let new = to.with_extension("new");
    let _ = std::fs::remove_file(&new);
    // A link takes no room, but cannot cross file systems or name another user's file.
    let made = std::fs::hard_link(from, &new).or_else(|_| std::fs::copy(from, &new).map(drop));
    made.and_then(|()| std::fs::rename(&new, to)).inspect_err(|_| drop(std::fs::remove_file(&new)))
}
