//! Tool calls as an adapter reports them, and what its hook can say back.

use std::path::Path;

use sayso_protocol::{Card, Form, ToolCall};

/// A hook's news of one tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolEvent {
    pub phase: Phase,
    pub call: ToolCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Before,
    /// The call has run. `failed` is false where the agent does not say.
    After {
        failed: bool,
    },
}

/// News from the agent's own record that a call ended with no hook after it.
#[derive(Clone, Debug, PartialEq)]
pub struct CallEnd {
    pub call: CallName,
    pub ending: Ending,
    /// When it ended, in milliseconds since the Unix epoch. News that a new connection reads again must give this, so
    /// that it is not taken for news of a later call.
    pub at: Option<i64>,
}

/// How an agent's record names a call.
#[derive(Clone, Debug, PartialEq)]
pub enum CallName {
    /// By [`ToolCall::id`].
    Id(String),
    /// By what it does, as the hook before it gave that.
    Doing(Box<ToolCall>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The agent's own settings, or a hook of the user's, kept it from running.
    Stopped,
    /// A person said no at the agent's own dialog.
    RefusedAtDesk,
    /// The turn ended before it ran.
    Dropped,
    /// It ran. `rewritten` is what ran in its place, if a hook of the user's changed it.
    Ran { failed: bool, rewritten: Option<Box<ToolCall>> },
}

/// What a hook tells its agent. Each text is for the model or the user to read.
#[derive(Clone, Debug, PartialEq)]
pub enum Steer {
    /// The call must not run.
    Refuse(String),
    /// The call may run, as if the agent had an allow rule for it. This needs [`HookPower::Decides`].
    Allow(String),
    /// The agent must open its own dialog for the call. This needs [`HookPower::Decides`].
    Ask(String),
    /// The model gets this beside the call's result.
    Hint(String),
}

/// What an agent lets the hook before a call do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookPower {
    /// It can hold or refuse a call. sayso allows one by answering the agent's request.
    Refuses,
    /// It can also allow a call, or open the agent's dialog, and the user's own settings still come first.
    Decides,
}

/// The tool call that a request is about, and why the agent asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub call: ToolCall,
    pub grounds: Grounds,
}

/// Why an agent asks. It settles whether a rule of sayso's may answer in a person's place.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grounds {
    /// An allow rule in the agent's own settings would have spared this request, so one of sayso's may.
    Routine,
    /// The hook has already said whatever sayso's rules allow, so a request that still comes is for a person.
    AfterHook,
    /// An allow from the hook would have spared this request. If the hook gave none, a rule saved since may answer it.
    UnlessAllowed,
    /// The agent would ask despite an allow rule of its own, or sayso cannot tell. The text completes "it asks
    /// because", as in "it is in plan mode".
    Insists(String),
    /// The agent asks in order to show a warning, so not even a person's answer to an earlier card settles it.
    Warns(String),
}

impl Subject {
    /// Gives the routine call that a card shows, for a dialog of which nothing more is known.
    pub fn shown_on(card: &Card) -> Option<Self> {
        ToolCall::shown_on(card).map(|call| Self { call, grounds: Grounds::Routine })
    }
}

impl Steer {
    /// Gives the words for a hook that prints a refusal or a hint bare, and can say nothing else.
    pub(crate) fn bare(&self) -> String {
        match self {
            Self::Refuse(text) | Self::Hint(text) => text.clone(),
            Self::Allow(_) | Self::Ask(_) => String::new(),
        }
    }
}

/// Gives what the model is told of a call that a person has denied, perhaps with words of their own.
pub fn denial(said: Option<&str>) -> String {
    format!("The user denied this request.{}", said.map(|said| format!(" They said: {said}")).unwrap_or_default())
}

/// Gives the form of a command for the shell at this path, or for the agent's usual one.
pub fn form_for(shell: Option<&str>) -> Form {
    let name = shell.and_then(|shell| Path::new(shell).file_stem()?.to_str()).map(str::to_lowercase);
    if matches!(name.as_deref(), Some("pwsh" | "powershell")) { Form::Foreign } else { Form::Script }
}
