//! The attach client. It lends the user's terminal to a holder, and takes it back for its menu, for Ctrl+Z and at the end.

mod colours;
mod inbox;
mod link;
mod menu;
mod recap;

use std::{
    fs::File,
    io::{IsTerminal, Read, Write},
    os::{
        fd::AsFd,
        unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    },
    process::ExitCode,
};

use anyhow::{Result, bail, ensure};
use link::{Happening, Link};
use rustix::{
    fs::OFlags,
    process::Signal,
    termios::{self, OptionalActions, Termios},
};
use sayso_daemon::{LiveConfig, Prefix};
use sayso_holder::{PLAIN_INPUT, PLAIN_OUTPUT};
use sayso_protocol::{
    ErrorCode, Refusal, Session, Size,
    holder::{Instruction, Notice, Pause},
};
use sayso_system::Paths;

use crate::{autostart, output::note};

const LEAVE_ALTERNATE_SCREEN: &[u8] = b"\x1b7\x1b[?1047l\x1b8";

pub fn is_present() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub struct Desk {
    terminal: File,
    modes: Termios,
    prefix: Prefix,
    paths: Paths,
}

enum Parting {
    Detached,
    Exited(i32),
    HolderGone,
}

impl Desk {
    pub fn open() -> Result<Self> {
        let needs = "attaching needs a terminal; \"sayso screen\" and \"sayso send\" work without one";
        ensure!(is_present(), Refusal::bad_request(needs));
        let paths = autostart::paths()?;
        let config = LiveConfig::open(&paths.config_file(), &paths.last_good_config())?.config;
        let terminal = reopen_terminal()?;
        // In the background this stops the process until it is brought forward, so no key of the shell's is taken.
        termios::tcdrain(&terminal)?;
        Ok(Self { modes: termios::tcgetattr(&terminal)?, terminal, prefix: config.attach.prefix, paths })
    }

    pub fn size(&self) -> Size {
        let size = termios::tcgetwinsize(&self.terminal).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        size.map_or_else(Size::default, |size| Size { columns: size.ws_col, rows: size.ws_row }.clamped())
    }

    /// Attaches to a session that has just started. `keys` were typed meanwhile.
    pub fn attach(self, session: &Session, keys: Vec<u8>) -> Result<ExitCode> {
        let link = self.lend(session, keys)?;
        self.see_out(link, session)
    }

    /// Attaches to a session that has gone on without the user, and tells them what it did.
    pub fn return_to(self, session: &Session) -> Result<ExitCode> {
        let link = self.lend(session, Vec::new())?;
        if let Ok(holder) = link.sender() {
            recap::announce(&self, holder, session);
        }
        self.see_out(link, session)
    }

    fn lend(&self, session: &Session, keys: Vec<u8>) -> Result<Link> {
        let mut link = Link::connect(&self.paths.holder_socket(&session.id.0))?;
        let attach = Instruction::Attach { size: self.size(), prefix: self.prefix.0, keys };
        link.lend(&attach, reopen_terminal()?.as_fd());
        Ok(link)
    }

    /// Stays until the desk and the session part, and leaves the terminal as it was.
    fn see_out(self, mut link: Link, session: &Session) -> Result<ExitCode> {
        let parting = self.stay(&mut link, session);
        let exit_code = link.close();
        if let Ok(Parting::HolderGone) = parting {
            self.write(&[b"\x18", PLAIN_INPUT, LEAVE_ALTERNATE_SCREEN, PLAIN_INPUT, PLAIN_OUTPUT, b"\r\n"].concat());
        }
        self.restore_modes();
        match exit_code.map(Parting::Exited).map_or(parting, Ok)? {
            Parting::Exited(code) => Ok(ExitCode::from(code as u8)),
            Parting::Detached => {
                note(format!("detached; \"sayso attach {}\" returns", session.name));
                Ok(ExitCode::SUCCESS)
            }
            Parting::HolderGone => {
                let message = "the session's holder is gone; \"sayso logs\" shows what it printed";
                bail!(Refusal::new(ErrorCode::NotRunning, message))
            }
        }
    }

    fn stay(&self, link: &mut Link, session: &Session) -> Result<Parting> {
        loop {
            let keys = match link.next(None) {
                Happening::Notice(Notice::Refused { refusal }) => bail!(refusal),
                Happening::Notice(Notice::Exited { code }) => return Ok(Parting::Exited(code)),
                Happening::Notice(Notice::Paused { cause: Pause::Prefix, keys }) => {
                    match menu::show(self, link, session, keys) {
                        menu::Choice::Detach => return Ok(Parting::Detached),
                        menu::Choice::Resume(keys) => keys,
                    }
                }
                Happening::Notice(Notice::Paused { cause: Pause::Suspend, .. }) => self.suspend()?,
                Happening::Resized => {
                    link.send(&Instruction::Resize { size: self.size() });
                    continue;
                }
                Happening::ToldToEnd => return Ok(Parting::Detached),
                Happening::Closed => return Ok(Parting::HolderGone),
                Happening::Notice(_) | Happening::Keys => continue,
            };
            link.send(&Instruction::Resume { size: self.size(), keys });
        }
    }

    /// The agent goes on meanwhile. Returns the keys to pass on, which are none.
    fn suspend(&self) -> Result<Vec<u8>> {
        self.restore_modes();
        rustix::process::kill_current_process_group(Signal::TSTP)?;
        termios::tcdrain(&self.terminal)?;
        Ok(Vec::new())
    }

    fn restore_modes(&self) {
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.modes);
    }

    /// A terminal that is gone has no use for it, so failure is not reported.
    fn write(&self, bytes: &[u8]) {
        let _ = (&self.terminal).write_all(bytes);
    }

    /// `None` once the terminal is gone.
    fn read(&self) -> Option<Vec<u8>> {
        let mut buffer = [0; 4096];
        (&self.terminal).read(&mut buffer).ok().filter(|&length| length > 0).map(|length| buffer[..length].to_vec())
    }
}

/// A description of its own, because the holder makes it non-blocking and the shell shares the inherited one.
/// After `su`, only `/dev/tty` may be opened.
fn reopen_terminal() -> std::io::Result<File> {
    let open = |path: &std::ffi::OsStr| {
        File::options().read(true).write(true).custom_flags(OFlags::NOCTTY.bits() as i32).open(path)
    };
    let name = termios::ttyname(std::io::stdin(), Vec::new())?;
    open(std::ffi::OsStr::from_bytes(name.as_bytes())).or_else(|_| open("/dev/tty".as_ref()))
}
