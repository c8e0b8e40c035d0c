//! What a restore would do, as a value that can be shown first.

use std::{
    fmt,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{Digest, Entry, Unsaved};

/// What taking some spans back would do to the files as they are now.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// By path. A path that already is as it should be has no step.
    pub steps: Vec<Step>,
    /// What cannot be brought back because it was never saved, and what stays because it is not saved.
    pub unsaved: Vec<(PathBuf, Unsaved)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: PathBuf,
    pub now: Option<Entry>,
    /// With a conflict, this is what force would put there. It equals `now` if force would leave the path alone.
    pub wanted: Option<Entry>,
    /// `wanted` keeps somebody's later edits.
    pub is_merged: bool,
    pub conflict: Option<Conflict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// Somebody has changed it since, in a way that cannot be merged.
    Changed,
    /// It changed while somebody else was at work too.
    Contested,
    /// What is there now cannot be saved, so even force leaves it.
    Unsaveable,
    /// A folder on its way has become a link or a file, so even force leaves it.
    Blocked,
}

/// The error of a restore that found a path to be no longer as its plan says.
#[derive(Debug)]
pub struct Stale {
    pub path: PathBuf,
}

impl fmt::Display for Stale {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} has changed since the undo was planned; try again", self.path.display())
    }
}

impl std::error::Error for Stale {}

impl Plan {
    /// Gives a digest that differs if the plan would do anything else.
    pub fn digest(&self) -> Digest {
        let mut hasher = blake3::Hasher::new();
        for Step { path, now, wanted, conflict, .. } in &self.steps {
            hasher.update(path.as_os_str().as_bytes());
            hasher.update(format!("\0{now:?} {wanted:?} {conflict:?}\0").as_bytes());
        }
        Digest(hasher.finalize().into())
    }
}

/// Gives the name under which a restore leaves what was at a path and is not saved.
pub fn kept_path(path: &Path) -> PathBuf {
    let mut kept = path.as_os_str().to_owned();
    kept.push(".kept-by-sayso");
    kept.into()
}
