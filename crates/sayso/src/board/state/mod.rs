//! The board as a state machine: events, keys and the time go in, and orders come out. It does no I/O.

mod card;
mod commands;
mod creation;
mod field;
mod form;
mod guard;
mod list;
mod messages;
mod replies;
mod sheet;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use card::{DIGITS, OpenCard, Stage};
pub use commands::is_slash_command;
pub use creation::{Creation, PARTS, Part};
pub use field::Field;
pub use form::{Entry, Form};
use guard::{Guard, Subject};
use list::List;
pub use list::Row;
pub use messages::*;
use ratatui::layout::Rect;
use sayso_protocol::{AskId, Event, Session, SessionId};
pub use sheet::Sheet;

use crate::{output, overview::Overview};

#[derive(Default)]
pub struct Board {
    pub overview: Overview,
    pub link: Link,
    /// It shows one card, for somebody who is attached, and closes once that is answered.
    pub is_in_place: bool,
    pub list: List,
    pub mode: Mode,
    /// The selected row's card.
    pub card: Option<OpenCard>,
    /// The user has asked to see the screen behind that card.
    pub peeks: bool,
    pub screen: Option<(SessionId, Screen)>,
    pub notice: Option<Notice>,
    pub drawn: Drawn,
    /// The user's home folder, which is shown as `~`.
    pub home: Option<String>,
    /// The folder in which the board was opened.
    folder: String,
    guard: Guard,
    /// The requests that have had no reply yet.
    pending: BTreeMap<Ticket, Request>,
    /// The messages that were typed and have not been taken.
    drafts: BTreeMap<SessionId, Field>,
    /// The messages of the commits that have failed.
    commit_messages: BTreeMap<SessionId, String>,
    /// The session to attach to if the keyboard stays quiet until this time.
    attaching: Option<(Session, u64)>,
    /// The form for a new session that was left or has failed.
    creation: Option<Creation>,
    /// The order to leave, which waits for the pending requests so that a failure is still seen.
    leaving: Option<Order>,
    last_number: u64,
    orders: Vec<Order>,
}

#[derive(Default, PartialEq)]
pub enum Link {
    #[default]
    Connecting,
    Up,
    /// The daemon is away, for this reason if one is known.
    Away(Option<String>),
}

#[derive(Default)]
pub enum Mode {
    #[default]
    List,
    Filtering,
    Messaging(Box<Session>, Field),
    Committing(Box<CommitDraft>),
    Creating(Creation),
    /// A sheet, with the number that tells it from every other.
    Sheet(u64, Sheet),
    /// The reply to this request is shown when it comes.
    Waiting(Ticket),
}

pub struct Notice {
    pub text: String,
    pub is_failure: bool,
}

impl Board {
    pub fn new(selected: Option<SessionId>, folder: String, home: Option<String>) -> Self {
        Self { list: List { selected: selected.map(Row::Session), ..List::default() }, folder, home, ..Self::default() }
    }

    pub fn in_place(ask: AskId, home: Option<String>) -> Self {
        let list = List { selected: Some(Row::Ask(ask)), ..List::default() };
        Self { list, is_in_place: true, home, ..Self::default() }
    }

    pub fn take(&mut self, input: Input, now: u64) -> Vec<Order> {
        match input {
            Input::Keys(keys) => self.take_keys(&keys, now),
            Input::Quiet { until } => self.take_quiet(until),
            Input::Uncovered => self.guard.disturb(now),
            Input::Event(event) => self.take_event(*event),
            Input::DaemonAway(why) => self.link = Link::Away(why),
            Input::Screen(session, screen) => self.screen = Some((session, screen)),
            Input::Signal(sequences) => self.orders.push(Order::Signal(sequences)),
            Input::Reply(ticket, reply) => self.take_reply(ticket, *reply),
        }
        self.choose_card();
        if self.pending.values().all(Request::only_looks) {
            self.orders.extend(self.leaving.take());
        }
        std::mem::take(&mut self.orders)
    }

    /// Notes what is on the screen from now on.
    pub fn note_drawn(&mut self, drawn: Drawn, now: u64) {
        self.guard.note_shown(self.subject().zip(drawn.place), now);
        self.drawn = drawn;
    }

