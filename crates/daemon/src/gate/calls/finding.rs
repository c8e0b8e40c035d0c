//! Finding and storing the record that a piece of news is about.

use anyhow::Result;
use sayso_protocol::{CallState, Reach, SessionId};
use serde::Deserialize;

use super::record::{Asked, Marks, Record};
use crate::{
    gate::note::Note,
    store::{CallAsk, Store},
};

/// How many of the newest calls are searched for the one that some news is about. No agent has more under way.
const SEARCHED: u32 = 64;

/// Stores what a hook left: the end of a call, or its decision on one that an earlier daemon may have heard of.
pub fn take_in(store: &Store, left: Record) -> Result<()> {
    let known = match left.has_run() {
        true => awaiting_end(store, &left.session, &left.marks),
        false => alike(store, &left.session, &left.marks).into_iter().find(|known| known.key == left.key),
    };
    match known {
        Some(known) if left.has_run() && known.entry.state == CallState::Refused => Ok(()),
        Some(mut known) => {
            known.entry.state = left.entry.state;
            known.entry.decided_by = known.entry.decided_by.or(left.entry.decided_by);
            save(store, &known)
        }
        None => save(store, &left),
    }
}

/// Gives the newest calls that these marks could be of, newest first.
pub fn alike(store: &Store, session: &SessionId, marks: &Marks) -> Vec<Record> {
    let mut records: Vec<Record> = store.calls_like(session, &marks.gist, SEARCHED).unwrap_or_default();
    records.retain(|record| record.marks.agree(marks));
    records
}

/// Finds the call whose end an agent reports. Some report the end of one that was refused, too.
pub fn awaiting_end(store: &Store, session: &SessionId, marks: &Marks) -> Option<Record> {
    let is_refused =
        |it: &Record| it.entry.state == CallState::Refused || asks_of(store, it).iter().any(Asked::is_refused);
    let mut unfinished = alike(store, session, marks);
    unfinished.retain(|record| !record.has_run());
    // Another hook of the agent's may have changed the arguments, and then only the id is left to go by.
    let by_id = || {
        let newest = store.calls_before::<Record>(session, i64::MAX, SEARCHED).unwrap_or_default();
        newest.into_iter().map(|(_, it)| it).find(|it| it.marks.share_an_id(marks)).filter(|it| !it.has_run())
    };
    let likeliest = unfinished.into_iter().min_by_key(|it| (is_refused(it), it.entry.state != CallState::Released));
    likeliest.or_else(by_id)
}

pub fn asks_of(store: &Store, record: &Record) -> Vec<Asked> {
    let asked = |CallAsk { ask, claim, note }| {
        let note = Note::deserialize(&note).ok()?;
        let claimed = claim.map(|claim| (claim.outcome.unwrap_or(claim.checked.outcome()), claim.by));
        let reach = note.call().map_or(Reach::Inside, |call| call.reach.clone());
        Some(Asked { id: ask.id, role: note.role, reach, ending: ask.outcome.zip(ask.decided_by).or(claimed) })
    };
    store.asks_of_call(&record.entry.id).unwrap_or_default().into_iter().filter_map(asked).collect()
}

fn save(store: &Store, record: &Record) -> Result<()> {
    store.save_call(&record.session, &record.entry.id, &record.marks.gist, record)
}

pub fn saved(store: &Store, record: Record) -> Record {
    if let Err(error) = save(store, &record) {
        tracing::error!("a call of session {} is not recorded: {error:#}", record.session);
    }
    record
}
