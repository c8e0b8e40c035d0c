//! The record of every tool call, which joins the hook before it, the agent's requests and the hook after it.
//!
//! A record that cannot be stored never stops a call. It only means that a later request about it is asked afresh.

mod finding;
mod record;
pub mod spool;

use std::sync::{Mutex, MutexGuard};

use finding::{alike, asks_of, awaiting_end, saved, take_in};
pub use record::Record;
use record::{Asked, Marks};
use sayso_protocol::{CallId, CallState, Class, Refusal, Session, SessionId, TimelineEntry, ToolCall};
use sayso_system::{Paths, clock::unix_ms};

use super::{
    moves::{AGENT, Earlier},
    note::Role,
};
use crate::{lock, sessions::Hooked, store::Store};

/// How many calls are read at a time, so that a long timeline holds up no answer.
const CALLS_PER_PAGE: u32 = 200;

pub struct Calls {
    /// Its lock keeps each finding and changing of a record together.
    store: Mutex<Store>,
    paths: Paths,
}

/// How a hook's news stands to what was known.
pub enum Arrival {
    New,
    /// The same run of the hook told an earlier daemon of it.
    Reconnected,
    /// The agent runs a second hook for an edit that its first has let go.
    Repeat,
}

/// Marks a call as cancelled if its hook hangs up while it still waits.
pub struct CancelOnDrop<'a>(&'a Calls, &'a Record);

impl Calls {
    pub fn new(store: Store, paths: Paths) -> Self {
        Self { store: Mutex::new(store), paths }
    }

    /// Gives the record for the hook before a call. A new one is stored by its first change.
    pub(super) fn arrive(&self, hooked: &Hooked, class: Class) -> (Record, Arrival) {
        let (session, key, call) = (&hooked.session.id, hooked.key.as_str(), &hooked.event.call);
        let store = self.caught_up(session);
        let new = Record { has_hook: true, ..Record::new(session, key, call, class, unix_ms()) };
        let alike = alike(&store, session, &new.marks);
        if let Some(known) = alike.iter().find(|known| known.key == key) {
            return (known.clone(), Arrival::Reconnected);
        }
        let is_repeated = |known: &&Record| {
            let is_same_edit = known.marks == new.marks && known.marks.id.is_some() && known.marks.diff.is_some();
            is_same_edit && known.has_hook && !known.is_repeated && known.entry.state == CallState::Released
        };
        let first = alike.first().filter(|_| hooked.is_repeat).filter(is_repeated);
        match first.filter(|first| !asks_of(&store, first).iter().any(|it| it.role != Role::Held)) {
            Some(first) => (saved(&store, Record { is_repeated: true, ..first.clone() }), Arrival::Repeat),
            None => (new, Arrival::New),
        }
    }

    /// Gives the record of the call that a request is about, and what has happened to that call already.
    pub(super) fn join_request(
        &self,
        session: &SessionId,
        key: &str,
        call: &ToolCall,
        class: Class,
    ) -> (Record, Earlier) {
        let store = self.caught_up(session);
        let new = Record::new(session, key, call, class, unix_ms());
        let mut candidates = Vec::new();
        for known in alike(&store, session, &new.marks) {
            let asks = asks_of(&store, &known);
            let has_request =
                asks.iter().any(|it| matches!(it.role, Role::Request | Role::Carried) && it.is_standing());
            let is_under_way = known.entry.state == CallState::Released && !asks.iter().any(Asked::is_refused);
            // Without an id, a second request could as well be about another call that does the same.
            if known.has_hook && is_under_way && (!has_request || known.marks.share_an_id(&new.marks)) {
                candidates.push((has_request, known, asks));
            }
        }
        let best = candidates
            .into_iter()
            .min_by_key(|(has_request, known, _)| (*has_request, known.marks.diff != new.marks.diff));
        match best {
            Some((_, known, asks)) => {
                let earlier = if known.marks.vouch_for(&new.marks) {
                    known.earlier(&asks, &call.reach)
                } else {
                    Earlier::default()
                };
                (known, earlier)
            }
            None => (saved(&store, new), Earlier::default()),
        }
    }

    /// Notes that a call has run, and gives its record if this is news.
    pub(super) fn finish(
        &self,
        session: &SessionId,
        key: &str,
        call: &ToolCall,
        failed: bool,
        class: impl FnOnce() -> Class,
    ) -> Option<Record> {
        let store = self.caught_up(session);
        let marks = Marks::of(call);
        let state = if failed { CallState::Failed } else { CallState::Ran };
        let mut record = match awaiting_end(&store, session, &marks) {
            Some(known) if known.entry.state == CallState::Refused => return None,
            // A hook of the user's has changed the call, and the record must say what ran.
            Some(known) if known.marks.gist != marks.gist => known.changed_to(call, class()),
            Some(known) => known,
            None => Record::new(session, key, call, class(), unix_ms()),
        };
        record.entry.state = state;
        record.entry.decided_by.get_or_insert(AGENT.into());
        Some(saved(&store, record))
    }

    /// Changes a record as it now stands in the store, and stores it if it is new.
    pub(super) fn update(&self, record: &Record, change: impl FnOnce(&mut Record)) {
        let store = lock(&self.store);
        let mut record = store.call(&record.entry.id).ok().flatten().unwrap_or_else(|| record.clone());
        change(&mut record);
        saved(&store, record);
    }

    /// Stores a call that is about to wait, so that the timeline shows it meanwhile.
    pub(super) fn store_waiting(&self, record: &Record) {
        self.update(record, |record| (record.entry.state, record.entry.decided_by) = (CallState::Waiting, None));
    }

    pub(super) fn cancel_on_drop<'a>(&'a self, record: &'a Record) -> CancelOnDrop<'a> {
        CancelOnDrop(self, record)
    }

    pub(super) fn find(&self, id: &CallId) -> Option<Record> {
        lock(&self.store).call(id).ok().flatten()
    }

    pub(super) fn has_asks(&self, record: &Record) -> bool {
        !asks_of(&lock(&self.store), record).is_empty()
    }

    /// Gives the session's newest `limit` calls, oldest first.
    pub fn timeline(&self, session: &Session, limit: usize) -> Result<Vec<TimelineEntry>, Refusal> {
        let (mut entries, mut before) = (Vec::new(), i64::MAX);
        while entries.len() < limit {
            let store = self.caught_up(&session.id);
            let page = store.calls_before::<Record>(&session.id, before, CALLS_PER_PAGE).map_err(Refusal::internal)?;
            let Some((oldest, _)) = page.last() else { break };
            before = *oldest;
            entries.extend(page.into_iter().map(|(_, record)| {
                let asks = asks_of(&store, &record);
                record.shown(&asks)
            }));
        }
        entries.truncate(limit);
        entries.reverse();
        for entry in entries.iter_mut().filter(|it| it.state == CallState::Waiting && session.state.has_ended()) {
            (entry.state, entry.decided_by) = (CallState::Cancelled, Some(AGENT.into()));
        }
        Ok(entries)
    }

    /// Gives the store once it has the calls that hooks saw without a daemon.
    fn caught_up(&self, session: &SessionId) -> MutexGuard<'_, Store> {
        let store = lock(&self.store);
        spool::drain(&self.paths.session_folder(&session.0), |left| {
            take_in(&store, Record { session: session.clone(), judgement: None, ..left })
        });
        store
    }
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(calls, record) = self;
        if calls.find(&record.entry.id).is_some_and(|now| now.entry.state == CallState::Waiting) {
            calls.update(record, |record| record.settle(CallState::Cancelled, AGENT));
        }
    }
}
