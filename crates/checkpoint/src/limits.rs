//! How much is saved. Each limit is checked before anything is read.

use std::{fmt, path::Path};

#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// The largest file that is saved.
    pub file_bytes: u64,
    /// The most files that a tree may have.
    pub files: u64,
    /// The most that the store may take.
    pub store_bytes: u64,
}

pub(crate) const MIB: u64 = 1 << 20;

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 32 * MIB, files: 250_000, store_bytes: 5 * 1024 * MIB }
    }
}

/// A tree or the store is past one of the [`Limits`]. The text names the setting that raises it.
#[derive(Clone, Debug)]
pub(crate) struct PastLimit(String);

impl PastLimit {
    pub fn files(root: &Path, limits: &Limits) -> Self {
        Self(format!(
            "{} has more than {} files or folders; have git ignore some folders, or raise max_files under [undo]",
            root.display(),
            limits.files
        ))
    }

    pub fn store(limits: &Limits) -> Self {
        Self(format!(
            "the files to save do not fit in the {} MB that checkpoints may take; \
             raise max_mb under [undo], or lower max_file_mb to leave large files out",
            limits.store_bytes / MIB
        ))
    }
}

impl fmt::Display for PastLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for PastLimit {}
