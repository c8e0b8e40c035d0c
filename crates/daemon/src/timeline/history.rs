//! What a session's agent did and what was taken back, and choosing among that. Nothing here does I/O.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use sayso_checkpoint::{Change, Span};
use sayso_protocol::{CallId, CallState, ErrorCode, NewUndo, Refusal};
use serde::{Deserialize, Serialize};

use super::turns::Turn;
use crate::gate::{Record, UNASKED_CHANGES};

const TURN_PREFIX: &str = "turn-";

pub struct History {
    /// The real root of the session's project, from which paths are counted.
    pub root: PathBuf,
    /// The starts of the names of what the agent keeps in the project for itself.
    pub own_files: Vec<String>,
    pub turns: Vec<Turn>,
    /// Oldest first.
    pub deeds: Vec<Deed>,
}

/// A call or an undo.
pub struct Deed {
    pub id: CallId,
    pub at: i64,
    pub turn: u32,
    pub doer: Doer,
    /// Its spans that have ended, each with its place among all the session's.
    pub spans: Vec<(usize, Span)>,
    /// It has a span that has not ended.
    pub is_open: bool,
    /// What its spans changed together, by path.
    pub changes: Vec<Change>,
    pub undone_by: Option<CallId>,
}

pub enum Doer {
    Agent(Box<Record>),
    User(UndoNote),
}

/// What is kept with the span of an undo.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UndoNote {
    pub by: String,
    pub undid: Vec<CallId>,
}

pub fn turn_id(number: u32) -> CallId {
    CallId(format!("{TURN_PREFIX}{number}"))
}

impl Deed {
    pub fn record(&self) -> Option<&Record> {
        if let Doer::Agent(record) = &self.doer { Some(record) } else { None }
    }

    pub fn is_expired(&self) -> bool {
        !self.changes.is_empty() && self.spans.iter().any(|(_, span)| span.is_expired)
    }

    /// Says whether it may have run. A call that the agent gave up counts only if files changed.
    pub fn has_acted(&self) -> bool {
        let idle = [CallState::Waiting, CallState::Refused, CallState::Cancelled];
        !self.changes.is_empty() || self.record().is_none_or(|record| !idle.contains(&record.entry.state))
    }

    /// Says whether it may have changed files of which no checkpoint knows anything.
    pub fn lacks_checkpoint(&self) -> bool {
        let is_unsaved = |it: &Record| it.aftermath.may_write && (self.spans.is_empty() && !self.is_open);
        self.has_acted() && self.record().is_some_and(is_unsaved)
    }

    /// Says whether it stands for unasked changes, all of which were to the agent's own files.
    pub fn is_empty_stretch(&self) -> bool {
        let is_stretch = self.record().is_some_and(|it| it.entry.tool == UNASKED_CHANGES && !it.has_hook);
        is_stretch
            && self.changes.is_empty()
            && !self.lacks_checkpoint()
            && self.spans.iter().all(|(_, span)| span.moved.is_empty())
    }

    fn is_call_of(&self, turn: u32) -> bool {
        self.turn == turn && self.record().is_some()
    }
}

impl History {
    /// Works out which deeds stand undone. Taking back an undo does again what it had taken back.
    pub fn replay_undos(&mut self) {
        let places: HashMap<_, _> = self.deeds.iter().enumerate().map(|(at, deed)| (deed.id.clone(), at)).collect();
        let undid = |deeds: &[Deed], at: usize| match &deeds[at].doer {
            Doer::User(note) => {
                note.undid.iter().filter_map(|id| places.get(id).copied()).filter(|it| *it < at).collect()
            }
            Doer::Agent(_) => Vec::new(),
        };
        for undo in 0..self.deeds.len() {
            // Each step is an undo, and whether it takes effect or is taken back. The last on the stack comes first.
            let mut steps: Vec<_> = undid(&self.deeds, undo).into_iter().map(|at| (at, Some(undo))).collect();
            while let Some((at, by)) = steps.pop() {
                self.deeds[at].undone_by = by.map(|by| self.deeds[by].id.clone());
                let inner = undid(&self.deeds, at).into_iter();
                match by {
                    Some(_) => steps.extend(inner.rev().map(|inner| (inner, None))),
                    None => steps.extend(inner.map(|inner| (inner, Some(at)))),
                }
            }
        }
    }

    pub fn calls_of(&self, turn: u32) -> Vec<&Deed> {
        self.deeds.iter().filter(|deed| deed.is_call_of(turn)).collect()
    }

