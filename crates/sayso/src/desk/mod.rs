//! The attach client. It lends the user's terminal to one holder after another, and takes it back for its menu, for the
//! board, for Ctrl+Z and at the end.

mod alert;
mod colours;
mod keyboard;
mod link;
mod lookout;
mod menu;
mod needs;
mod place;
mod recap;
mod relay;
mod tour;
mod visit;

use std::{
    fs::File,
    io::{IsTerminal, Read, Write},
    process::ExitCode,
};

use anyhow::{Result, ensure};
use place::Place;
use rustix::termios::{self, OptionalActions, SpecialCodeIndex, Termios};
use sayso_daemon::{Attach, LiveConfig, RELAYED_VARIABLE};
use sayso_protocol::{Refusal, Session, Size};
use sayso_system::{Paths, descriptors::reopen_terminal};
use visit::{Arrival, Visit};

use crate::{api::Api, autostart};

/// Opens the board, and goes wherever the user does from there.
pub fn roam() -> Result<ExitCode> {
    Desk::open()?.tour(None)
}

pub fn is_present() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub struct Desk {
    terminal: File,
    modes: Termios,
    config: Attach,
    paths: Paths,
    /// The terminal is that of a desk on another machine, which has the prefix and the banner.
    is_relayed: bool,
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
        let is_relayed = std::env::var_os(RELAYED_VARIABLE).is_some();
        Ok(Self { modes: termios::tcgetattr(&terminal)?, terminal, config: config.attach, paths, is_relayed })
    }

    pub fn size(&self) -> Size {
        let size = termios::tcgetwinsize(&self.terminal).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        size.map_or_else(Size::default, |size| Size { columns: size.ws_col, rows: size.ws_row }.clamped())
    }

    /// Attaches to a session that has just started. `keys` were typed meanwhile.
    pub fn attach(self, session: &Session, keys: Vec<u8>) -> Result<ExitCode> {
        self.tour(Some(Visit { place: session.clone().into(), arrival: Arrival::Start, keys }))
    }

    /// Attaches to a session that has gone on without the user, and tells them what it did.
    pub fn return_to(self, session: &Session) -> Result<ExitCode> {
        self.tour(Some(Visit { place: session.clone().into(), arrival: Arrival::Return, keys: Vec::new() }))
    }

    /// Has a host start a session, and attaches to it. `run` is the command as JSON.
    pub fn start_on(self, host: &str, run: &str) -> Result<ExitCode> {
        let sessions: Vec<Session> = Api::connect()?.get(&["sessions"])?;
        let running_before = sessions.into_iter().filter(|it| !it.state.has_ended()).map(|it| it.id).collect();
        let place = Place::Starting { host: host.into(), run: run.into(), running_before };
        self.tour(Some(Visit { place, arrival: Arrival::Start, keys: Vec::new() }))
    }

    fn restore_modes(&self) {
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.modes);
    }

    /// Sets the modes that hold while no holder has the terminal. In them Ctrl+\ stays a key, which the next holder reads.
    fn set_transit_modes(&self) {
        let mut modes = self.modes.clone();
        modes.special_codes[SpecialCodeIndex::VQUIT] = sayso_system::NO_SPECIAL_KEY;
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &modes);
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
