//! The record of every tool call, which joins the hook before it, the agent's requests and the hook after it.
//!
//! A record that cannot be stored never stops a call. It only means that a later request about it is asked afresh.

mod finding;
mod news;
mod record;
pub mod spool;

use std::sync::{Arc, Mutex, MutexGuard};

use finding::{alike, asks_of, saved};
pub use news::News;
use record::Asked;
pub use record::{Aftermath, Leave, Record};
use sayso_protocol::{AskId, CallId, CallState, Class, Refusal, Session, SessionId, ToolCall};
use sayso_system::{Paths, clock::unix_ms};

use super::{
    moves::{AGENT, Earlier},
    note::Role,
};
use crate::{
    asks::{Asks, Files},
    checkpoints::Label,
    lock,
    sessions::Hooked,
    store::Store,
};

/// How many calls are read at a time, so that a long timeline holds up no answer.
const CALLS_PER_PAGE: u32 = 200;

pub struct Calls {
    /// Its lock keeps each finding and changing of a record together.
    store: Mutex<Store>,
    /// Its ledger may be locked while the store is, but never the other way round.
    asks: Arc<Asks>,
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
    pub fn new(store: Store, asks: Arc<Asks>, paths: Paths) -> Self {
        Self { store: Mutex::new(store), asks, paths }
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
        files: &Files,
        in_stages: bool,
    ) -> (CallId, Earlier) {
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
        let best = candidates.into_iter().min_by_key(|(has_request, known, _)| {
            let is_next_stage = in_stages && known.marks.share_an_id(&new.marks);
            (!is_next_stage, *has_request, known.marks.diff != new.marks.diff)
        });
        match best {
            Some((_, mut known, asks)) => {
                let earlier = if known.marks.vouch_for(&new.marks) {
                    known.earlier(&asks, &call.reach, files, in_stages)
                } else {
                    Earlier::default()
                };
                // The hook may have had no id, and the next stage finds the record by it.
                if in_stages && known.marks.id.is_none() {
                    known.marks.id = new.marks.id;
                    known = saved(&store, known);
                }
                (known.entry.id, earlier)
            }
            None => {
                let record = match finding::rewritten(&store, session, &new) {
                    Some(known) => Record { judgement: None, is_spared: false, ..known.changed_to(new) },
                    None => new,
                };
                (saved(&store, record).entry.id, Earlier::default())
            }
        }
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

    /// Gives the files of a call as the card of one of its asks saw them.
    pub(super) fn files_shown(&self, record: &Record, ask: &AskId) -> Option<Files> {
        asks_of(&lock(&self.store), record).into_iter().find(|asked| asked.id == *ask).map(|asked| asked.files)
    }

    /// Gives the session's calls, oldest first, each with the entry that people are shown.
    pub fn all(&self, session: &Session) -> Result<Vec<Record>, Refusal> {
        let (mut records, mut before) = (Vec::new(), i64::MAX);
        loop {
            let store = self.caught_up(&session.id);
            let page = store.calls_before::<Record>(&session.id, before, CALLS_PER_PAGE).map_err(Refusal::internal)?;
            let Some((oldest, _)) = page.last() else { break };
            before = *oldest;
            records.extend(page.into_iter().map(|(_, record)| as_shown(&store, record)));
        }
        records.reverse();
        for record in records.iter_mut().filter(|it| it.entry.state == CallState::Waiting && session.state.has_ended())
        {
            record.settle(CallState::Cancelled, AGENT);
        }
        Ok(records)
    }

    /// Finds the call that a span belongs to, and what its last ask says of whether it ran.
    pub(super) fn labelled(&self, session: &SessionId, label: &Label) -> Option<(Record, Leave)> {
        let store = self.caught_up(session);
        let by_gist = store.calls_like::<Record>(session, &label.gist, finding::SEARCHED).unwrap_or_default();
        let record =
            by_gist.into_iter().chain(finding::newest(&store, session)).find(|it| it.label().name == label.name)?;
        let leave = record.leave(&asks_of(&store, &record));
        Some((record, leave))
    }

    pub(super) fn is_newest(&self, record: &Record) -> bool {
        finding::newest(&lock(&self.store), &record.session).next().is_some_and(|it| it.entry.id == record.entry.id)
    }

    /// Takes in the calls that the session's hooks saw without a daemon.
    pub(super) fn catch_up(&self, session: &SessionId) {
        drop(self.caught_up(session));
    }

    /// Gives the store once it has the calls that hooks saw without a daemon.
    fn caught_up(&self, session: &SessionId) -> MutexGuard<'_, Store> {
        let store = lock(&self.store);
        spool::drain(&self.paths.session_folder(&session.0), |mut news| {
            (news.record.session, news.record.judgement) = (session.clone(), None);
            self.take_in(&store, news).map(drop)
        });
        store
    }
}

fn as_shown(store: &Store, record: Record) -> Record {
    Record { entry: record.clone().shown(&asks_of(store, &record)), ..record }
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(calls, record) = self;
        if calls.find(&record.entry.id).is_some_and(|now| now.entry.state == CallState::Waiting) {
            calls.update(record, |record| record.settle(CallState::Cancelled, AGENT));
        }
    }
}
