//! Which processes belong to a session.

use std::{
    collections::HashMap,
    io,
    os::fd::BorrowedFd,
    path::{Path, PathBuf},
};

use crate::os;
pub use crate::os::{arguments, peer_pid, with_environment_entry};

/// A holder's command line is this name and its socket's path. No process can change another's command line, so
/// nothing inside a session can hide that it is there.
pub const HOLDER_NAME: &str = "sayso-holder";

const MAX_ANCESTORS: usize = 4096;
const ATTEMPTS: usize = 5;

/// The session whose tree holds the process at the other end of a Unix socket.
pub fn session_of_peer(socket: BorrowedFd, sockets: &Path) -> io::Result<Option<String>> {
    session_of(os::peer_pid(socket)?, sockets)
}

/// The session, among those with sockets in this folder, whose tree holds the process. An error means "unknown".
pub fn session_of(pid: u32, sockets: &Path) -> io::Result<Option<String>> {
    // An ancestor that exits breaks the walk, and its children then have a new parent.
    (1..ATTEMPTS).fold(outermost_holder(pid, sockets), |walk, _| walk.or_else(|_| outermost_holder(pid, sockets)))
}

/// The outermost one, because a process inside a session could pose as another session's holder.
fn outermost_holder(start: u32, sockets: &Path) -> io::Result<Option<String>> {
    let (mut pid, mut session) = (start, None);
    for _ in 0..MAX_ANCESTORS {
        // Pid 0 is a process in an outer pid namespace, which no holder here can have started.
        if pid <= 1 {
            return Ok(session);
        }
        let (arguments, parent) = match os::arguments(pid).and_then(|arguments| Ok((arguments, os::parent(pid)?))) {
            Ok(read) => read,
            Err(_) if pid != start && os::is_another_users(pid) => return Ok(session),
            Err(error) => return Err(error),
        };
        session = held_session(&arguments, sockets).or(session);
        pid = parent;
    }
    Err(io::Error::other("the process has too many ancestors"))
}

fn held_session(arguments: &[String], sockets: &Path) -> Option<String> {
    let [name, socket] = arguments else { return None };
    let socket = Path::new(socket);
    let ours = name == HOLDER_NAME && resolved(socket.parent()?) == resolved(sockets);
    ours.then(|| socket.file_stem()?.to_str().map(String::from))?
}

/// Links are followed as far as the path exists, since a holder is still one when its folder has been deleted.
fn resolved(path: &Path) -> PathBuf {
    let through = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.into())
}

/// Gives every process below these, each before those that it started.
pub fn descendants(roots: &[u32]) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for (pid, parent) in os::parents() {
        children.entry(parent).or_default().push(pid);
    }
    let (mut found, mut unvisited) = (Vec::new(), roots.to_vec());
    while let Some(pid) = unvisited.pop() {
        let below = children.remove(&pid).unwrap_or_default();
        found.extend(&below);
        unvisited.extend(below);
    }
    found
}

#[test]
fn a_holder_is_known_without_its_folder() {
    let here = std::env::current_dir().unwrap();
    let held = |folder: &str| {
        let socket = here.join(folder).join("abc.sock").display().to_string();
        held_session(&[HOLDER_NAME.into(), socket], &here.join("gone/run"))
    };
    assert_eq!(held("gone/run").as_deref(), Some("abc"));
    assert_eq!(held("src/../gone/run").as_deref(), Some("abc"));
    assert_eq!(held("another/run"), None);
}
