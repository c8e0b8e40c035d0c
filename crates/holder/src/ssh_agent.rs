//! Keeping a session's `SSH_AUTH_SOCK` alive across logins.
//!
//! The program is given a link, which leads to the socket of the newest attach that still has one.

use std::{
    fs,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::fs::symlink,
    },
    path::{Path, PathBuf},
};

use sayso_protocol::holder::Spec;
use sayso_system::FolderWatch;

const VARIABLE: &str = "SSH_AUTH_SOCK";
/// Far more logins than anybody keeps open.
const MAX_REMEMBERED_SOCKETS: usize = 64;

pub struct SshAgentLink {
    link: PathBuf,
    /// Newest last.
    sockets: Vec<PathBuf>,
    /// On the folder of the socket in use, while there is another to fall back on.
    watch: Option<FolderWatch>,
}

impl SshAgentLink {
    /// Puts the link in the place of the program's own socket. A program that has none gains none.
    pub fn interpose(spec: &mut Spec, link: PathBuf) -> Option<Self> {
        let own = spec.agent.env.get(VARIABLE).filter(|own| Path::new(own).is_absolute() && link != **own)?.clone();
        let name = link.to_str()?.to_string();
        let made = Self { link, sockets: vec![own.clone().into()], watch: None };
        made.point_to(own.as_ref()).ok()?;
        let programs = [&mut spec.agent].into_iter().chain(spec.server.as_mut().map(|server| &mut server.program));
        let values = programs.filter_map(|program| program.env.get_mut(VARIABLE));
        values.filter(|value| **value == own).for_each(|value| value.clone_from(&name));
        Some(made)
    }

    /// Takes the socket of a new attach.
    pub fn offer(&mut self, socket: &Path) {
        if socket.is_absolute() && socket.exists() && socket != self.link {
            self.sockets.retain(|known| known != socket);
            self.sockets.drain(..self.sockets.len().saturating_sub(MAX_REMEMBERED_SOCKETS));
            self.sockets.push(socket.into());
            self.follow();
        }
    }

    /// Points the link at the newest socket that is still there. A login removes its own as it ends.
    pub fn follow(&mut self) {
        while let Some(newest) = self.sockets.last() {
            let has_fallback = self.sockets.len() > 1;
            // The watch comes first, so that no removal falls between the look and it.
            let watch = has_fallback.then(|| self.watch.take().or_else(|| FolderWatch::new().ok())).flatten();
            self.watch = watch.and_then(|mut watch| watch.watch_entries(newest.parent()?).ok().map(|()| watch));
            if newest.exists() || !has_fallback {
                return drop(self.point_to(newest));
            }
            self.sockets.pop();
        }
    }

    /// Gives a descriptor that becomes readable when [`Self::follow`] is due.
    pub fn watch(&self) -> Option<BorrowedFd<'_>> {
        self.watch.as_ref().map(AsFd::as_fd)
    }

    /// A rename replaces the link, so that it is never missing.
    fn point_to(&self, socket: &Path) -> std::io::Result<()> {
        if fs::read_link(&self.link).is_ok_and(|target| target == socket) {
            return Ok(());
        }
        let next = self.link.with_extension("new");
        let _ = fs::remove_file(&next);
        symlink(socket, &next).and_then(|()| fs::rename(&next, &self.link))
    }
}

impl Drop for SshAgentLink {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.link);
    }
}
