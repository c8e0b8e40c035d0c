//! One stay in one session: lending the terminal to its holder, and taking it back.

use std::os::fd::AsFd;

use anyhow::{Result, bail};
use sayso_holder::{PLAIN_INPUT, PLAIN_OUTPUT};
use sayso_protocol::{
    ErrorCode, HostSettings, Refusal, Session, SessionId,
    holder::{Instruction, Notice, OWN_BANNER_VERSION, Pause},
    split_host,
};

use super::{
    Desk,
    keyboard::Keyboard,
    link::{Happening, Link},
    lookout::{Lookout, Seat},
    menu::{self, Choice},
    place::Place,
    recap, reopen_terminal,
};
use crate::{job, remote};

const LEAVE_ALTERNATE_SCREEN: &[u8] = b"\x1b7\x1b[?1047l\x1b8";
/// The prefix of a desk that has none. No text in UTF-8 holds this byte.
const NO_PREFIX: u8 = 0xff;

pub struct Visit {
    pub place: Place,
    pub arrival: Arrival,
    /// What was typed for the session before it had the terminal.
    pub keys: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// The session has just started.
    Start,
    /// The user named it, and is told what it did without them.
    Return,
    /// A key chose it, so the user is also told where they are.
    Switch,
}

pub enum Parting {
    Detached,
    Board,
    Switch(Box<Session>, Vec<u8>),
    Exited(i32),
    HolderGone,
}

impl Desk {
    /// Stays until the desk and the session part, and leaves the terminal in its transit modes.
    pub(super) fn visit(
        &self,
        visit: &mut Visit,
        last: Option<&SessionId>,
        lookout: Option<&Lookout>,
    ) -> Result<Parting> {
        let (mut link, host) = self.connect(visit)?;
        self.lend(&mut link, visit)?;
        // A host's own client tells what happened there.
        if let (Some(session), None, false) = (visit.place.session(), &host, visit.arrival == Arrival::Start) {
            recap::announce(self, link.sender()?, session);
        }
        let mut version = OWN_BANNER_VERSION;
        let parting = self.stay(&mut link, visit, last, lookout, &mut version);
        lookout.iter().for_each(|lookout| lookout.sit(None));
        if version < OWN_BANNER_VERSION && lookout.is_some() {
            link.send(&Instruction::Banner { text: None });
        }
        let exit_code = link.close();
        if let Ok(Parting::HolderGone) = parting {
            self.write(&[b"\x18", PLAIN_INPUT, LEAVE_ALTERNATE_SCREEN, PLAIN_INPUT, PLAIN_OUTPUT, b"\r\n"].concat());
        }
        self.set_transit_modes();
        let parting = match (parting, exit_code) {
            (Ok(Parting::Detached | Parting::HolderGone) | Err(_), Some(code)) => Parting::Exited(code),
            (parting, _) => parting?,
        };
        if let (Parting::Exited(code), Some(host)) = (&parting, &host) {
            remote::check_exit(host, Some(*code))?;
        }
        Ok(parting)
    }

    /// Also gives the host, if the way leads through ssh.
    fn connect(&self, visit: &mut Visit) -> Result<(Link, Option<HostSettings>)> {
        match &visit.place {
            Place::Starting { host, run, .. } => {
                let (host, colours) = (remote::settings(host)?, self.ask_colours()?);
                visit.keys.extend(colours.1);
                Ok((self.relay(&host, &["run-here", run], colours.0, false)?, Some(host)))
            }
            Place::Session(session) => match split_host(&session.id.0) {
                Some((host, id)) => {
                    let host = remote::settings(host)?;
                    Ok((self.relay(&host, &["attach", "--", id], None, session.agent.is_some())?, Some(host)))
                }
                None => Ok((Link::connect(&self.paths.holder_socket(&session.id.0))?, None)),
            },
        }
    }

    fn lend(&self, link: &mut Link, visit: &mut Visit) -> Result<()> {
        if let Some(socket) = std::env::var_os("SSH_AUTH_SOCK").filter(|_| self.config.ssh_agent) {
            link.send(&Instruction::SshAgent { socket: socket.into() });
        }
        let prefix = if self.is_relayed { NO_PREFIX } else { self.config.prefix.0 };
        let attach = Instruction::Attach { size: self.size(), prefix, keys: std::mem::take(&mut visit.keys) };
        // A holder returns the terminal in the modes that it got it in.
        self.set_transit_modes();
        link.lend(&attach, reopen_terminal()?.as_fd());
        link.send(&Instruction::OwnBanner { banner: None });
        Ok(())
    }

    /// `version` becomes the holder's.
    fn stay(
        &self,
        link: &mut Link,
        visit: &mut Visit,
        last: Option<&SessionId>,
        lookout: Option<&Lookout>,
        version: &mut u32,
    ) -> Result<Parting> {
        loop {
            let keys = match (link.next(None), lookout) {
                (Happening::Notice(Notice::Hello { version: its, .. }), Some(lookout)) => {
                    *version = its;
                    lookout.sit(Some(Seat { holder: link.sender()?, version: its, place: visit.place.clone() }));
                    if let Some(session) = visit.place.session().filter(|_| visit.arrival == Arrival::Switch) {
                        lookout.remark(format!("Now in {}", session.full_name()));
                    }
                    continue;
                }
                (Happening::Notice(Notice::Paused { cause: Pause::Prefix, keys }), None) => {
                    [&[NO_PREFIX], &keys[..]].concat()
                }
                (Happening::Notice(Notice::Paused { cause: Pause::Prefix, keys: unread }), Some(lookout)) => {
                    match menu::show(Keyboard { desk: self, link, unread }, &mut visit.place, last) {
                        Choice::Detach => return Ok(Parting::Detached),
                        Choice::Board => return Ok(Parting::Board),
                        Choice::Switch(session, keys) => return Ok(Parting::Switch(session, keys)),
                        Choice::Resume(keys) => keys,
                        Choice::Remark(text) => {
                            lookout.remark(text);
                            Vec::new()
                        }
                    }
                }
                (Happening::Notice(Notice::Paused { cause: Pause::Suspend, .. }), _) => self.suspend()?,
                (Happening::Notice(Notice::Refused { refusal }), _) => bail!(refusal),
                (Happening::Notice(Notice::Exited { code }), _) => return Ok(Parting::Exited(code)),
                (Happening::Resized, _) => {
                    link.send(&Instruction::Resize { size: self.size() });
                    continue;
                }
                (Happening::ToldToEnd, _) => return Ok(Parting::Detached),
                (Happening::Closed, _) => return Ok(Parting::HolderGone),
                (Happening::Notice(_) | Happening::Keys, _) => continue,
            };
            link.send(&Instruction::Resume { size: self.size(), keys });
        }
    }

    /// The agent goes on meanwhile. Returns the keys to pass on, which are none.
    fn suspend(&self) -> Result<Vec<u8>> {
        self.restore_modes();
        job::suspend(&self.terminal)?;
        Ok(Vec::new())
    }
}

pub fn holder_gone() -> Refusal {
    Refusal::new(ErrorCode::NotRunning, "the session's holder is gone; \"sayso logs\" shows what it printed")
}
