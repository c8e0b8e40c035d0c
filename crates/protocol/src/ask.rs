use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AskId, Assessment, SessionId};

/// The ids of options that mean the same for every agent.
pub mod option {
    pub const ONCE: &str = "once";
    pub const SESSION: &str = "session";
    pub const ALWAYS: &str = "always";
    pub const DENY: &str = "deny";
    /// Allow this request, and save a rule.
    pub const RULE_PROJECT: &str = "rule-project";
    pub const RULE_GLOBAL: &str = "rule-global";
    /// Raises a budget's ceiling.
    pub const RAISE: &str = "raise";
    /// Allows this request and the rest of its batch.
    pub const ALL: &str = "all";
    /// Denies this request and the rest of its batch, or every later one like it.
    pub const SKIP_ALL: &str = "skip-all";
    pub const NEVER: &str = "never";
    /// Answers a single question with the message.
    pub const TEXT: &str = "text";
    /// Answers a form with `answers`.
    pub const SUBMIT: &str = "submit";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ask {
    pub id: AskId,
    /// Null when a program outside every session asked.
    pub session: Option<SessionId>,
    /// The session's name, which stays when the session has been removed.
    #[serde(default)]
    pub session_name: Option<String>,
    /// What the session's agent is called, such as "Claude Code". It stays too, and is null for a plain command.
    #[serde(default)]
    pub agent_label: Option<String>,
    /// The machine that it is on, whose name also begins its id. Null for this one.
    pub host: Option<String>,
    /// Its host is unreachable, so this is only the last that was heard.
    #[serde(default)]
    pub stale: bool,
    pub channel: Channel,
    #[serde(flatten)]
    pub card: Card,
    #[serde(flatten)]
    pub assessment: Assessment,
    /// Null while the ask is open.
    pub outcome: Option<Outcome>,
    /// `cli`, `page`, `token:NAME`, `desk`, `agent`, `user`, `sayso`, `timeout`, `unattended`, `ask ID`, `rule: …`,
    /// `policy: …` or `judge: …`.
    pub decided_by: Option<String>,
    /// The name of the device on which the page was answered.
    #[serde(default)]
    pub device: Option<String>,
    /// Set once sayso has sent an answer.
    pub delivery: Option<Delivery>,
    /// The answer that sayso sent, when it was the one that counted.
    pub answer: Option<crate::Answer>,
    /// With `answered-elsewhere`, whether the answer was yes. Null until the agent shows which it was.
    #[serde(default)]
    pub accepted: Option<bool>,
    /// With `cancelled`, why.
    #[serde(default)]
    pub cancelled_because: Option<Cancellation>,
    /// The other ask whose answer settled this one too.
    #[serde(default)]
    pub settled_with: Option<AskId>,
    /// The earlier ask about the same request, whose card was no longer true.
    #[serde(default)]
    pub replaces: Option<AskId>,
    /// The other waiting requests that an option would settle too. That option's `detail` says so in words.
    #[serde(default)]
    pub also_settles: Vec<AlsoSettled>,
    /// Milliseconds since the Unix epoch.
    pub asked_at: i64,
    pub settled_at: Option<i64>,
    /// How long it was open.
    pub waited_ms: Option<i64>,
}

/// Another waiting request that an option settles along with its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AlsoSettled {
    /// The option's id.
    pub option: String,
    /// Names the other request for as long as it waits, even if its ask is replaced.
    pub request: String,
    /// True if the other request would run, and false if it would be refused.
    pub allows: bool,
    /// The other request's command or title. It is untrusted.
    pub subject: String,
}

/// Why an ask was cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cancellation {
    /// The asker took the request back.
    Withdrawn,
    /// The agent stopped waiting for an answer.
    Expired,
    /// The turn was interrupted.
    TurnEnded,
    /// Its card was no longer true, so a new ask took its place.
    Replaced,
    /// The user stopped the session.
    SessionKilled,
    /// The session's holder vanished.
    SessionLost,
    /// The agent exited.
    SessionEnded,
}

