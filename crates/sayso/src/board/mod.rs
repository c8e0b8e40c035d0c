//! The board: every session and ask on one screen.
//!
//! `state` decides and `view` draws, and neither does I/O. This file joins them to the terminal and to the threads
//! that talk to the daemon.

mod feeds;
mod finishing;
mod keys;
mod passage;
mod requests;
mod sheets;
mod state;
mod terminal;
mod view;

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use feeds::{Feeds, Inbox, Sender};
use requests::Requester;
use sayso_protocol::{AskId, Refusal, Session, SessionId};
use sayso_system::clock::{monotonic_ms, unix_ms};
use state::{Board, Input, Order};
use terminal::{Happening, Terminal};

use crate::api::Api;

/// News is drawn at most this often, so that a flood of output costs little. A key is drawn at once.
const FRAME_MS: u64 = 33;

/// Lets another thread ring the terminal between two drawings. It does nothing once its board has closed.
#[derive(Clone)]
pub struct Bell(Sender);

impl Bell {
    pub fn ring(&self, sequences: String) {
        self.0.post(Input::Signal(sequences));
    }
}

/// Fills the terminal with the board. Gives the session to attach to, or `None` if the user quit.
pub fn show(selected: Option<&SessionId>, lend_bell: impl FnOnce(Bell)) -> Result<Option<Session>> {
    let folder = std::env::current_dir().map(|folder| folder.to_string_lossy().into_owned()).unwrap_or_default();
    let inbox = Inbox::new()?;
    lend_bell(Bell(inbox.sender()));
    run(inbox, Board::new(selected.cloned(), folder, std::env::var("HOME").ok()))
}

/// Fills the terminal with one card, for somebody who is attached, until it is answered or left.
pub fn answer_in_place(ask: &AskId) -> Result<()> {
    run(Inbox::new()?, Board::in_place(ask.clone(), std::env::var("HOME").ok())).map(drop)
}

fn run(inbox: Inbox, mut board: Board) -> Result<Option<Session>> {
    let needs = "the board needs a terminal; \"sayso ls\" and \"sayso asks\" work without one";
    ensure!(std::io::stdin().is_terminal() && std::io::stdout().is_terminal(), Refusal::bad_request(needs));
    let api = Api::connect()?;
    let mut requester = Requester::new(api.clone());
    let mut feeds = Feeds::start(api, crate::autostart::paths()?, inbox.sender());
    let mut terminal = Terminal::take()?;
    let (mut draw_at, mut drawn_at) = (Some(0), 0);
    loop {
        if draw_at.is_some_and(|at| at <= monotonic_ms()) {
            let drawn = terminal.draw(|frame| view::draw(&board, frame, unix_ms()))?;
            drawn_at = monotonic_ms();
            draw_at = drawn.holds_for_ms.map(|ms| drawn_at + ms);
            board.note_drawn(drawn, drawn_at);
            feeds.watch(board.watched());
        }
        let wake_at = draw_at.into_iter().chain(board.due_at()).min();
        let asleep_at = monotonic_ms();
        let happening = terminal.wait(inbox.bell(), wake_at.map(|at| at.saturating_sub(asleep_at)));
        let (mut inputs, mut redraw_at) = match happening {
            Happening::Keys(keys) => (vec![Input::Keys(keys)], 0),
            Happening::News => (inbox.take(), drawn_at + FRAME_MS),
            Happening::Nothing => (Vec::new(), 0),
            Happening::Uncovered => (vec![Input::Uncovered], 0),
            Happening::ToldToEnd => return Ok(None),
        };
        // If no key waited when the wait ended, the keyboard was quiet at least until the wait began.
        if !matches!(inputs.first(), Some(Input::Keys(_))) && board.due_at().is_some_and(|due| due <= asleep_at) {
            inputs.insert(0, Input::Quiet { until: asleep_at });
            redraw_at = 0;
        }
        draw_at = draw_at.into_iter().chain((!inputs.is_empty()).then_some(redraw_at)).min();
        for input in inputs {
            for order in board.take(input, monotonic_ms()) {
                match order {
                    Order::Send(ticket, request) => requester.send(ticket, *request, inbox.sender()),
                    Order::Signal(sequences) => terminal::write(sequences.as_bytes()),
                    Order::Suspend => terminal.suspend()?,
                    Order::Repaint => terminal.clear()?,
                    Order::Leave(session) => return Ok(session.map(|session| *session)),
                }
            }
        }
    }
}
