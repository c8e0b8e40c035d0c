//! A watch on a folder's path, through kqueue.

use std::{
    fs::File,
    io,
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd},
        unix::fs::OpenOptionsExt,
    },
    path::Path,
    ptr,
};

/// A descriptor that becomes readable when a path may no longer lead to a folder.
pub struct FolderWatch {
    queue: OwnedFd,
    watched: Vec<File>,
}

impl FolderWatch {
    pub fn new() -> io::Result<Self> {
        // SAFETY: the call takes no arguments.
        let queue = unsafe { libc::kqueue() };
        if queue < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Self { queue: unsafe { OwnedFd::from_raw_fd(queue) }, watched: Vec::new() })
    }

    /// Drops the events so far, and watches for entries that come to the folder or leave it.
    pub fn watch_entries(&mut self, folder: &Path) -> io::Result<()> {
        self.renew(folder)?;
        self.add(&folder.canonicalize()?, libc::NOTE_WRITE)
    }

    /// Drops the events so far, and watches the path as it is now. The caller looks at the folder afterwards.
    pub fn renew(&mut self, folder: &Path) -> io::Result<()> {
        // Closing a descriptor takes its events out of the queue.
        self.watched.clear();
        let real = folder.canonicalize()?;
        folder.ancestors().chain(real.ancestors()).try_for_each(|step| self.add(step, 0))
    }

    /// Watches the path itself, and of what happens inside it only `inside`.
    fn add(&mut self, path: &Path, inside: u32) -> io::Result<()> {
        let file = match File::options().read(true).custom_flags(libc::O_EVTONLY | libc::O_SYMLINK).open(path) {
            // A folder that may be passed through but not read is another user's, and cannot be watched.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(()),
            opened => opened?,
        };
        let change = libc::kevent {
            ident: file.as_raw_fd() as libc::uintptr_t,
            filter: libc::EVFILT_VNODE,
            flags: libc::EV_ADD | libc::EV_CLEAR,
            fflags: libc::NOTE_DELETE | libc::NOTE_RENAME | libc::NOTE_REVOKE | inside,
            data: 0,
            udata: ptr::null_mut(),
        };
        // SAFETY: the list of changes has the one entry that is claimed, and no events are asked for.
        if unsafe { libc::kevent(self.queue.as_raw_fd(), &change, 1, ptr::null_mut(), 0, ptr::null()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        self.watched.push(file);
        Ok(())
    }
}

impl AsFd for FolderWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}
