//! Messages for an agent.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    pub text: String,
    /// How long to wait for the agent to be able to take it.
    pub timeout_ms: Option<u64>,
}

/// A message that waits in a session's outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuedMessage {
    pub id: String,
    pub text: String,
}
