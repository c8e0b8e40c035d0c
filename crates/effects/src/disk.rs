//! What must be known of the file system in order to judge a call.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

/// A path that does not exist is no error. One that cannot be looked at is.
pub trait Disk {
    /// Says what is at a path, without following a link there.
    fn entry(&self, path: &Path) -> io::Result<Entry>;

    /// Gives a folder's names with what each is, but no more than `limit` of them.
    fn list(&self, folder: &Path, limit: usize) -> io::Result<Vec<(OsString, Entry)>>;

    /// Gives the text of a regular file. One of more than `limit` bytes is an error.
    fn text(&self, file: &Path, limit: u64) -> io::Result<String>;

    fn landmarks(&self) -> &Landmarks;

    /// Gives, for a real path in a worktree that sayso made, the same place in the checkout that it was made from.
    fn in_checkout(&self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Missing,
    File,
    Folder,
    /// It holds the link's own text.
    Link(PathBuf),
}

/// The places that mean something on this machine. Each has its links followed.
#[derive(Clone, Debug, Default)]
pub struct Landmarks {
    pub home: Option<PathBuf>,
    pub temporary: Vec<PathBuf>,
    /// sayso's config, adapters, data and sockets.
    pub own: Vec<PathBuf>,
}

/// Where a call is made.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The folder of the session that makes it, if a session does.
    pub session_folder: Option<&'a Path>,
    pub disk: &'a dyn Disk,
}
