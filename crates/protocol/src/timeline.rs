//! The record of what a session's agent did.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AskId, CallId, Class};

/// One line of a session's timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum TimelineItem {
    Turn(TimelineTurn),
    Call(Box<TimelineCall>),
    Undo(TimelineUndo),
}

/// The start of a turn. The calls that follow it have its number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineTurn {
    /// `turn-` and its number. It can be undone like a call's id.
    pub id: CallId,
    pub at: i64,
    /// Its number, from 1.
    pub turn: u32,
    /// The start of the message that began it, where that is known. Untrusted.
    pub prompt: Option<String>,
    /// How many files its calls changed.
    pub changed: usize,
    /// Some of its calls can be undone.
    pub undoable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineCall {
    #[serde(flatten)]
    pub entry: TimelineEntry,
    pub turn: u32,
    #[serde(flatten)]
    pub trace: Trace,
}

/// An undo that somebody made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineUndo {
    pub id: CallId,
    pub at: i64,
    /// The turn that it came after.
    pub turn: u32,
    /// Who made it, as for an answer.
    pub decided_by: String,
    /// The calls and undos that it took back, oldest first.
    pub undid: Vec<CallId>,
    #[serde(flatten)]
    pub trace: Trace,
}

/// What a call or an undo has left behind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trace {
    /// The files that it changed, by path. A long list is cut.
    pub changes: Vec<FileChange>,
    /// How many files it changed.
    pub changed: usize,
    /// It changed files that are saved, and has not been undone.
    pub undoable: bool,
    /// The undo that has taken it back.
    pub undone_by: Option<CallId>,
    /// What it did that no undo takes back, in plain words. Untrusted.
    pub lasting: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileChange {
    /// Relative inside the project, and absolute beyond it. An empty folder's ends in a slash. Untrusted.
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// One tool call, whether or not anybody was asked about it. Every text in it is untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineEntry {
    pub id: CallId,
    /// When sayso first heard of it, in milliseconds since the Unix epoch.
    pub at: i64,
    /// The agent's name for the tool.
    pub tool: String,
    pub command: Option<String>,
    /// The files that an edit or a read names.
    pub paths: Vec<String>,
    pub urls: Vec<String>,
    /// The arguments of any other tool, as lines of `name: value`.
    pub arguments: Option<String>,
    /// The folder that it runs in. Null if the agent does not say.
    pub folder: Option<String>,
    /// It wanted to go beyond the agent's sandbox.
    pub unsandboxed: bool,
    pub class: Class,
    pub state: CallState,
    /// As for an ask, and `agent` also for a call that was left to the agent's own settings. Null while it waits.
    pub decided_by: Option<String>,
    /// The asks that were about it, oldest first.
    pub asks: Vec<AskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CallState {
    /// It waits for an answer or for the judge.
    Waiting,
    Refused,
    /// The agent gave it up before it had an answer.
    Cancelled,
    /// sayso let it go, and the agent has not said that it ran.
    Released,
    /// The agent's own dialog was answered, and the agent has not shown how.
    AnsweredElsewhere,
    Ran,
    /// It ran, and the agent says that it failed.
    Failed,
}

impl TimelineEntry {
    /// Says what the call is about, for a list.
    pub fn subject(&self) -> String {
        let named = self.paths.iter().chain(&self.urls).map(String::as_str);
        let named = named.chain(self.arguments.iter().flat_map(|arguments| arguments.lines()));
        self.command
            .clone()
            .unwrap_or_else(|| [self.tool.as_str()].into_iter().chain(named).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for CallState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
