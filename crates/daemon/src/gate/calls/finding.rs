//! Finding and storing the record that a piece of news is about.

use anyhow::Result;
use sayso_agents::CallName;
use sayso_protocol::{CallState, Reach, SessionId};
use serde::Deserialize;

use super::record::{Asked, Marks, Record};
use crate::{
    gate::note::Note,
    store::{CallAsk, Store},
};

/// How many of the newest calls are searched for the one that some news is about. No agent has more under way.
pub const SEARCHED: u32 = 64;

/// Stores a hook's news: the end of a call, or a decision with no daemon on one that an earlier daemon may have heard
/// of. It gives the record as it then stands.
pub fn take_in(store: &Store, news: Record) -> Result<Record> {
    // A hook repeats its news if the daemon died before it could reply.
    let is_same_end = |known: &Record| known.end_key.as_ref().unwrap_or(&known.key) == &news.key;
    let heard = || alike(store, &news.session, &news.marks).into_iter().find(is_same_end);
    let known = match news.has_run() {
        true => heard().or_else(|| awaiting_end(store, &news.session, &news.marks)),
        false => alike(store, &news.session, &news.marks).into_iter().find(|known| known.key == news.key),
    };
    let record = match known {
        Some(known) => known.followed_by(news),
        None => news,
    };
    save(store, &record).map(|()| record)
}

/// Finds the unfinished call that an agent's own record names, among those that had begun by `at`.
pub fn named(store: &Store, session: &SessionId, name: &CallName, at: Option<i64>) -> Option<Record> {
    let mut records = match name {
        CallName::Doing(call) => alike(store, session, &Marks::of(call)),
        CallName::Id(id) => newest(store, session).filter(|it| it.marks.id.as_ref() == Some(id)).collect(),
    };
    records.retain(|record| at.is_none_or(|at| record.entry.at <= at));
    // Some models repeat their ids, and then only the newest call can be meant.
    records.into_iter().next().filter(|record| matches!(record.entry.state, CallState::Released | CallState::Waiting))
}

/// Finds the call that a request is about, if another hook of the agent's has changed it since sayso's let it go.
pub fn rewritten(store: &Store, session: &SessionId, request: &Record) -> Option<Record> {
    let known = newest(store, session).find(|it| it.marks.share_an_id(&request.marks))?;
    let is_other_command =
        known.entry.command.as_ref().zip(request.entry.command.as_ref()).is_some_and(|(a, b)| a != b);
    let is_unasked = || asks_of(store, &known).is_empty();
    (is_other_command && known.has_hook && known.entry.state == CallState::Released && is_unasked()).then_some(known)
}

pub fn newest(store: &Store, session: &SessionId) -> impl Iterator<Item = Record> + use<> {
    store.calls_before(session, i64::MAX, SEARCHED).unwrap_or_default().into_iter().map(|(_, record)| record)
}

/// Gives the newest calls that these marks could be of, newest first.
pub fn alike(store: &Store, session: &SessionId, marks: &Marks) -> Vec<Record> {
    let mut records: Vec<Record> = store.calls_like(session, &marks.gist, SEARCHED).unwrap_or_default();
    records.retain(|record| record.marks.agree(marks));
    records
}

/// Finds the call whose end an agent reports. Some report the end of one that was refused, too.
fn awaiting_end(store: &Store, session: &SessionId, marks: &Marks) -> Option<Record> {
    let is_refused =
        |it: &Record| it.entry.state == CallState::Refused || asks_of(store, it).iter().any(Asked::is_refused);
    let mut unfinished = alike(store, session, marks);
    unfinished.retain(|record| !record.has_run());
    // Another hook of the agent's may have changed the arguments, and then only the id is left to go by.
    let by_id = || newest(store, session).find(|it| it.marks.share_an_id(marks)).filter(|it| !it.has_run());
    let likeliest = unfinished.into_iter().min_by_key(|it| (is_refused(it), it.entry.state != CallState::Released));
    likeliest.or_else(by_id)
}

pub fn asks_of(store: &Store, record: &Record) -> Vec<Asked> {
    let asked = |CallAsk { ask, claim, note }| {
        let note = Note::deserialize(&note).ok()?;
        let claimed = claim.map(|claim| (claim.outcome.unwrap_or(claim.checked.outcome()), claim.by));
        let reach = note.call().map_or(Reach::Inside, |call| call.reach.clone());
        Some(Asked {
            id: ask.id,
            role: note.role,
            reach,
            files: note.files,
            accepted: ask.accepted,
            ending: ask.outcome.zip(ask.decided_by).or(claimed),
        })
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
