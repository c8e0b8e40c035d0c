//! Reading the files that a walk found to be new or changed.

use std::{
    fs::File,
    io::Read,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
};

use anyhow::Result;
use rustix::{
    fs::{Mode, OFlags},
    io::Errno,
};

use super::tolerate;
use crate::{
    Digest, Unsaved,
    tree::{Kind, Node, Stat},
};

pub struct Unread {
    pub path: PathBuf,
    /// The inode of the folder in which the walk found it.
    pub folder_inode: Option<u64>,
    pub bytes: u64,
    /// Its content as an earlier look saw it, if it has not changed since.
    pub known: Option<Digest>,
}

/// Reads files one after another, and keeps the folder of the last one open.
pub struct Reader {
    file_bytes: u64,
    folder: Option<(PathBuf, OwnedFd)>,
}

impl Reader {
    pub fn new(file_bytes: u64) -> Self {
        Self { file_bytes, folder: None }
    }

    /// Gives a file's node and its bytes, or nothing if it cannot be read.
    pub fn read(&mut self, unread: &Unread) -> Result<Option<(Node, Vec<u8>)>> {
        match self.open(unread).and_then(|file| self.read_open(file)) {
            Ok(found) => Ok(Some(found)),
            Err(Errno::NOENT) => Ok(Some((Node::absent(), Vec::new()))),
            Err(error) => tolerate(error, &unread.path).map(|()| None),
        }
    }

    fn open(&mut self, unread: &Unread) -> Result<OwnedFd, Errno> {
        let (parent, name) = unread.path.parent().zip(unread.path.file_name()).ok_or(Errno::INVAL)?;
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let Some(inode) = unread.folder_inode else { return rustix::fs::open(&unread.path, flags, Mode::empty()) };
        let folder = match self.folder.take() {
            Some(open) if open.0.as_os_str() == parent.as_os_str() => open,
            _ => (parent.into(), open_folder(parent, inode)?),
        };
        rustix::fs::openat(&self.folder.insert(folder).1, name, flags, Mode::empty())
    }

    fn read_open(&self, file: OwnedFd) -> Result<(Node, Vec<u8>), Errno> {
        let stat = Stat::new(&rustix::fs::fstat(&file)?);
        if !stat.file_type().is_file() {
            return Err(Errno::STALE);
        }
        if stat.bytes > self.file_bytes {
            return Ok((Node { stat, kind: Kind::Unsaved(Unsaved::TooLarge) }, Vec::new()));
        }
        let stat = stat.before_reading();
        let mut bytes = Vec::with_capacity(stat.bytes as usize);
        let read = File::from(file).take(stat.bytes).read_to_end(&mut bytes);
        read.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))?;
        let stat = Stat { bytes: bytes.len() as u64, ..stat };
        Ok((Node { stat, kind: Kind::File(Digest::of(&bytes)) }, bytes))
    }
}

/// Opens a folder only if it is the one that the walk saw, so that a link put on its way since leads nowhere.
fn open_folder(path: &Path, inode: u64) -> Result<OwnedFd, Errno> {
    let folder = rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    if Stat::new(&rustix::fs::fstat(&folder)?).inode == inode { Ok(folder) } else { Err(Errno::STALE) }
}
