//! File descriptors: passing one over a Unix socket, and how many may be open.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, IoSlice, IoSliceMut, Write},
    mem::MaybeUninit,
    os::{
        fd::{BorrowedFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::OpenOptionsExt, net::UnixStream},
    },
    path::Path,
};

use rustix::{
    io::{FdFlags, fcntl_setfd},
    net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags},
    process::{Resource, Rlimit, getrlimit, setrlimit},
};

const SPACE: usize = rustix::cmsg_space!(ScmRights(1));

/// macOS may discard a socket that is still on its way once its sender has closed it, so keep that until a reply comes.
pub fn send(mut socket: &UnixStream, bytes: &[u8], descriptor: BorrowedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    let descriptors = [descriptor];
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let sent = rustix::net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SendFlags::empty())?;
    socket.write_all(&bytes[sent..])
}

pub fn receive(socket: &UnixStream, buffer: &mut [u8]) -> io::Result<(usize, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::net::recvmsg(socket, &mut [IoSliceMut::new(buffer)], &mut control, RecvFlags::empty())?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    if let Some(descriptor) = &descriptor {
        fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    Ok((received.bytes, descriptor))
}

/// Opens the terminal on standard input again, so that it can be lent and made non-blocking without the shell noticing.
pub fn reopen_terminal() -> io::Result<File> {
    let open = |path: &Path| File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path);
    let name = rustix::termios::ttyname(io::stdin(), Vec::new())?;
    let device = Some(Path::new(OsStr::from_bytes(name.as_bytes()))).filter(|path| *path != Path::new("/dev/tty"));
    device.and_then(|path| open(path).ok()).map_or_else(|| open(&crate::os::controlling_terminal()?), Ok)
}

/// How many descriptors this process may have open, if there is a limit.
pub fn limit() -> Option<u64> {
    getrlimit(Resource::Nofile).current
}

/// As far as the system lets this process.
pub fn set_limit(wanted: u64) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted.min(maximum.unwrap_or(wanted))), maximum });
}
