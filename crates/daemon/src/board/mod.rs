//! What everybody is shown: the sessions and open asks of this machine and its hosts, and each change to them.
//!
//! The other parts store a change and then post it here. A post is applied and announced under one lock, so a snapshot
//! and the events after it miss nothing and repeat nothing. Nothing here decides anything.

mod events;
pub mod hosts;
mod ids;
mod mirror;
mod presence;
mod remote;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use events::Events;
pub use ids::{claim, claim_reply};
use mirror::Mirror;
pub use presence::Presence;
use sayso_protocol::{
    Ask, AskId, Event, FeedEntry, FeedKind, Refusal, Session, SessionId, SessionState, text::shortened,
};
use sayso_system::clock::unix_ms;
use tokio::sync::broadcast;

use crate::{lock, store::Store};

/// The most that one host may make this daemon hold: as its mirror, as one event or as one reply.
pub const MAX_HOST_BYTES: usize = 32 << 20;
const MAX_FEED_CHARS: usize = 600;

pub struct Board {
    pub presence: Presence,
    store: Store,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    /// This machine's sessions, oldest first, each in the state that its agent has apart from its asks.
    sessions: Vec<Session>,
    /// This machine's open asks that a person is meant to see.
    asks: Vec<Ask>,
    mirrors: BTreeMap<String, Mirror>,
    config_error: Option<String>,
    events: Events,
}

/// Where a listener starts, and what comes after that.
pub struct Subscription {
    /// A snapshot, or the events that a returning listener missed.
    pub first: Vec<Arc<Event>>,
    /// The number of the last of those.
    pub number: u64,
    pub changes: broadcast::Receiver<Arc<Event>>,
}

impl Board {
    pub fn new(store: Store) -> Self {
        Self { presence: Presence::default(), store, shown: Mutex::default() }
    }

    /// Shows what an earlier daemon left, before anybody listens.
    pub fn restore(&self, sessions: &[Session], asks: impl IntoIterator<Item = Ask>) {
        let mut shown = lock(&self.shown);
        shown.sessions.extend_from_slice(sessions);
        shown.asks.extend(asks);
    }

    /// Starts after the event with the number `last_seen` if all since are still known, and else from a snapshot.
    pub fn subscribe(&self, last_seen: Option<u64>) -> Subscription {
        let shown = lock(&self.shown);
        let missed = last_seen.and_then(|number| shown.events.after(number));
        let first = missed.unwrap_or_else(|| vec![Arc::new(shown.snapshot())]);
        Subscription { first, number: shown.events.newest(), changes: shown.events.subscribe() }
    }

    /// Gives this machine's sessions, and then each host's.
    pub fn sessions(&self) -> Vec<Session> {
        lock(&self.shown).all_sessions()
    }

    /// Gives one of this machine's sessions.
    pub fn session(&self, id: &SessionId) -> Option<Session> {
        lock(&self.shown).sessions.iter().find(|session| session.id == *id).cloned()
    }

    /// Gives the open asks of this machine and its hosts, oldest first.
    pub fn open_asks(&self) -> Vec<Ask> {
        lock(&self.shown).all_asks()
    }

    pub fn shows_open(&self, id: &AskId) -> bool {
        let shown = lock(&self.shown);
        shown.asks.iter().any(|ask| ask.id == *id) || shown.mirrors.values().any(|mirror| mirror.is_open(id))
    }

    /// Gives the session as people see it: one with an open ask is asking.
    pub fn as_shown(&self, session: &Session) -> Session {
        lock(&self.shown).with_asks(session)
    }

    pub fn post_session(&self, session: &Session) {
        lock(&self.shown).announcing_change(Some(&session.id), |shown| {
            match shown.sessions.iter_mut().find(|known| known.id == session.id) {
                Some(known) => known.clone_from(session),
                None => shown.sessions.push(session.clone()),
            }
        });
    }

    pub fn remove_session(&self, id: &SessionId) {
        let mut shown = lock(&self.shown);
        shown.sessions.retain(|session| session.id != *id);
        shown.asks.retain(|ask| ask.session.as_ref() != Some(id));
        shown.events.announce(Event::SessionRemoved { id: id.clone() });
    }

    /// Shows an ask that is open, and takes down one that has settled.
    pub fn post_ask(&self, ask: &Ask) {
        lock(&self.shown).announcing_change(ask.session.as_ref(), |shown| {
            match (shown.asks.iter().position(|known| known.id == ask.id), ask.outcome) {
                (Some(at), None) => shown.asks[at].clone_from(ask),
                (Some(at), Some(_)) => drop(shown.asks.remove(at)),
                (None, None) => shown.asks.push(ask.clone()),
                (None, Some(_)) => {}
            }
            shown.events.announce(Event::Ask { ask: ask.clone().into() });
        });
    }

    /// Takes down an ask that an earlier daemon left, before anybody listens.
    pub fn hide_ask(&self, id: &AskId) {
        lock(&self.shown).asks.retain(|ask| ask.id != *id);
    }

    pub fn add_to_feed(&self, session: &SessionId, kind: FeedKind, text: &str) {
        let entry = FeedEntry { session: session.clone(), kind, text: shortened(text, MAX_FEED_CHARS), at: unix_ms() };
        let mut shown = lock(&self.shown);
        if self.store.add_to_feed(&entry).is_ok() {
            shown.events.announce(Event::Feed { entry });
        }
    }

    pub fn feed(&self, session: &SessionId) -> Result<Vec<FeedEntry>, Refusal> {
        self.store.feed(session).map_err(Refusal::internal)
    }

    pub fn set_config_error(&self, error: Option<String>) {
        let mut shown = lock(&self.shown);
        if shown.config_error != error {
            error.iter().for_each(|error| tracing::warn!("{error}"));
            shown.config_error.clone_from(&error);
            shown.events.announce(Event::Config { error });
        }
    }
}

impl Shown {
    fn snapshot(&self) -> Event {
        Event::Snapshot {
            sessions: self.all_sessions(),
            asks: self.all_asks(),
            hosts: self.hosts(),
            config_error: self.config_error.clone(),
        }
    }

    fn all_sessions(&self) -> Vec<Session> {
        let local = self.sessions.iter().map(|session| self.with_asks(session));
        local.chain(self.mirrors.values().flat_map(Mirror::sessions)).collect()
    }

    fn all_asks(&self) -> Vec<Ask> {
        let mut asks: Vec<_> =
            self.asks.iter().cloned().chain(self.mirrors.values().flat_map(Mirror::open_asks)).collect();
        asks.sort_by_key(|ask| ask.asked_at);
        asks
    }

    fn with_asks(&self, session: &Session) -> Session {
        let asked = self.asks.iter().filter(|ask| ask.session.as_ref() == Some(&session.id)).map(|ask| ask.asked_at);
        let Some(state_since) = asked.min().filter(|_| !session.state.has_ended()) else { return session.clone() };
        let note = session.note.clone().filter(|_| session.state != SessionState::Blocked);
        Session { state: SessionState::Asking, state_since, note, ..session.clone() }
    }

    /// Makes a change, and announces the session if people would now see it differently.
    fn announcing_change(&mut self, id: Option<&SessionId>, change: impl FnOnce(&mut Self)) {
        let look = |shown: &Self| shown.sessions.iter().find(|it| Some(&it.id) == id).map(|it| shown.with_asks(it));
        let before = look(self);
        change(self);
        if let Some(session) = look(self).filter(|after| Some(after) != before.as_ref()) {
            self.events.announce(Event::Session { session: session.into() });
        }
    }
}