    /// Gives the time at which quiet would change something.
    pub fn due_at(&self) -> Option<u64> {
        let expiry = self.card.as_ref().and_then(OpenCard::expires_at);
        [self.guard.due_at(), expiry, self.attaching.as_ref().map(|(_, at)| *at)].into_iter().flatten().min()
    }

    fn take_quiet(&mut self, until: u64) {
        self.guard.note_quiet(until);
        if let Some(card) = self.card.as_mut().filter(|card| card.expires_at().is_some_and(|at| at <= until)) {
            card.lapse();
        }
        if let Some((session, _)) = self.attaching.take_if(|(_, at)| *at <= until) {
            self.leave(Some(session));
        }
    }

    /// Says whether the card or the sheet would take a key if it were drawn here.
    pub fn is_armed_at(&self, place: Rect) -> bool {
        self.guard.is_at(place) && self.is_armed()
    }

    fn is_armed(&self) -> bool {
        self.subject().is_some_and(|subject| self.guard.admits(&subject))
    }

    /// Gives what a key could decide now.
    fn subject(&self) -> Option<Subject> {
        match &self.mode {
            _ if self.link != Link::Up => None,
            Mode::Sheet(number, sheet) if !sheet.offers.is_empty() => Some(Subject::Sheet(*number)),
            Mode::List => self.shown_card().filter(|card| !card.ask.stale).map(OpenCard::subject),
            _ => None,
        }
    }

    pub fn shown_card(&self) -> Option<&OpenCard> {
        self.card.as_ref().filter(|_| !self.peeks)
    }

    pub fn selected_session(&self) -> Option<&Session> {
        self.list.selected.as_ref()?.session(&self.overview)
    }

    /// Gives the session whose screen is in sight.
    pub fn watched(&self) -> Option<Watched> {
        let session =
            self.selected_session().filter(|it| self.drawn.has_screen && !it.stale && self.link == Link::Up)?;
        let process = (!session.state.has_ended()).then(|| session.holder_pid.unwrap_or_default());
        Some(Watched { session: session.id.clone(), process })
    }

    fn take_event(&mut self, event: Event) {
        let is_first = self.link == Link::Connecting;
        match &event {
            Event::Feed { .. } | Event::Ping => return,
            Event::Snapshot { .. } => self.link = Link::Up,
            Event::Ask { ask } if ask.outcome.is_some() => {
                let is_unanswered = |card: &OpenCard| card.ask.id == ask.id && !matches!(card.stage, Stage::Sent(_));
                if self.card.as_ref().is_some_and(is_unanswered) {
                    self.tell(format!("That ask has ended: {}", output::outcome(ask)));
                }
            }
            _ => {}
        }
        self.overview.apply(event);
        if self.is_in_place {
            return;
        }
        let wanted = self.list.selected.clone();
        self.list.arrange(&self.overview);
        // The user has just opened the board, and wants to see who needs them most.
        if is_first && (wanted.is_none() || wanted != self.list.selected) {
            self.list.select(0);
        }
    }

    /// Keeps the card that is shown for as long as its ask is open and its row selected.
    fn choose_card(&mut self) {
        let selected = self.list.selected.as_ref();
        if let Some(card) = &mut self.card {
            let open = self.overview.asks.iter().find(|ask| ask.id == card.ask.id);
            card.has_ended = open.is_none();
            if let Some(ask) = open.filter(|ask| **ask != card.ask) {
                card.ask = ask.clone();
                card.lapse();
            }
            if card.is_typed_in() || open.is_some_and(|ask| selected.is_some_and(|row| row.holds(ask))) {
                return;
            }
        }
        self.card = selected.and_then(|row| row.ask(&self.overview)).cloned().map(OpenCard::new);
        self.peeks = false;
    }

    fn send(&mut self, request: Request) {
        let ticket = Ticket(self.next_number());
        self.pending.insert(ticket, request.clone());
        self.orders.push(Order::Send(ticket, request.into()));
    }

    fn send_and_wait(&mut self, request: Request) {
        self.send(request);
        self.mode = Mode::Waiting(Ticket(self.last_number));
    }

    fn open(&mut self, sheet: Sheet) {
        self.mode = Mode::Sheet(self.next_number(), sheet);
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_failure: false });
    }

    fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_failure: true });
    }
}
