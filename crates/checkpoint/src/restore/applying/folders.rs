//! Folders that stay, but whose mode changes, be it for good or only while a restore writes in them.

use std::{ffi::OsString, path::Path};

use anyhow::{Context, Result, ensure};
use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use crate::{
    Stale,
    restore::place::{self, Place, kind_of, mode_of},
};

/// The bits that let a folder's owner work in it.
pub const OWNER_BITS: u32 = 0o700;

#[derive(Serialize, Deserialize)]
pub struct FolderMode {
    path: OsString,
    pub before: u32,
    pub after: u32,
}

impl FolderMode {
    pub fn new(path: &Path, before: u32, after: u32) -> Self {
        Self { path: path.into(), before, after }
    }

    pub fn if_read_only(path: &Path) -> Result<Option<Self>> {
        let mode = present_mode(path)?.ok_or_else(|| Stale { path: path.into() })?;
        Ok((mode & OWNER_BITS != OWNER_BITS).then(|| Self::new(path, mode, mode)))
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(present_mode(self.path())? == Some(self.before), Stale { path: self.path().into() });
        Ok(())
    }

    pub fn open(&self) -> Result<()> {
        self.set(self.working_mode())
    }

    /// Sets the lasting mode, unless the folder was never opened, or somebody has given it another since.
    pub fn close(&self, mode: u32) -> Result<()> {
        let is_open = present_mode(self.path()).is_ok_and(|present| present == Some(self.working_mode()));
        if is_open && mode != self.working_mode() { self.set(mode) } else { Ok(()) }
    }

    /// Others get only what both modes give them, since the folder holds what is old and what is new together.
    fn working_mode(&self) -> u32 {
        self.before & (self.after | 0o7000) | OWNER_BITS
    }

    fn set(&self, mode: u32) -> Result<()> {
        let set = Place::of(self.path()).and_then(|place| place.set_folder_mode(mode));
        set.with_context(|| format!("cannot change the mode of {}", self.path().display()))
    }
}

fn present_mode(path: &Path) -> Result<Option<u32>> {
    let stat = place::stat(path).with_context(|| format!("cannot look at {}", path.display()))?;
    Ok(stat.filter(|stat| kind_of(stat) == FileType::Directory).map(|stat| mode_of(&stat)))
}
