//! The lock that lets one restore run at a time, and the journal's file, which only its holder may touch.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::PathBuf,
};

use anyhow::{Context, Result};

use super::Journal;
use crate::Store;

pub struct Turn {
    folder: PathBuf,
    lock: File,
}

/// How far a restore has come. It is the name of the journal's file, so that it changes in one step and needs no space.
#[derive(Clone, Copy)]
pub enum Phase {
    /// Every place is as it was, and what is staged may be incomplete.
    Unswapped,
    Swapping,
    Recorded,
}

impl Turn {
    /// Waits until no other thread or process is restoring.
    pub fn take(store: &Store) -> Result<Self> {
        let folder = store.folder().join("restore");
        let take = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let lock = File::options().create(true).append(true).mode(0o600).open(folder.join("lock"))?;
            lock.lock().map(|()| lock)
        };
        let lock = take().with_context(|| format!("cannot lock {}", folder.display()))?;
        Ok(Self { folder, lock })
    }

    pub fn write(&self, journal: &Journal) -> Result<()> {
        let unfinished = self.folder.join("unfinished");
        let write = || {
            let mut file = File::options().create(true).write(true).truncate(true).mode(0o600).open(&unfinished)?;
            file.write_all(&serde_json::to_vec(journal)?)?;
            file.sync_all()?;
            fs::rename(&unfinished, self.file(Phase::Unswapped))?;
            self.sync()
        };
        write().with_context(|| format!("cannot write a journal in {}", self.folder.display()))
    }

    pub fn read(&self) -> Result<Option<(Phase, Journal)>> {
        for phase in [Phase::Unswapped, Phase::Swapping, Phase::Recorded] {
            let file = self.file(phase);
            let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&file)?)?);
            if file.try_exists()? {
                return Ok(Some((phase, read().with_context(|| format!("cannot read {}", file.display()))?)));
            }
        }
        Ok(None)
    }

    pub fn advance(&self, from: Phase, to: Phase) -> Result<()> {
        fs::rename(self.file(from), self.file(to))
            .and_then(|()| self.sync())
            .context("cannot update the undo's journal")
    }

    pub fn clear(&self, phase: Phase) -> Result<()> {
        fs::remove_file(self.file(phase)).and_then(|()| self.sync()).context("cannot delete the undo's journal")
    }

    fn file(&self, phase: Phase) -> PathBuf {
        self.folder.join(match phase {
            Phase::Unswapped => "unswapped.json",
            Phase::Swapping => "swapping.json",
            Phase::Recorded => "recorded.json",
        })
    }

    fn sync(&self) -> io::Result<()> {
        File::open(&self.folder)?.sync_all()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child process that has just been forked.
        let _ = self.lock.unlock();
    }
}
