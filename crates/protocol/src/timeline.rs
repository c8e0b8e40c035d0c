//! The record of what a session's agent did.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AskId, CallId, Class};

/// One tool call, whether or not anybody was asked about it. Every text in it is untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineEntry {
    pub id: CallId,
    pub kind: TimelineKind,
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
#[serde(rename_all = "lowercase")]
pub enum TimelineKind {
    Call,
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
