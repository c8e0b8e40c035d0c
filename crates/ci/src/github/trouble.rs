//! Why a request gave no answer, and whether to ask again.

use std::{error::Error, fmt, time::Duration};

use reqwest::{StatusCode, header::HeaderMap};

use crate::excerpt;

/// A clock that runs ahead of GitHub's must not turn the wait for a reset into a flood.
const MIN_LIMIT_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Trouble {
    /// Asking again will not help.
    Refused { status: StatusCode, message: String },
    /// A rate limit, with the wait that GitHub named.
    Limited(Option<Duration>),
    /// It may pass.
    Outage(String),
}

impl Trouble {
    pub fn of_response(status: StatusCode, headers: &HeaderMap, body: &[u8], now_ms: i64) -> Self {
        let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
        let said = [&body["message"], &body["errors"][0]["message"], &body["errors"][0]["field"]];
        let message = excerpt::line(&said.iter().filter_map(|it| it.as_str()).collect::<Vec<_>>().join(": "));
        let wait = number(headers, "retry-after").map(Duration::from_secs).or_else(|| until_reset(headers, now_ms));
        let says_limit = ["rate limit", "abuse"].iter().any(|words| message.to_lowercase().contains(words));
        let spent = number(headers, "x-ratelimit-remaining") == Some(0);
        match status.as_u16() {
            429 | 403 | 500.. if wait.is_some() => Self::Limited(wait.max(Some(MIN_LIMIT_WAIT))),
            429 => Self::Limited(None),
            403 if says_limit || spent => Self::Limited(None),
            400..500 if status != StatusCode::REQUEST_TIMEOUT => Self::Refused { status, message },
            _ => Self::Outage(format!("GitHub answered {status}")),
        }
    }

    /// Only the root cause is told: the outer errors name the address, which for a log holds a signature.
    pub fn of_error(mut error: &dyn Error) -> Self {
        while let Some(source) = error.source() {
            error = source;
        }
        Self::Outage(excerpt::line(&error.to_string()))
    }

    pub fn is(&self, refusal: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == refusal)
    }
}

/// How long the spent quota stays spent.
pub fn until_reset(headers: &HeaderMap, now_ms: i64) -> Option<Duration> {
    let reset = number(headers, "x-ratelimit-reset").filter(|_| number(headers, "x-ratelimit-remaining") == Some(0))?;
    Some(Duration::from_secs(reset).saturating_sub(Duration::from_millis(now_ms.unsigned_abs())))
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { status, message } => write!(f, "GitHub answered {status}: {message}"),
            Self::Limited(_) => write!(f, "GitHub's rate limit is reached"),
            Self::Outage(cause) => write!(f, "GitHub cannot be read: {cause}"),
        }
    }
}
