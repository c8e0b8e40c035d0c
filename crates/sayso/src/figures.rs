//! Tokens, dollars and limits in words.

use sayso_protocol::{ContextUse, PlanLimit, Usage};

pub fn tokens(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..999_500 => format!("{:.0}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// Marks an estimate with a tilde.
pub fn dollars(usage: &Usage) -> Option<String> {
    usage.cost_usd.map(|cost| format!("{}${cost:.2}", if usage.cost_estimated { "~" } else { "" }))
}

/// Gives the dollars, or the tokens where no price is known.
pub fn cost(usage: &Usage) -> Option<String> {
    let count = usage.input_tokens.into_iter().chain(usage.output_tokens).reduce(u64::saturating_add);
    dollars(usage).or_else(|| count.map(|count| format!("{} tok", tokens(count))))
}

pub fn context(context: ContextUse) -> String {
    match context.percent().zip(context.window) {
        Some((percent, window)) => format!("{percent}% of {}", tokens(window)),
        None => format!("{} tokens", tokens(context.tokens)),
    }
}

/// Gives `None` for a limit that has reset since it was heard of.
pub fn plan_limit(limit: &PlanLimit, now: i64) -> Option<String> {
    let used = format!("{:.0}% of the {} limit", limit.used_percent, limit.period);
    let Some(resets_at) = limit.resets_at else { return Some(used) };
    let minutes = u64::try_from(resets_at - now).ok()?.div_ceil(60_000);
    Some(match minutes {
        ..60 => format!("{used}, resets in {minutes}m"),
        60..2880 => format!("{used}, resets in {}h {}m", minutes / 60, minutes % 60),
        _ => format!("{used}, resets in {}d {}h", minutes / 1440, minutes % 1440 / 60),
    })
}

#[test]
fn figures_are_short_and_a_limit_that_has_reset_is_not_told() {
    assert_eq!([9_999, 10_000, 999_499, 999_500].map(tokens), ["9999", "10k", "999k", "1.0M"]);
    let usage = Usage { input_tokens: Some(80_000), output_tokens: Some(4_000), ..Usage::default() };
    assert_eq!(cost(&usage).as_deref(), Some("84k tok"));
    assert_eq!(cost(&Usage { cost_usd: Some(0.5), ..usage }).as_deref(), Some("$0.50"));
    let limit = PlanLimit { period: "5h".into(), used_percent: 41.6, resets_at: Some(3_900_000) };
    assert_eq!(plan_limit(&limit, 1).as_deref(), Some("42% of the 5h limit, resets in 1h 5m"));
    assert_eq!(plan_limit(&limit, 3_900_001), None);
}
