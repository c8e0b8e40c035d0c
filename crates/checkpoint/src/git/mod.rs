//! Reading a git repository's own files. It starts no process and writes nothing.

mod index;
mod references;

use std::{
    ffi::OsStr,
    fs::File,
    io::Read,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

pub use index::{Index, Indexes};
pub use references::Position;
use rustix::fs::{Mode, OFlags};

use crate::{limits::MIB, tree::GIT};

/// The largest file of git's that is read. The index of a million files takes about 100 MiB.
const MAX_FILE_BYTES: u64 = 512 * MIB;

pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// It holds `HEAD` and the index.
    own: PathBuf,
    /// It holds what all the worktrees share.
    shared: PathBuf,
}

impl Repository {
    /// Finds the repository whose working tree starts at this folder.
    pub fn at(top: &Path) -> Option<Self> {
        let named = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes.trim_ascii()));
        let mut own = top.join(GIT);
        if !own.metadata().ok()?.is_dir() {
            own = top.join(named(read(&own)?.strip_prefix(b"gitdir:")?));
        }
        let shared = read(&own.join("commondir")).map_or_else(|| own.clone(), |text| own.join(named(&text)));
        Some(Self { top: top.into(), own, shared })
    }

    /// Finds the repository that a folder lies in.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// Gives the ignore patterns that are the repository's own and are not committed.
    pub fn excludes(&self) -> Vec<u8> {
        read(&self.shared.join("info/exclude")).unwrap_or_default()
    }
}

/// Reads a file, unless it is huge, or is a pipe or anything else that might never end.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