    /// Gives the calls of the last turn in which files changed.
    pub fn last_turn_with_changes(&self) -> Vec<&Deed> {
        let last = self.deeds.iter().rfind(|deed| deed.record().is_some() && !deed.changes.is_empty());
        last.map(|deed| self.calls_of(deed.turn)).unwrap_or_default()
    }

    /// Gives the call or the undo with this id or start of an id, or the calls of the turn.
    pub fn named(&self, name: &str) -> Result<Vec<&Deed>, Refusal> {
        if let Some(turn) = self.turn_named(name) {
            return Ok(self.calls_of(turn));
        }
        let name = name.to_ascii_lowercase();
        let found: Vec<_> = self.deeds.iter().filter(|deed| !name.is_empty() && deed.id.0.starts_with(&name)).collect();
        match found.len() {
            1 => Ok(found),
            0 => Err(Refusal::new(
                ErrorCode::NotFound,
                format!(
                    "this session has no call, turn or undo \"{name}\"; \"sayso timeline\" lists their ids, such as turn-1"
                ),
            )),
            _ => Err(Refusal::bad_request(format!("several ids begin with \"{name}\"; give more of it"))),
        }
    }

    fn turn_named(&self, name: &str) -> Option<u32> {
        let number: u32 = name.to_ascii_lowercase().strip_prefix(TURN_PREFIX)?.parse().ok()?;
        (1..=self.turns.len()).contains(&(number as usize)).then_some(number)
    }

    /// Gives the deeds that an undo is to take back, oldest first. Unless it names some, they are of a turn below `below`.
    pub fn choose(&self, new: &NewUndo, below: u32) -> Result<Vec<&Deed>, Refusal> {
        let mut chosen = match (&new.call, &new.since) {
            (Some(_), Some(_)) => return Err(Refusal::bad_request("name a call or give --since, but not both")),
            (None, Some(since)) => {
                let first = match self.turn_named(since) {
                    Some(turn) => self.deeds.iter().position(|deed| deed.turn >= turn),
                    None => {
                        self.named(since)?.first().and_then(|first| self.deeds.iter().position(|it| it.id == first.id))
                    }
                };
                self.deeds[first.unwrap_or(self.deeds.len())..].iter().collect()
            }
            (Some(call), None) => standing(self.named(call)?)?,
            (None, None) => {
                // A call with no checkpoint may have changed files, so no earlier turn is taken in place of its own.
                let may_have_changed = |deed: &Deed| !deed.changes.is_empty() || deed.lacks_checkpoint();
                let last = self.deeds.iter().rfind(|it| {
                    it.turn < below && it.record().is_some() && it.undone_by.is_none() && may_have_changed(it)
                });
                let message = "no turn of this session has changes that are still to be undone; see \"sayso timeline\"";
                standing(self.calls_of(last.ok_or(Refusal::bad_request(message))?.turn))?
            }
        };
        chosen.retain(|deed| deed.has_acted());
        Ok(chosen)
    }

    pub fn is_agents_own(&self, path: &Path) -> bool {
        path.iter().any(|name| self.own_files.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())))
    }

    /// Gives a path as people are shown it: relative inside the project, and absolute beyond it.
    pub fn shown(&self, path: &Path) -> String {
        let inside =
            path.strip_prefix(&self.root).ok().map(|it| if it.as_os_str().is_empty() { ".".as_ref() } else { it });
        inside.unwrap_or(path).to_string_lossy().into()
    }
}

/// Leaves out what is undone already, and refuses if that was all that had changed files.
fn standing(deeds: Vec<&Deed>) -> Result<Vec<&Deed>, Refusal> {
    let (undone, standing): (Vec<_>, Vec<_>) = deeds.into_iter().partition(|deed| deed.undone_by.is_some());
    match undone.last().and_then(|deed| deed.undone_by.as_ref()) {
        Some(by) if standing.iter().all(|deed| deed.changes.is_empty()) => {
            Err(Refusal::bad_request(format!("that is already undone; undo {by} to have it back")))
        }
        _ => Ok(standing),
    }
}

/// Gives the spans of these deeds in the order in which their changes were made.
pub fn spans_of<'a>(deeds: &[&'a Deed]) -> Vec<&'a Span> {
    let mut spans: Vec<_> = deeds.iter().filter(|deed| !deed.changes.is_empty()).flat_map(|deed| &deed.spans).collect();
    spans.sort_by_key(|(place, _)| *place);
    spans.into_iter().map(|(_, span)| span).collect()
}
