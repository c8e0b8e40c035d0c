//! The system calls of macOS. They are type-checked, and no Mac has run them.

use std::{
    fs::DirEntry,
    io,
    mem::MaybeUninit,
    net::SocketAddr,
    os::{
        fd::{AsRawFd, BorrowedFd},
        unix::fs::{FileTypeExt, MetadataExt},
    },
    path::PathBuf,
    process::Command,
    ptr,
};

use super::launch_strings::LaunchStrings;

/// macOS passes a program at most this much, and refuses a larger buffer. Only the pages that it fills take memory.
const MAX_LAUNCH_BYTES: usize = 1 << 20;
/// No pid is larger.
const MAX_PROCESSES: usize = 100_000;

pub fn peer_pid(socket: BorrowedFd) -> io::Result<u32> {
    let mut pid: libc::pid_t = 0;
    let mut length = size_of::<libc::pid_t>() as libc::socklen_t;
    // SAFETY: `pid` and `length` describe a buffer of the size that LOCAL_PEERPID fills.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_LOCAL, libc::LOCAL_PEERPID, (&raw mut pid).cast(), &mut length)
    };
    if status == 0 { Ok(pid as u32) } else { Err(io::Error::last_os_error()) }
}

/// Asks the kernel for one of its records on a process.
///
/// # Safety
/// `T` must be the plain C structure that belongs to `flavour`.
unsafe fn record<T>(pid: u32, flavour: libc::c_int) -> io::Result<T> {
    let (mut record, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as libc::c_int);
    // SAFETY: the buffer has the size that is given, and any bytes are a valid plain C structure.
    unsafe {
        match libc::proc_pidinfo(pid as libc::c_int, flavour, 0, record.as_mut_ptr().cast(), size) {
            written if written == size => Ok(record.assume_init()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Unlike the full record, this one is given for any user's process. It is not given for a zombie.
fn short_record(pid: u32) -> io::Result<libc::proc_bsdshortinfo> {
    // SAFETY: the structure belongs to the flavour.
    unsafe { record(pid, libc::PROC_PIDT_SHORTBSDINFO) }
}

fn full_record(pid: u32) -> io::Result<libc::proc_bsdinfo> {
    // SAFETY: the structure belongs to the flavour.
    unsafe { record(pid, libc::PROC_PIDTBSDINFO) }
}

/// Gives when the process started, in the system's own units. It is not told for another user's process.
pub fn birth(pid: u32) -> Option<u64> {
    full_record(pid).ok().map(|it| it.pbi_start_tvsec * 1_000_000 + it.pbi_start_tvusec)
}

pub fn parent(pid: u32) -> io::Result<u32> {
    Ok(short_record(pid)?.pbsi_ppid)
}

pub fn is_stopped(pid: u32) -> bool {
    short_record(pid).is_ok_and(|record| record.pbsi_status == libc::SSTOP)
}

fn launch_strings(pid: u32) -> io::Result<LaunchStrings> {
    let (mut name, mut size) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid as libc::c_int], MAX_LAUNCH_BYTES);
    let mut bytes = Vec::<u8>::with_capacity(size);
    // SAFETY: the buffer has room for `size` bytes, and the kernel sets `size` to how many it has written.
    unsafe {
        if libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) != 0 {
            return Err(io::Error::last_os_error());
        }
        bytes.set_len(size);
    }
    LaunchStrings::parse(&bytes).ok_or_else(|| io::Error::other("the process's arguments cannot be read"))
}

pub fn arguments(pid: u32) -> io::Result<Vec<String>> {
    Ok(launch_strings(pid)?.arguments)
}

/// Gives the `NAME=value` entries that the process was started with, or none if they cannot be read.
pub fn environment(pid: u32) -> Vec<String> {
    launch_strings(pid).map(|strings| strings.environment).unwrap_or_default()
}

pub fn parents() -> Vec<(u32, u32)> {
    let mut pids = vec![0u32; MAX_PROCESSES];
    // SAFETY: the buffer has the size in bytes that is given.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as libc::c_int) };
    pids.truncate(count.max(0) as usize);
    pids.into_iter().filter(|pid| *pid > 0).filter_map(|pid| Some((pid, parent(pid).ok()?))).collect()
}

/// Gives the device of this process's terminal. The kernel resolves `/dev/tty` anew for whichever process uses the
/// descriptor, so that one cannot be lent to a holder.
pub fn controlling_terminal() -> io::Result<PathBuf> {
    let device = full_record(std::process::id())?.e_tdev;
    let is_it = |entry: &DirEntry| {
        entry.metadata().is_ok_and(|it| it.file_type().is_char_device() && it.rdev() as u32 == device)
    };
    let found = std::fs::read_dir("/dev")?.flatten().find(is_it);
    found.map(|entry| entry.path()).ok_or_else(|| io::Error::other("this process has no terminal"))
}

/// Not known on macOS, where a token alone guards the port.
pub fn tcp_client_is_among(_client: SocketAddr, _server: SocketAddr, _pids: &[u32]) -> bool {
    false
}

/// There is no subreaper, so an orphan leaves its session's tree.
pub const ADOPTS_ORPHANS: bool = false;

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn end_with_parent() -> io::Result<()> {
    Ok(())
}

/// The daemon detaches itself, and nothing adopts it.
///
/// # Safety
/// Nothing is required here; the signature is Linux's.
pub unsafe fn spawn_outside_tree(command: &mut Command) -> io::Result<()> {
    command.status().map(drop)
}

pub fn release_free_memory() {}

/// Opens a folder only to reach what is in it, which needs no permission to list it.
pub const SEARCH_ONLY: rustix::fs::OFlags = rustix::fs::OFlags::from_bits_retain(libc::O_SEARCH as u32);
