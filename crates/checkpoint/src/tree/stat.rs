//! What the file system says of a path without reading it.

use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

const SECOND_NS: i64 = 1_000_000_000;
/// File times come from a clock that moves in ticks of up to 10 ms, and that may lag by a few.
const TICK_NS: i64 = 50_000_000;
/// Some file systems keep only every second second.
const COARSE_TICK_NS: i64 = 2 * SECOND_NS + TICK_NS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub inode: u64,
    pub bytes: u64,
    pub modified_ns: i64,
    pub changed_ns: i64,
    pub mode: u32,
    /// It was taken so soon after a change that a further change might leave it the same.
    pub is_racy: bool,
}

impl Stat {
    // The types of these fields differ between systems.
    #[allow(clippy::unnecessary_cast)]
    pub fn new(raw: &rustix::fs::Stat) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(SECOND_NS).wrapping_add(rest);
        Self {
            inode: raw.st_ino as u64,
            bytes: raw.st_size as u64,
            modified_ns: nanoseconds(raw.st_mtime as i64, raw.st_mtime_nsec as i64),
            changed_ns: nanoseconds(raw.st_ctime as i64, raw.st_ctime_nsec as i64),
            mode: raw.st_mode as u32,
            is_racy: false,
        }
    }

    /// Marks the stat of something whose content is about to be read.
    pub fn before_reading(self) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64);
        let tick = if self.changed_ns % SECOND_NS == 0 { COARSE_TICK_NS } else { TICK_NS };
        Self { is_racy: now.abs_diff(self.changed_ns) < tick as u64, ..self }
    }

    /// Whether what was read under this stat still holds, now that the stat is `fresh`.
    pub fn vouches_for(&self, fresh: &Self) -> bool {
        !self.is_racy && self == fresh
    }

    /// Keeps only what stays the same when something is written to.
    pub fn without_times(self) -> Self {
        Self { inode: self.inode, mode: self.mode, ..Self::default() }
    }

    pub fn only_mode(self) -> Self {
        Self { mode: self.mode, ..Self::default() }
    }

    pub fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    /// Gives a number that differs once the file has changed.
    pub fn stamp(&self) -> u64 {
        fingerprint(&[&self.identity().to_le_bytes(), &self.changed_ns.to_le_bytes(), &self.mode.to_le_bytes()])
    }

    /// Gives a number that a file keeps when it is only moved.
    pub fn identity(&self) -> u64 {
        fingerprint(&[&self.inode.to_le_bytes(), &self.bytes.to_le_bytes(), &self.modified_ns.to_le_bytes()])
    }
}

pub fn fingerprint(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&part.len().to_le_bytes()).update(part);
    }
    let mut first = [0; 8];
    hasher.finalize_xof().fill(&mut first);
    u64::from_le_bytes(first)
}
