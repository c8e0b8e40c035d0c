//! The calls that people allowed and refused.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use anyhow::Result;
use sayso_agents::{Grounds, Subject};
use sayso_protocol::{Action, Ask, Form, Outcome, Reach, SessionId, TimelineEntry, ToolCall, mcp_names};
use serde_json::{Value, json};

use crate::{
    gate::{moves::is_person, note::Note},
    store::Store,
};

/// Only this many of the newest allowed asks are replayed. A refusal counts however old it is.
const MAX_REPLAYED_ASKS: u32 = 2_000;

pub struct Allowed {
    pub call: ToolCall,
    pub grounds: Grounds,
    pub session_folder: Option<PathBuf>,
    /// How often a person was asked about it.
    pub asks: u32,
}

/// `folders` gives the folder of each session that is still known.
pub fn allowed(store: &Store, folders: &HashMap<SessionId, PathBuf>) -> Result<Vec<Allowed>> {
    let mut allowed = BTreeMap::new();
    for (call, grounds, session) in store.allowed_asks(MAX_REPLAYED_ASKS, allowed_call)? {
        let session_folder = session.and_then(|id| folders.get(&id).cloned());
        let key = format!("{} {grounds:?} {session_folder:?}", json!(call));
        allowed.entry(key).or_insert(Allowed { call, grounds, session_folder, asks: 0 }).asks += 1;
    }
    // A rule for a folder that is gone would spare nothing.
    let is_there = |it: &Allowed| it.call.folder.as_ref().is_none_or(|folder| folder.is_dir());
    Ok(allowed.into_values().filter(is_there).collect())
}

/// Gives each refused call once. Those that no suggested rule could fit, such as edits, are not kept in memory.
pub fn refused(store: &Store) -> Result<Vec<ToolCall>> {
    let mut seen = HashSet::new();
    let mut if_new = |call: ToolCall| {
        let may_fit = !matches!(call.action, Action::Edit { .. } | Action::Read { .. });
        may_fit.then(|| plainly(call)).filter(|call| seen.insert(json!(call).to_string()))
    };
    let mut refused = store.refused_asks(|ask, note| if_new(refused_call(ask, note)?))?;
    refused.extend(store.calls_refused_at_desk()?.into_iter().filter_map(recorded_call).filter_map(if_new));
    Ok(refused)
}

fn subject(ask: &Ask, note: Value) -> Option<(ToolCall, Grounds)> {
    // An ask that format 1 stored has no note, so its card must do.
    let shown = || Subject::shown_on(&ask.card).map(|subject| (subject.call, subject.grounds));
    let (call, grounds) = serde_json::from_value::<Note>(note).map_or_else(|_| shown(), |note| note.subject)?;
    Some((ToolCall { id: None, ..call }, grounds))
}

fn allowed_call(ask: Ask, note: Value) -> Option<(ToolCall, Grounds, Option<SessionId>)> {
    let is_yes = ask.outcome?.allows() || ask.accepted == Some(true);
    let is_own_answer = is_person(ask.decided_by.as_deref()?) && ask.settled_with.is_none();
    let (call, grounds) = subject(&ask, note)?;
    (is_yes && is_own_answer).then_some((call, grounds, ask.session))
}

fn refused_call(ask: Ask, note: Value) -> Option<ToolCall> {
    let is_no = ask.outcome == Some(Outcome::Rejected) || ask.accepted == Some(false);
    let is_persons = ask.decided_by.as_deref().is_none_or(is_person) || ask.settled_with.is_some();
    subject(&ask, note).map(|(call, _)| call).filter(|_| is_no && is_persons)
}

fn recorded_call(entry: TimelineEntry) -> Option<ToolCall> {
    let action = match (entry.command, mcp_names(&entry.tool)) {
        (Some(text), _) => Action::shell(text, Form::Script),
        (None, Some((server, tool))) => {
            Action::Mcp { server: server.into(), tool: tool.into(), arguments: String::new() }
        }
        (None, None) if entry.urls.is_empty() => return None,
        (None, None) => Action::Fetch { urls: entry.urls },
    };
    Some(ToolCall { folder: entry.folder.map(Into::into), ..ToolCall::new(entry.tool, action) })
}

/// Gives a refused call as it could come again: exact, inside the sandbox, and anywhere if its folder is gone.
fn plainly(call: ToolCall) -> ToolCall {
    let action = call.command().map_or_else(|| call.action.clone(), |text| Action::shell(text, Form::Script));
    ToolCall { action, reach: Reach::Inside, folder: call.folder.filter(|folder| folder.is_dir()), ..call }
}
