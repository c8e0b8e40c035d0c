//! What sessions have used: over a stretch of time, of the model's context, and of the user's plan.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{SessionId, Usage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    /// Milliseconds since the Unix epoch.
    pub since: i64,
    /// Those that used anything since then, removed ones too, the dearest first.
    pub sessions: Vec<SessionUsage>,
    pub total: Usage,
    /// The hosts that did not answer, and are therefore not counted.
    #[serde(default)]
    pub missing_hosts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SessionUsage {
    pub id: SessionId,
    pub name: String,
    pub agent: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
}

/// How much of the model's context the last step took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContextUse {
    pub tokens: u64,
    /// How many fit. Null where the agent does not say.
    pub window: Option<u64>,
}

impl ContextUse {
    pub fn percent(self) -> Option<u64> {
        self.tokens.saturating_mul(100).checked_div(self.window?)
    }
}

/// One limit of the user's plan with the model's provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PlanLimit {
    /// The stretch of time that it counts, such as "5h" or "7d".
    pub period: String,
    pub used_percent: f64,
    /// Milliseconds since the Unix epoch.
    pub resets_at: Option<i64>,
}
