//! A stretch of time in which somebody may change files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanId(pub i64);

#[derive(Clone, Debug)]
pub struct NewSpan {
    /// Who changes the files. Spans of one owner do not contest each other's changes.
    pub owner: String,
    /// The owner's name for what happens. Several spans may share it.
    pub label: String,
    /// The real path of the tree that is looked at. With none, only the targets are.
    pub root: Option<PathBuf>,
    pub targets: Vec<Target>,
    /// Only the targets can change, so any other change is somebody else's.
    pub is_exact: bool,
}

/// A path that is named as about to change. It is saved even if it is ignored or lies beyond the root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// It is absolute, and no folder in it is a link. A link at its end is not followed.
    #[serde(with = "crate::entry::any_path")]
    pub path: PathBuf,
    /// All that is in it may change too.
    pub is_deep: bool,
}

/// How sure it is that the changes in a span are its owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// It has only just ended.
    Seen,
    /// It ended at some earlier time, so its changes to anything but its targets are contested.
    Missed,
    /// As `Missed`, but its owner can have changed only its targets, so the other changes are left out.
    TargetsOnly,
    /// Its owner may have done nothing at all, so every change is contested but a deletion.
    Doubtful,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub id: SpanId,
    pub label: String,
    pub root: Option<PathBuf>,
    /// Milliseconds since the Unix epoch.
    pub began_at: i64,
    pub ended_at: Option<i64>,
    /// What the owner gave [`Store::restore`](crate::Store::restore), if this span is a restore.
    pub note: Option<String>,
    /// Its content has been swept, and only the list of its changes is left.
    pub is_expired: bool,
    /// What changed in the root's repository, which no restore touches.
    pub moved: Vec<Moved>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moved {
    /// Each side is a branch's full name, or a commit if `HEAD` was detached.
    Head { before: String, after: String },
    /// A branch, a tag or the stash, by its full name, with the commit on each side.
    Reference { name: String, before: Option<String>, after: Option<String> },
    /// What is staged has changed.
    Index,
}
