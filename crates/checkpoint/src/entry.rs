//! What is at a path, and how that changed.

use std::path::PathBuf;

/// The name of some bytes in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File {
        content: Digest,
        bytes: u64,
        mode: u32,
    },
    /// It holds the link's own text.
    Link(PathBuf),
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

/// Why something is not saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
