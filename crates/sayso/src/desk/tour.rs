//! The way from session to session, and to the board and back, until the user leaves.

use std::process::ExitCode;

use anyhow::{Error, Result};
use rustix::termios::{self, OptionalActions, QueueSelector};
use sayso_protocol::{Session, SessionId, text::visible};

use super::{
    Desk,
    lookout::Lookout,
    visit::{Arrival, Parting, Visit, holder_gone},
};
use crate::{api::Api, board, output::note};

impl Desk {
    /// Starts in a session, or with `None` on the board. The end of the session that it started in ends it too, with
    /// that session's code. The end of any other leads to the board, where no key can reach an agent by mistake.
    pub(super) fn tour(self, mut next: Option<Visit>) -> Result<ExitCode> {
        let lookout = (!self.is_relayed).then(|| Lookout::start(self.paths.clone(), self.config));
        let (mut is_first, mut home) = (next.is_some(), None);
        // The two sessions that the user was in last.
        let (mut here, mut last): (Option<SessionId>, Option<SessionId>) = (None, None);
        loop {
            let mut visit = match next.take() {
                Some(visit) => visit,
                None => match choose_on_board(here.as_ref(), lookout.as_ref())? {
                    Some(session) => Visit { place: session.into(), arrival: Arrival::Return, keys: Vec::new() },
                    None => return Ok(self.exit_code(home.as_ref())),
                },
            };
            if visit.place.id() != here.as_ref() {
                last = here.take();
            }
            let parting = self.visit(&mut visit, last.as_ref(), lookout.as_ref());
            if !matches!(parting, Ok(Parting::Switch(..))) {
                self.restore_modes();
            }
            here = visit.place.id().cloned();
            let is_home = std::mem::take(&mut is_first) || here.is_some() && here == home;
            if is_home {
                home.clone_from(&here);
            }
            match parting {
                Ok(Parting::Switch(session, keys)) => next = Some(self.switch_to(*session, keys)),
                Ok(Parting::Board) => {}
                Ok(Parting::Detached) => {
                    let name = visit.place.session().map(|it| format!(" {}", it.full_name())).unwrap_or_default();
                    note(visible(&format!("detached; \"sayso attach{name}\" returns")));
                    return Ok(self.exit_code(home.as_ref().filter(|_| !is_home)));
                }
                Ok(Parting::Exited(code)) if is_home => return Ok(ExitCode::from(code as u8)),
                Ok(Parting::Exited(_)) => here = last.take().or(here),
                Ok(Parting::HolderGone) if is_home => return Err(holder_gone().into()),
                Ok(Parting::HolderGone) => self.report(holder_gone().into())?,
                Err(error) if is_home => return Err(error),
                Err(error) => self.report(error)?,
            }
        }
    }

    /// Keys that were typed ahead go to the new session, unless they could answer a dialog that nobody has seen.
    fn switch_to(&self, session: Session, mut keys: Vec<u8>) -> Visit {
        if session.state.needs_user() {
            keys.clear();
            let _ = termios::tcflush(&self.terminal, QueueSelector::IFlush);
        }
        Visit { place: session.into(), arrival: Arrival::Switch, keys }
    }

    /// Gives the code of the session that the tour started in, if that ended while the user was elsewhere.
    fn exit_code(&self, home: Option<&SessionId>) -> ExitCode {
        let session = home.and_then(|id| Api::of(&self.paths).get::<Session>(&["sessions", &id.0]).ok());
        ExitCode::from(session.and_then(|session| session.exit_code).unwrap_or(0) as u8)
    }

    /// Shows an error until a key is pressed, since the board would hide it. With no terminal left, it gives it back.
    fn report(&self, error: Error) -> Result<()> {
        note(visible(&format!("{error:#}\nPress any key for the board")));
        let mut raw = self.modes.clone();
        raw.make_raw();
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Flush, &raw);
        let key = self.read();
        self.restore_modes();
        key.map(drop).ok_or(error)
    }
}

/// Shows the board, which rings for the lookout for as long as it is open.
fn choose_on_board(here: Option<&SessionId>, lookout: Option<&Lookout>) -> Result<Option<Session>> {
    let choice = board::show(here, |bell| lookout.iter().for_each(|it| it.sit_at_board(bell.clone())));
    lookout.iter().for_each(|it| it.sit(None));
    choice
}
