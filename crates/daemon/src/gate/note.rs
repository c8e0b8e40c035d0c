//! What the gate keeps with an ask, so that the next daemon can go on with it.

use sayso_agents::{Grounds, Subject};
use sayso_protocol::{Action, Class, ToolCall};
use sayso_system::clock::{monotonic_ms, unix_ms};
use serde::{Deserialize, Serialize};

use crate::asks::{Files, OpenAsk};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub role: Role,
    /// The call that the ask is about, without its diff, and why the agent asks.
    pub subject: Option<(ToolCall, Grounds)>,
    /// When the ask was opened, on the monotonic clock.
    pub opened_ms: u64,
    /// When the hook that waits for the ask started, on the monotonic clock.
    pub hook_started_ms: Option<u64>,
    /// Who has allowed the call already, so that sayso is to answer this ask itself.
    pub allowed_by: Option<String>,
    /// The files that the call would edit, as its card saw them.
    #[serde(default)]
    pub files: Files,
}

/// The part that an ask plays for its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A hook waits for it.
    Held,
    /// It stands for a request of the agent or of a program.
    Request,
    /// It stands for a request that a person's answer to an earlier ask settles.
    Carried,
    /// It only puts in the log what the hook decided.
    Logged,
}

impl Note {
    pub fn new(role: Role, subject: Option<&Subject>) -> Self {
        let subject = subject.map(|Subject { call, grounds }| {
            let action = match &call.action {
                Action::Edit { paths, .. } => Action::Edit { paths: paths.clone(), diff: None },
                other => other.clone(),
            };
            (ToolCall { action, ..call.clone() }, grounds.clone())
        });
        Self {
            role,
            subject,
            opened_ms: monotonic_ms(),
            hook_started_ms: None,
            allowed_by: None,
            files: Files::default(),
        }
    }

    /// Reads an ask's note. An ask that format 1 stored has none, so its card must do.
    pub fn of(OpenAsk { ask, note, .. }: &OpenAsk) -> Self {
        Self::deserialize(note).unwrap_or_else(|_| {
            let mut subject = Subject::shown_on(&ask.card);
            if let Some(Subject { call, .. }) = &mut subject
                && ask.assessment.class == Some(Class::Read)
                && call.shell().is_none()
            {
                call.action = Action::Read { paths: Vec::new() };
            }
            let age = u64::try_from(unix_ms() - ask.asked_at).unwrap_or(0);
            Self { opened_ms: monotonic_ms().saturating_sub(age), ..Self::new(Role::Request, subject.as_ref()) }
        })
    }

    /// Gives the files whose change would make the card untrue. What a setting allows does not depend on them.
    pub fn watched_files(self) -> Files {
        if self.role == Role::Request && self.allowed_by.is_some() { Files::default() } else { self.files }
    }

    pub fn call(&self) -> Option<&ToolCall> {
        self.subject.as_ref().map(|(call, _)| call)
    }

    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}
