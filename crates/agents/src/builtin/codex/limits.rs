//! How near Codex is to the end of its context and of the user's plan, from the counts in its transcript.

use sayso_protocol::{ContextUse, PlanLimit};
use serde_json::Value;

use crate::transcript::steps::tokens;

const MINUTES_IN: [(u64, &str); 3] = [(24 * 60, "d"), (60, "h"), (1, "m")];

pub fn context(line: &Value) -> Option<ContextUse> {
    let info = &count(line)?["info"];
    Some(ContextUse {
        tokens: tokens(info, &["/last_token_usage/total_tokens"])?,
        window: info["model_context_window"].as_u64(),
    })
}

/// Gives `None` for a line that tells of no limit, as each does under an API key.
pub fn of_plan(line: &Value) -> Option<Vec<PlanLimit>> {
    let limits = &count(line)?["rate_limits"];
    let read: Vec<_> = ["primary", "secondary"].into_iter().filter_map(|name| limit(&limits[name])).collect();
    (!read.is_empty()).then_some(read)
}

fn count(line: &Value) -> Option<&Value> {
    Some(&line["payload"]).filter(|payload| payload["type"] == "token_count")
}

fn limit(window: &Value) -> Option<PlanLimit> {
    let minutes = window["window_minutes"].as_u64()?;
    let (length, unit) = MINUTES_IN.into_iter().find(|(length, _)| minutes % length == 0)?;
    Some(PlanLimit {
        period: format!("{}{unit}", minutes / length),
        used_percent: window["used_percent"].as_f64()?,
        resets_at: window["resets_at"].as_u64().and_then(|at| u32::try_from(at).ok()).map(|at| i64::from(at) * 1000),
    })
}

#[test]
fn a_limit_is_named_by_its_largest_whole_unit() {
    let period =
        |minutes: u64| limit(&serde_json::json!({"window_minutes": minutes, "used_percent": 1})).unwrap().period;
    assert_eq!([300, 10_080, 90].map(period), ["5h", "7d", "90m"]);
}
