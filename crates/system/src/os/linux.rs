use std::{
    fs,
    io::{self, Read},
    net::SocketAddr,
    os::{
        fd::{AsRawFd, BorrowedFd},
        unix::process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use rustix::process::Signal;

pub fn peer_pid(socket: BorrowedFd) -> io::Result<u32> {
    // Not through rustix, whose pid type cannot hold the 0 of a peer in an outer namespace.
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: `peer` and `length` describe a buffer of the size that SO_PEERCRED fills.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut length)
    };
    if status == 0 { Ok(peer.pid as u32) } else { Err(io::Error::last_os_error()) }
}

/// Such a file claims to be empty, so `fs::read` would take it a few bytes at a time, and each caller's every ancestor
/// is read.
fn read(pid: u32, file: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    fs::File::open(format!("/proc/{pid}/{file}"))?.take(u64::MAX).read_to_end(&mut bytes).map(|_| bytes)
}

/// A field of `/proc/PID/stat`, counted from the one after the name, which may hold any byte.
fn stat_field(pid: u32, index: usize) -> io::Result<String> {
    let stat = read(pid, "stat")?;
    let stat = String::from_utf8_lossy(&stat);
    let field = stat.rsplit_once(')').and_then(|(_, fields)| fields.split_whitespace().nth(index));
    field.map(String::from).ok_or_else(|| io::Error::other("the process is gone"))
}

pub fn parent(pid: u32) -> io::Result<u32> {
    stat_field(pid, 1)?.parse().map_err(io::Error::other)
}

/// Gives when the process started, in the system's own units.
pub fn birth(pid: u32) -> Option<u64> {
    stat_field(pid, 19).ok()?.parse().ok()
}

pub fn is_stopped(pid: u32) -> bool {
    stat_field(pid, 0).is_ok_and(|state| state.eq_ignore_ascii_case("t"))
}

fn strings(pid: u32, file: &str) -> io::Result<Vec<String>> {
    let bytes = read(pid, file)?;
    Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect())
}

pub fn arguments(pid: u32) -> io::Result<Vec<String>> {
    strings(pid, "cmdline")
}

fn pids() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// It leaves out a process that has ended and is not yet collected, as macOS does. One with a second thread still runs.
pub fn parents() -> Vec<(u32, u32)> {
    let is = |pid, field, value: &str| stat_field(pid, field).is_ok_and(|it| it == value);
    let has_ended = |pid| is(pid, 0, "Z") && is(pid, 17, "1");
    pids().filter(|pid| !has_ended(*pid)).filter_map(|pid| Some((pid, parent(pid).ok()?))).collect()
}

/// Gives the `NAME=value` entries that the process was started with, or none if they cannot be read.
pub fn environment(pid: u32) -> Vec<String> {
    strings(pid, "environ").unwrap_or_default()
}

/// Gives a path to this process's terminal that opens even if another user owns that, as after `su`.
pub fn controlling_terminal() -> io::Result<PathBuf> {
    Ok("/dev/tty".into())
}

/// Whether one of these processes holds the client's end of a loopback connection.
pub fn tcp_client_is_among(client: SocketAddr, server: SocketAddr, pids: &[u32]) -> bool {
    let ends = [client, server].map(|end| format!(":{:04X}", end.port()));
    let tables = ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let sockets: Vec<PathBuf> = (tables.iter().flat_map(|table| table.lines()))
        .filter_map(|line| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let ours = fields.get(1)?.ends_with(&ends[0]) && fields.get(2)?.ends_with(&ends[1]);
            ours.then_some(format!("socket:[{}]", fields.get(9)?).into())
        })
        .collect();
    (pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten())
        .any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| sockets.contains(&target)))
}

pub const ADOPTS_ORPHANS: bool = true;

/// Keeps double-forked descendants in this process's tree.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

pub fn end_with_parent() -> io::Result<()> {
    Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)
}

/// Starts the command as a sibling, since a subreaper would adopt even a double-forked child.
///
/// # Safety
/// The process must have one thread.
pub unsafe fn spawn_outside_tree(command: &mut Command) -> io::Result<()> {
    // SAFETY: with no new stack this is a fork, and with one thread the child may allocate before it execs.
    match unsafe { libc::syscall(libc::SYS_clone, libc::CLONE_PARENT | libc::SIGCHLD, 0, 0, 0, 0) } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            let _ = command.exec();
            // SAFETY: ends the copy without running the original's destructors.
            unsafe { libc::_exit(127) }
        }
        _ => Ok(()),
    }
}

pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only returns unused pages to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Opens a folder only to reach what is in it, which needs no permission to list it.
pub const SEARCH_ONLY: rustix::fs::OFlags = rustix::fs::OFlags::PATH;
