//! The outbox, through which every message to an agent goes.
//!
//! Senders post, edit and withdraw here. The session's supervisor takes the letters in order, and stores each attempt
//! before it sends anything, so that the next daemon can settle it from the agent's record.

mod attempts;
mod line;
mod senders;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use anyhow::Result;
pub use attempts::{ENDED_IN_QUEUE, Ending};
use line::{ENDED, Entry, Line};
pub use line::{HELD, Moment, Standing};
use sayso_protocol::{Refusal, SessionId};
pub use senders::letter;

use super::{Roster, Supervisors};
use crate::{
    lock,
    store::{KeyFate, Letter, LetterKind, Stage, Store},
};

pub struct Outbox {
    store: Store,
    roster: Arc<Roster>,
    supervisors: Arc<Supervisors>,
    lines: Mutex<HashMap<SessionId, Line>>,
}

/// One session's line, locked, with the store that it is written through to.
struct Open<'a> {
    line: &'a mut Line,
    session: &'a SessionId,
    store: &'a Store,
}

impl Outbox {
    pub fn load(store: Store, roster: Arc<Roster>, supervisors: Arc<Supervisors>) -> Result<Self> {
        let mut lines = HashMap::<_, Line>::new();
        for (session, letter) in store.letters()? {
            lines.entry(session).or_default().0.push(Entry::new(letter));
        }
        let outbox = Self { store, roster, supervisors, lines: Mutex::new(lines) };
        for session in outbox.roster.all() {
            outbox.change(&session.id, |_| ());
            if session.state.has_ended() {
                outbox.explain_end(&session.id);
            }
        }
        Ok(outbox)
    }

    fn read<T>(&self, session: &SessionId, read: impl FnOnce(&Line) -> T) -> Option<T> {
        lock(&self.lines).get(session).map(read)
    }

    /// Changes a session's line, and shows the result as the session's `queued`.
    fn change<T>(&self, session: &SessionId, change: impl FnOnce(&mut Open) -> T) -> T {
        let mut lines = lock(&self.lines);
        let mut open = Open { line: lines.entry(session.clone()).or_default(), session, store: &self.store };
        open.drop_orphans();
        let result = change(&mut open);
        open.drop_orphans();
        self.roster.update(session, |session| session.queued = open.line.shown());
        if open.line.0.is_empty() {
            lines.remove(session);
        }
        result
    }
}

impl Open<'_> {
    /// Drops the messages that nobody waits for any longer, so that a send which failed cannot arrive later.
    fn drop_orphans(&mut self) {
        let orphans: Vec<_> = self.line.waiting().filter(|it| it.is_orphan()).map(|it| it.letter.id.clone()).collect();
        orphans.iter().for_each(|id| self.end(id, KeyFate::Freed, Ok(())));
    }

    /// Takes a letter out for good, and tells whoever waits for it.
    ///
    /// A failed write is only logged. What stays stored is an attempt, which the next daemon settles in the same way,
    /// or a letter without a sender, which it drops.
    fn end(&mut self, id: &str, fate: KeyFate, result: Result<(), Refusal>) {
        let Some(at) = self.line.0.iter().position(|entry| entry.letter.id == id) else { return };
        let entry = self.line.0.remove(at);
        if let Err(error) = self.store.remove_letter(self.session, &entry.letter, fate) {
            tracing::error!("{error:#}");
        }
        entry.standing.send_replace(Standing::Ended(result));
    }

    /// Tells whoever waits that the agent has taken a letter, and keeps the letter with no sender and no key.
    fn lodge(&mut self, id: &str) {
        let Some(entry) = self.line.find(id) else { return };
        let Stage::Sending(attempt) = entry.letter.stage.clone() else { return };
        let letter =
            Letter { kind: LetterKind::Queued, key: None, stage: Stage::Lodged(attempt), ..entry.letter.clone() };
        if let Err(error) = self.store.lodge_letter(self.session, &letter, entry.letter.key.as_deref()) {
            tracing::error!("{error:#}");
        }
        std::mem::replace(entry, Entry::new(letter)).standing.send_replace(Standing::Ended(Ok(())));
    }

    /// Moves a letter to a stage that follows an attempt. If that cannot be stored, the next daemon finds it out again.
    fn move_on(&mut self, id: &str, stage: Stage, standing: Standing) {
        let Some(entry) = self.line.find(id) else { return };
        entry.letter.stage = stage;
        entry.standing.send_replace(standing);
        if let Err(error) = self.store.save_letter(self.session, &entry.letter) {
            tracing::error!("{error:#}");
        }
    }
}

/// Fails unless a letter was stored, or can do without: no later daemon sends one whose sender waited with no key.
fn require_stored(letter: &Letter, stored: Result<()>) -> Result<(), Refusal> {
    match stored {
        Err(error) if letter.kind != LetterKind::Awaited || letter.key.is_some() => Err(Refusal::internal(error)),
        _ => Ok(()),
    }
}
