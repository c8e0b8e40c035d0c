//! Bodies of the API's requests and of its smaller replies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Question, RunOptions, Size};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// An adapter's id. Without one, `args` is the command.
    pub agent: Option<String>,
    pub prompt: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    /// An absolute path, or one that starts with `~`. A resumed session keeps its own.
    #[serde(default)]
    pub cwd: String,
    /// The whole environment, or else that of the user's login shell. It is never written to disk.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub umask: Option<u32>,
    pub name: Option<String>,
    pub size: Option<Size>,
    /// The caller attaches next, so the first output waits for it.
    #[serde(default)]
    pub attaching: bool,
    pub colours: Option<Colours>,
    #[serde(default)]
    pub options: RunOptions,
    /// Runs in a new git worktree of the repository at `cwd`.
    #[serde(default)]
    pub worktree: bool,
    /// An ended session, which goes on under its own id with the agent's own conversation.
    pub resume: Option<String>,
    /// A conversation of `cwd` that began without sayso, by the agent's id for it or the start of that id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopt: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Removal {
    /// Drops uncommitted and unmerged work in the session's worktree.
    pub force: bool,
    /// For git. It is never written to disk.
    pub env: BTreeMap<String, String>,
}

/// An agent that a session can run.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    pub id: String,
    pub label: String,
    pub built_in: bool,
    /// Where its approvals come from.
    pub channel: String,
    /// Such as `screen_reader`, `veto`, `hints`, `tokens` and `cost`.
    pub abilities: BTreeMap<String, bool>,
    /// Those it has of `interactive`, `one-shot` and `resume`, each with the flags that it honours there.
    pub modes: BTreeMap<String, Vec<String>>,
}

/// The default colours of the user's terminal, as its own OSC 10 and 11 replies spell them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Colours {
    pub foreground: String,
    pub background: String,
}

/// An approval, or a question if `questions` is not empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAsk {
    /// A random secret of the asker. Sending it again after a lost connection rejoins the same ask.
    pub key: Option<String>,
    pub title: String,
    pub reason: Option<String>,
    /// With a tool or a command, the user's rules and policy apply.
    pub tool: Option<String>,
    pub command: Option<String>,
    pub diff: Option<String>,
    pub cwd: Option<String>,
    #[serde(default)]
    pub questions: Vec<Question>,
    /// After this long the ask settles as `unavailable`.
    pub timeout_ms: Option<u64>,
    /// Without a receipt, an answer's delivery is `unconfirmed`.
    pub receipt: Option<Receipt>,
}

/// An asker's word that it has the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Receipt {
    /// Once it has an answer, the asker will send this request again with `given`.
    Promised,
    Given,
}

/// One run of an agent's hook.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct HookCall {
    /// Made by the hook process, and repeated when it reconnects.
    pub key: String,
    /// When the hook started, on the machine's monotonic clock.
    pub started_ms: u64,
    /// What the agent wrote to the hook.
    #[schema(value_type = Object)]
    pub payload: serde_json::Value,
    /// The hook will give the receipt that its reply asks for.
    #[serde(default)]
    pub gives_receipt: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct HookReply {
    /// What the hook prints for the agent. Empty leaves the decision to the agent.
    pub output: String,
    /// The output is an ask's answer. Once it has printed that, the hook gives a receipt under its own key.
    #[serde(default)]
    pub wants_receipt: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DaemonStatus {
    pub pid: u32,
    /// Null when the port is turned off.
    pub url: Option<String>,
    pub socket: String,
    pub version: String,
    /// What is wrong with the config, whose last good version stays in force.
    pub config_error: Option<String>,
    /// Why the page cannot be served as `[web]` says.
    #[serde(default)]
    pub page_error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub version: String,
    pub api_version: u32,
    pub holder_protocol: u32,
    /// The last word of each route, such as `answer`, `chat` or `rules`.
    pub capabilities: std::collections::BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Text {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    /// May read and change nothing.
    #[serde(default)]
    pub observe: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub name: String,
    pub observe: bool,
    /// Milliseconds since the Unix epoch.
    pub created_at: i64,
    /// Given once, at creation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// A link that signs one browser in.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    pub url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    /// What `decided_by` says of this caller's answers.
    pub name: String,
    pub can_answer: bool,
}

/// What a screen reader sees.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    pub card: Option<ReadCard>,
    /// A dialog holds the input.
    pub blocked: bool,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReadCard {
    pub title: String,
    pub reason: Option<String>,
    /// What the dialog is about: a command as drawn, a question, or a menu's text.
    pub command: String,
    pub options: Vec<crate::AskOption>,
    /// The dialog's own row that Enter would confirm, from 1.
    pub selected: usize,
}
