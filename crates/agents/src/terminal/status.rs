//! OSC 7501, by which a program tells its terminal what it is doing.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use sayso_protocol::holder::Report;

use crate::Activity;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub activity: Activity,
    pub at_ms: u64,
    pub last_key_ms: Option<u64>,
}

impl Status {
    /// Reads a report. It gives `None` for one that is about a side task, or that names no state.
    pub fn parse(report: &Report) -> Option<Self> {
        let field = |name: &str| report.text.split(':').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let message = || {
            let decoded = BASE64_STANDARD_NO_PAD.decode(field("msg")?.trim_end_matches('=')).ok()?;
            Some(String::from_utf8_lossy(&decoded).into_owned())
        };
        let activity = match field("state").filter(|_| field("id").is_none())? {
            "working" => Activity::Working,
            "idle" | "done" | "error" => Activity::Idle,
            "blocked" => Activity::Blocked(message().unwrap_or_else(|| "a dialog is open".into())),
            _ => return None,
        };
        Some(Self { activity, at_ms: report.at_ms, last_key_ms: report.last_key_ms })
    }

    pub fn is_within(&self, age: std::time::Duration) -> bool {
        u128::from(sayso_system::clock::monotonic_ms().saturating_sub(self.at_ms)) < age.as_millis()
    }

    pub fn dialog(&self) -> Option<&str> {
        if let Activity::Blocked(message) = &self.activity { Some(message) } else { None }
    }
}
