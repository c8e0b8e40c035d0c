//! A session's conversation, the same for every agent.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One page of a conversation.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Chat {
    /// Oldest first.
    pub entries: Vec<ChatEntry>,
    pub total: usize,
    /// Indexes start again when this changes.
    pub conversation: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ChatChange {
    pub total: usize,
    pub conversation: Option<String>,
}

/// It can change, as when a tool's result arrives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChatEntry {
    pub index: usize,
    pub role: ChatRole,
    /// Markdown for the agent, and empty for a tool.
    pub text: String,
    /// Milliseconds since the Unix epoch.
    pub at: Option<i64>,
    pub tool: Option<ChatTool>,
    /// The user interrupted the turn at this entry.
    #[serde(default)]
    pub interrupted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChatRole {
    User,
    Agent,
    Tool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChatTool {
    pub name: String,
    /// The shell command, if the tool runs one.
    pub command: Option<String>,
    /// The arguments of any other tool.
    pub details: Option<String>,
    /// Null until the call has ended.
    pub result: Option<String>,
    pub failed: bool,
    /// A person or a rule refused the call, so it never ran. It has also `failed`.
    #[serde(default)]
    pub denied: bool,
}

/// A file that a message can name.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Upload {
    pub path: String,
}

/// A session whose conversation holds the words that were searched for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Mention {
    pub session: crate::SessionId,
    /// The newest place that holds them, on one line.
    pub excerpt: String,
}
