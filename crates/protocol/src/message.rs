//! Messages for an agent.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    pub text: String,
    /// How long to wait for the agent to be able to take it. A queued message waits for as long as it must.
    pub timeout_ms: Option<u64>,
    /// Returns at once, and leaves the message in the session's `queued` until the agent has taken it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub queue: bool,
    /// The text is a slash command, and is meant as one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub command: bool,
    /// A name of the client's choice. A request that repeats it adds no second message, even after delivery.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// A new text for a queued message. One that had failed is tried again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MessageEdit {
    pub text: String,
}

/// A message that waits in a session's outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuedMessage {
    pub id: String,
    pub text: String,
    pub state: MessageState,
    /// What it waits for, or why it failed.
    pub reason: Option<String>,
    pub command: bool,
    /// The key that its sender gave it.
    pub key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageState {
    /// It goes at the next chance.
    Waiting,
    /// It is being handed over, and can no longer be edited or withdrawn.
    Sending,
    /// The agent cannot take it. It stays until it is edited or withdrawn, and later messages pass it.
    Refused,
    /// It may or may not have arrived. It stays until it is edited or withdrawn, and later messages pass it.
    Unconfirmed,
}

impl std::fmt::Display for MessageState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl QueuedMessage {
    /// Says whether it is still to be delivered, without anybody's help.
    pub fn is_pending(&self) -> bool {
        matches!(self.state, MessageState::Waiting | MessageState::Sending)
    }
}
