//! What is at a path, and how that changed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The name of some bytes in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(*blake3::hash(bytes).as_bytes())
    }
}

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub enum Entry {
    File {
        content: Digest,
        bytes: u64,
        mode: u32,
    },
    /// It holds the link's own text.
    Link(#[serde(with = "any_path")] PathBuf),
    Folder {
        mode: u32,
    },
    /// Something whose content is not in the store. `stamp` differs once it has changed.
    Unsaved {
        why: Unsaved,
        bytes: u64,
        stamp: u64,
    },
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { content, bytes, mode }, Self::File { content: c, bytes: b, mode: m }) => {
                (content, bytes, mode) == (c, b, m)
            }
            // As paths, `a` and `a/` would be equal.
            (Self::Link(text), Self::Link(other)) => text.as_os_str() == other.as_os_str(),
            (Self::Folder { mode }, Self::Folder { mode: other }) => mode == other,
            (Self::Unsaved { why, bytes, stamp }, Self::Unsaved { why: w, bytes: b, stamp: s }) => {
                (why, bytes, stamp) == (w, b, s)
            }
            _ => false,
        }
    }
}

/// Why something is not saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unsaved {
    TooLarge,
    /// It lies in a target that holds too much.
    TooMany,
    Unreadable,
    /// It is an ignored folder, or a repository's own `.git`, and was not named as a target.
    NotCovered,
    /// It is a socket, a pipe or a device.
    Special,
}

/// One path as it was before and after a span. `None` means that nothing was there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// It is absolute, and no folder in it was a link.
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    /// Somebody else may have made it, so taking it back counts as a conflict.
    pub is_contested: bool,
}

/// Stores a path as its bytes, since serde refuses one that is not UTF-8.
pub(crate) mod any_path {
    use std::{
        ffi::OsString,
        path::{Path, PathBuf},
    };

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
