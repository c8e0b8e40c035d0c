//! The config's `[undo]`.

use std::{num::NonZeroU32, time::Duration};

use sayso_checkpoint::Limits;
use sayso_system::values::Span;
use serde::Deserialize;

const DEFAULT_KEEP: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// A limit that is not set is the store's own default.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoSettings {
    pub enabled: bool,
    /// How long a call can be undone.
    pub keep: Span,
    /// The most that the store may take.
    max_mb: Option<NonZeroU32>,
    max_file_mb: Option<NonZeroU32>,
    /// The most files that a project may have.
    max_files: Option<NonZeroU32>,
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self { enabled: true, keep: Span(DEFAULT_KEEP), max_mb: None, max_file_mb: None, max_files: None }
    }
}

impl UndoSettings {
    pub fn limits(&self) -> Limits {
        let (default, bytes) = (Limits::default(), |megabytes: NonZeroU32| u64::from(megabytes.get()) << 20);
        Limits {
            file_bytes: self.max_file_mb.map_or(default.file_bytes, bytes),
            files: self.max_files.map_or(default.files, |files| files.get().into()),
            store_bytes: self.max_mb.map_or(default.store_bytes, bytes),
        }
    }
}
