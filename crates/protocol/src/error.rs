use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Ask, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadRequest,
    Unauthorized,
    Forbidden,
    CrossOrigin,
    NotFound,
    AlreadySettled,
    PromptChanged,
    AgentBlocked,
    /// The session has ended.
    NotRunning,
    /// The session must end first.
    StillRunning,
    /// Removing the session would drop work in its worktree.
    UnsavedWork,
    /// Somebody else has changed the same files, so nothing was changed.
    Conflict,
    TooLarge,
    TooMany,
    /// A host's link is down.
    Unreachable,
    Timeout,
    /// A message was handed over, and it is not known whether the agent has taken it.
    Unconfirmed,
    Internal,
}

impl ErrorCode {
    pub fn http_status(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::CrossOrigin => 403,
            Self::NotFound => 404,
            Self::AlreadySettled
            | Self::PromptChanged
            | Self::AgentBlocked
            | Self::NotRunning
            | Self::StillRunning
            | Self::Conflict
            | Self::UnsavedWork => 409,
            Self::TooLarge => 413,
            Self::TooMany => 429,
            Self::Internal => 500,
            Self::Unreachable => 503,
            Self::Timeout | Self::Unconfirmed => 504,
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

const KEPT_END_BYTES: usize = 2048;

/// Why nothing happened, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
    /// With `already_settled`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// With `already_settled`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: Refusal,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let mut message = message.into();
        // The cause is at the start and the fix at the end. Between them may be megabytes of the caller's own input.
        if message.len() > 2 * KEPT_END_BYTES {
            let middle =
                message.floor_char_boundary(KEPT_END_BYTES)..message.ceil_char_boundary(message.len() - KEPT_END_BYTES);
            message.replace_range(middle, "…");
        }
        Self { code, message, outcome: None, decided_by: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadRequest, message)
    }

    pub fn agent_blocked(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::AgentBlocked, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorCode::Internal, format!("{cause:#}"))
    }

    pub fn not_running() -> Self {
        Self::new(
            ErrorCode::NotRunning,
            "the session has ended; \"sayso resume\" continues an agent's, and \"sayso logs\" shows what it printed",
        )
    }

    pub fn inside_session(session: impl fmt::Display) -> Self {
        let message = format!(
            "this process runs inside session {session}, so it may only ask and read; \
             use a terminal outside sayso, or the page"
        );
        Self::new(ErrorCode::Forbidden, message)
    }

    pub fn unknown_caller(cause: impl fmt::Display) -> Self {
        Self::new(ErrorCode::Forbidden, format!("cannot tell whether the caller is inside a session: {cause}"))
    }

    pub fn already_settled(ask: &Ask) -> Self {
        let outcome = ask.outcome_in_words().unwrap_or("settled".into());
        let by = ask.decided_by.as_deref().unwrap_or("sayso");
        let message = format!("ask {} is already {outcome} (decided by {by}); this answer changed nothing", ask.id);
        Self { code: ErrorCode::AlreadySettled, message, outcome: ask.outcome, decided_by: ask.decided_by.clone() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Refusal {}
