//! Making many files and folders durable.

use std::{io, panic, path::PathBuf, thread};

use anyhow::{Context, Result};

use crate::restore::place::{Place, is_missing};

/// A disk serves all who wait at the same time with one flush, so this need not suit the number of cores.
const MOST_THREADS: usize = 32;
const FEWEST_PATHS_OF_A_THREAD: usize = 8;

/// Passes over links, which are durable with their folder, and over what is gone or cannot be opened by this user.
pub fn sync(paths: &[PathBuf]) -> Result<()> {
    let sync_each = |paths: &[PathBuf]| {
        paths.iter().try_for_each(|path| match Place::of(path).and_then(|place| place.sync()) {
            Err(error) if is_missing(&error) || error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            other => other.with_context(|| format!("cannot write {}", path.display())),
        })
    };
    thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(MOST_THREADS).max(FEWEST_PATHS_OF_A_THREAD));
        let threads = shares.map(|share| thread::Builder::new().spawn_scoped(scope, move || sync_each(share)));
        let threads = threads.collect::<io::Result<Vec<_>>>().context("cannot start a thread")?;
        threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    })
}
