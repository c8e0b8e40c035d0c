//! macOS has no subreaper, so a double-forked process leaves its session's tree.

use std::{
    io,
    net::SocketAddr,
    os::fd::{AsRawFd, BorrowedFd},
    process::Command,
};

pub fn peer_pid(socket: BorrowedFd) -> io::Result<u32> {
    let mut pid: libc::pid_t = 0;
    let mut length = size_of::<libc::pid_t>() as libc::socklen_t;
    // SAFETY: `pid` and `length` describe a buffer of the size that LOCAL_PEERPID fills.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_LOCAL, libc::LOCAL_PEERPID, (&raw mut pid).cast(), &mut length)
    };
    if status == 0 { Ok(pid as u32) } else { Err(io::Error::last_os_error()) }
}

fn ps(arguments: &[&str]) -> String {
    let output = Command::new("/bin/ps").arg("-ww").args(arguments).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_string()).unwrap_or_default()
}

fn field(pid: u32, name: &str) -> String {
    ps(&["-o", name, "-p", &pid.to_string()])
}

pub fn parent(pid: u32) -> io::Result<u32> {
    field(pid, "ppid=").parse().map_err(io::Error::other)
}

pub fn is_stopped(pid: u32) -> bool {
    field(pid, "state=").starts_with('T')
}

/// The name, then all the rest as one, which is the shape of a holder's command line.
pub fn arguments(pid: u32) -> io::Result<Vec<String>> {
    Ok(field(pid, "args=").splitn(2, ' ').map(String::from).collect())
}

pub fn parents() -> Vec<(u32, u32)> {
    let pair = |line: &str| {
        let mut numbers = line.split_whitespace().map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    ps(&["-A", "-o", "pid=", "-o", "ppid="]).lines().filter_map(pair).collect()
}

/// `ps` cannot tell environment from arguments, and a wrong match would be killed.
pub fn with_environment_entry(_entry: &str) -> Vec<u32> {
    Vec::new()
}

/// Not known on macOS, where a token alone guards the port.
pub fn tcp_client_is_among(_client: SocketAddr, _server: SocketAddr, _pids: &[u32]) -> bool {
    false
}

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