/// What a person needs in order to decide. Every text in it is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Card {
    pub kind: AskKind,
    pub title: String,
    pub reason: Option<String>,
    /// The agent's name for the tool.
    pub tool: Option<String>,
    pub command: Option<String>,
    /// False when `command` was read from a screen.
    pub exact: bool,
    /// A unified diff of the edit.
    pub diff: Option<String>,
    /// The arguments of any other tool, as lines of `name: value`.
    pub details: Option<String>,
    /// The folder that the request applies to.
    pub cwd: Option<String>,
    pub questions: Vec<Question>,
    pub options: Vec<AskOption>,
    /// Whether the asker shows a dialog of its own in the terminal.
    pub desk_dialog: bool,
    /// When the agent stops waiting, in milliseconds since the Unix epoch. Null if it waits for ever.
    pub expires_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AskKind {
    #[default]
    Approval,
    Question,
    Menu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Native,
    Screen,
    External,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AskOption {
    pub id: String,
    pub label: String,
    /// What choosing it grants or means.
    pub detail: Option<String>,
    pub message: MessageUse,
}

/// Whether an option carries a message to the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum MessageUse {
    None,
    Optional,
    Required,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub header: Option<String>,
    pub text: String,
    pub choices: Vec<Choice>,
    /// Whether several choices may be picked.
    pub multiple: bool,
    /// Whether an answer may be any text.
    pub free_text: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Choice {
    pub label: String,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    AllowedOnce,
    AllowedSession,
    AllowedAlways,
    Rejected,
    /// A question or a menu got its answer.
    Answered,
    /// The agent's own dialog was answered.
    AnsweredElsewhere,
    /// It ended with no answer, as `cancelled_because` explains.
    Cancelled,
    /// Nobody could answer, and the agent was refused.
    Unavailable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// The answer's effect was seen.
    Confirmed,
    Unconfirmed,
}

impl Ask {
    /// Gives its place in the log, which is in the order of deciding.
    pub fn place_in_log(&self) -> (i64, &str) {
        (self.settled_at.unwrap_or(self.asked_at), &self.id.0)
    }

    /// Says whether it only passed on to the agent the answer to an earlier ask about the same call.
    pub fn is_carried(&self) -> bool {
        self.settled_with.is_none() && self.decided_by.as_ref().is_some_and(|by| by.starts_with("ask "))
    }

    /// Gives the outcome with what else is known of it, as in "answered-elsewhere: no".
    pub fn outcome_in_words(&self) -> Option<String> {
        let answer = self.accepted.map(|accepted| if accepted { "yes" } else { "no" });
        let (outcome, more) = (self.outcome?, answer.or(self.cancelled_because.map(Cancellation::reason)));
        Some(more.map_or(outcome.to_string(), |more| format!("{outcome}: {more}")))
    }
}

impl Outcome {
    pub fn allows(self) -> bool {
        matches!(self, Self::AllowedOnce | Self::AllowedSession | Self::AllowedAlways)
    }
}

impl Cancellation {
    /// Gives the words that follow "cancelled:".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Withdrawn => "the request was withdrawn",
            Self::Expired => "the agent stopped waiting",
            Self::TurnEnded => "the turn was interrupted",
            Self::Replaced => "a newer card replaced it",
            Self::SessionKilled => "the session was stopped",
            Self::SessionLost => "the session was lost",
            Self::SessionEnded => "the session ended",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl AskOption {
    pub(crate) fn new(id: &str, label: &str, detail: impl Into<String>, message: MessageUse) -> Self {
        Self { id: id.into(), label: label.into(), detail: Some(detail.into()), message }
    }

    pub fn once() -> Self {
        Self::new(option::ONCE, "Allow once", "Only this request", MessageUse::None)
    }

    pub fn session(grants: impl Into<String>) -> Self {
        Self::new(option::SESSION, "Allow for this session", grants, MessageUse::None)
    }

    pub fn always(grants: impl Into<String>) -> Self {
        Self::new(option::ALWAYS, "Always allow", grants, MessageUse::None)
    }

    pub fn deny() -> Self {
        Self::new(option::DENY, "Deny", "Refuses this request", MessageUse::Optional)
    }
}

impl Card {
    /// An approval with the two options that every approval has.
    pub fn approval(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            exact: true,
            options: vec![AskOption::once(), AskOption::deny()],
            ..Self::default()
        }
    }

    /// What it is about, for a list.
    pub fn subject(&self) -> &str {
        self.command.as_deref().unwrap_or(&self.title)
    }

    /// Adds a wider grant, keeping Deny last.
    pub fn offer(&mut self, option: AskOption) {
        self.options.insert(self.options.len().saturating_sub(1), option);
    }

    /// One question with one answer has its choices as options `1`, `2`, …; anything more is a form.
    pub fn asking(questions: Vec<Question>) -> Self {
        let mut options = Vec::new();
        let title = match questions.as_slice() {
            [only] => only.text.clone(),
            several => format!("{} questions", several.len()),
        };
        match questions.as_slice() {
            [only] if !only.multiple => {
                options.extend(only.choices.iter().zip(1..).map(|(choice, number): (_, u32)| AskOption {
                    id: number.to_string(),
                    label: choice.label.clone(),
                    detail: choice.detail.clone(),
                    message: MessageUse::None,
                }));
                if only.free_text {
                    options.push(AskOption::new(
                        option::TEXT,
                        "Something else",
                        "Your own words",
                        MessageUse::Required,
                    ));
                }
            }
            _ => {
                options.push(AskOption::new(option::SUBMIT, "Send answers", "One for each question", MessageUse::None))
            }
        }
        options.push(AskOption::new(option::DENY, "Decline", "Gives no answer", MessageUse::Optional));
        Self { kind: AskKind::Question, title, exact: true, questions, options, ..Self::default() }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
