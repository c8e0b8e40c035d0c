//! Which processes belong to a session.
//!
//! On Linux a holder adopts the orphans of its tree, so a process's ancestors tell all. macOS gives orphans to its first
//! process, so there they are followed by what they keep: their terminal session and their environment.

mod lineage;
#[cfg(test)]
mod tests;

use std::{
    io,
    os::fd::BorrowedFd,
    path::{Path, PathBuf},
};

use lineage::{Births, Place, Processes};

use crate::os;
pub use crate::os::{arguments, peer_pid};

/// A holder's command line is this name and its socket's path. No process can change another's command line, so
/// nothing inside a session can hide that it is there.
pub const HOLDER_NAME: &str = "sayso-holder";
/// Tells a session's processes its id. Having it grants nothing, and dropping it frees no process that has a parent.
pub const SESSION_VARIABLE: &str = "SAYSO_SESSION";

const ATTEMPTS: usize = 5;

/// The session whose tree holds the process at the other end of a Unix socket.
pub fn session_of_peer(socket: BorrowedFd, sockets: &Path) -> io::Result<Option<String>> {
    session_of(os::peer_pid(socket)?, sockets)
}

/// The session, among those with sockets in this folder, whose tree holds the process. An error means "unknown".
pub fn session_of(pid: u32, sockets: &Path) -> io::Result<Option<String>> {
    let (system, orphans_stray) = (System { sockets }, orphans_stray(sockets));
    let place = || lineage::place(&system, pid, orphans_stray);
    // An ancestor that exits breaks the walk, and its children then have a new parent.
    match (1..ATTEMPTS).fold(place(), |walk, _| walk.or_else(|_| place()))? {
        Place::Inside(session) => Ok(Some(session)),
        Place::Outside => Ok(None),
        Place::Untraceable => Err(io::Error::other("its parents have exited, and nothing shows where it came from")),
    }
}

/// Gives every process below these, each before those that it started.
pub fn descendants(roots: &[u32]) -> Vec<u32> {
    lineage::descendants(&os::parents(), roots)
}

/// Gives what is left of a session whose holder is gone: the processes with its mark, and those that they lead or started.
pub fn left_of(session: &str, sockets: &Path) -> Vec<u32> {
    lineage::with_strays(&System { sockets }, &os::parents(), None, session, &Births::new())
}

/// The processes of the session that this process holds.
pub struct HeldTree {
    socket: PathBuf,
    orphans_stray: bool,
    /// Every member so far. A shell may end before the orphans in its terminal session do.
    seen: Births,
}

impl HeldTree {
    /// Keeps orphans in the tree, where the system allows that.
    pub fn new(holder_socket: &Path) -> io::Result<Self> {
        let orphans_stray = orphans_stray(holder_socket.parent().unwrap_or(holder_socket));
        if !orphans_stray {
            os::adopt_orphans()?;
        }
        Ok(Self { socket: holder_socket.into(), orphans_stray, seen: Births::new() })
    }

    /// Says whether a process of the session can end without this one being told.
    pub fn may_have_strays(&self) -> bool {
        self.orphans_stray
    }

    /// Notes a child, whose terminal session stays the tree's after it has exited.
    pub fn note_leader(&mut self, pid: u32) {
        self.seen.insert(pid, os::birth(pid));
    }

    /// Gives them all, each before those that it started.
    pub fn members(&mut self) -> Vec<u32> {
        let (holder, parents) = (std::process::id(), os::parents());
        let Some((sockets, id)) = self.socket.parent().zip(self.socket.file_stem()).filter(|_| self.orphans_stray)
        else {
            return lineage::descendants(&parents, &[holder]);
        };
        let members =
            lineage::with_strays(&System { sockets }, &parents, Some(holder), &id.to_string_lossy(), &self.seen);
        self.seen.extend(members.iter().map(|pid| (*pid, os::birth(*pid))));
        members
    }
}

/// A debug build does without a subreaper if this file is among the sockets, so that Linux can test the way of macOS.
fn orphans_stray(sockets: &Path) -> bool {
    !os::ADOPTS_ORPHANS || cfg!(debug_assertions) && sockets.join("no-subreaper").exists()
}

/// This machine's processes, as they concern the sessions whose sockets are in one folder.
struct System<'a> {
    sockets: &'a Path,
}

impl Processes for System<'_> {
    fn parent(&self, pid: u32) -> io::Result<u32> {
        os::parent(pid)
    }

    fn held_session(&self, pid: u32) -> io::Result<Option<String>> {
        match os::arguments(pid) {
            Ok(arguments) => Ok(held_session(&arguments, self.sockets)),
            Err(_) if os::is_another_users(pid) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn is_another_users(&self, pid: u32) -> bool {
        os::is_another_users(pid)
    }

    fn leader(&self, pid: u32) -> Option<u32> {
        // SAFETY: the call takes only a number. Its result may be 0, which rustix's pid cannot hold.
        u32::try_from(unsafe { libc::getsid(pid as libc::pid_t) }).ok()
    }

    fn environment(&self, pid: u32) -> Vec<String> {
        os::environment(pid)
    }

    fn birth(&self, pid: u32) -> Option<u64> {
        os::birth(pid)
    }

    fn is_running_session(&self, id: &str) -> bool {
        id.bytes().all(|byte| byte.is_ascii_alphanumeric()) && self.sockets.join(format!("{id}.sock")).exists()
    }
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
