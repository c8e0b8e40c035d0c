//! The store of content and spans.
//!
//! It is one SQLite database, which `schema.sql` describes. Each root has one stored tree, which every look brings up
//! to date, and a journal from which the tree at the start of any open span can be had again. A span that has ended
//! keeps only its changes. So a checkpoint takes room in proportion to what changed, and not to the tree.

mod checkpoint;
mod content;
mod database;
mod roots;
mod rows;
mod salvage;
mod saving;
mod spans;
mod sweep;

use std::{
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};
pub use checkpoint::Look;
use database::Database;

use crate::{git::Indexes, survey::Bounds};

/// More threads than this only wait for the disk or for each other.
const MAX_THREADS: usize = 8;

pub struct Store {
    folder: PathBuf,
    database: Database,
    roots: roots::Roots,
    indexes: Indexes,
    bounds: Bounds,
}

impl Store {
    /// Opens the store in this folder, or makes it there for this user alone.
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            database::make_private_folder(folder)?;
            let folder = folder.canonicalize()?;
            Ok(Self {
                database: Database::open(&folder)?,
                roots: roots::Roots::default(),
                indexes: Indexes::default(),
                bounds: Bounds(vec![folder.clone()]),
                folder,
            })
        };
        open().with_context(|| format!("cannot open the checkpoints in {}", folder.display()))
    }

    /// Never opens this file or folder. The files of any other database that this process has open need that.
    pub fn excluding(mut self, path: &Path) -> Self {
        let real =
            path.parent().zip(path.file_name()).and_then(|(above, name)| Some(above.canonicalize().ok()?.join(name)));
        self.bounds.0.push(real.unwrap_or_else(|| path.into()));
        self
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }
}

/// Takes a lock even if a thread panicked with it, since all that these locks guard is only ever replaced whole.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn thread_count() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}
