//! A watch on a folder's path, through inotify.

use std::{
    fs, io,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::Path,
};

use rustix::{
    fs::inotify::{self, CreateFlags, WatchFlags},
    io::Errno,
};

/// A descriptor that becomes readable when a path may no longer lead to a folder.
pub struct FolderWatch {
    inotify: OwnedFd,
    watches: Vec<i32>,
}

impl FolderWatch {
    pub fn new() -> io::Result<Self> {
        Ok(Self { inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?, watches: Vec::new() })
    }

    /// Drops the events so far, and watches the path as it is now. The caller looks at the folder afterwards.
    pub fn renew(&mut self, folder: &Path) -> io::Result<()> {
        while rustix::io::read(&self.inotify, &mut [0; 4096]).is_ok_and(|count| count > 0) {}
        let real = folder.canonicalize()?;
        let old = std::mem::take(&mut self.watches);
        for step in folder.ancestors().chain(real.ancestors()) {
            self.add(step, WatchFlags::empty())?;
        }
        // Only its parent hears that a folder in use was deleted. It must be emptied first, so the parent, which may
        // be busy, is watched only from then on.
        self.add(&real, WatchFlags::DELETE | WatchFlags::MOVED_FROM | WatchFlags::ATTRIB)?;
        let is_empty = fs::read_dir(&real).ok().and_then(|mut entries| entries.next()).is_none();
        if let Some(parent) = real.parent().filter(|_| is_empty) {
            self.add(parent, WatchFlags::DELETE)?;
        }
        for stale in old.into_iter().filter(|watch| !self.watches.contains(watch)) {
            let _ = inotify::remove_watch(&self.inotify, stale);
        }
        Ok(())
    }

    /// Drops the events so far, and watches for entries that come to the folder or leave it.
    pub fn watch_entries(&mut self, folder: &Path) -> io::Result<()> {
        self.renew(folder)?;
        self.add(&folder.canonicalize()?, WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE)
    }

    /// Watches the path itself, and of what happens inside it only `inside`. This replaces an earlier watch on it.
    fn add(&mut self, path: &Path, inside: WatchFlags) -> io::Result<()> {
        let itself = WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF | WatchFlags::DONT_FOLLOW;
        match inotify::add_watch(&self.inotify, path, itself | inside) {
            Ok(watch) => self.watches.push(watch),
            // A folder that may be passed through but not read is another user's, and cannot be watched.
            Err(Errno::ACCESS) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl AsFd for FolderWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inotify.as_fd()
    }
}
