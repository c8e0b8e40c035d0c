//! Totalling what sessions have used since some moment.

use anyhow::Result;
use sayso_protocol::{SessionUsage, Usage, UsageReport};

use crate::store::Store;

/// Gives what each of this machine's sessions has used since then, removed ones too.
pub fn of_sessions(store: &Store, since: i64) -> Result<Vec<SessionUsage>> {
    let since_then = |now: SessionUsage| {
        Ok(SessionUsage { usage: difference(now.usage, store.usage_before(&now.id, since)?), ..now })
    };
    store.usage_marked_since(since)?.into_iter().map(since_then).collect()
}

pub fn report(since: i64, mut sessions: Vec<SessionUsage>, missing_hosts: Vec<String>) -> UsageReport {
    sessions.retain(|it| it.usage.steps > Some(0) || it.usage.output_tokens > Some(0) || it.usage.cost_usd > Some(0.0));
    let dollars = |it: &SessionUsage| it.usage.cost_usd.unwrap_or(0.0);
    sessions.sort_by(|a, b| dollars(b).total_cmp(&dollars(a)).then(b.usage.input_tokens.cmp(&a.usage.input_tokens)));
    let total = sessions.iter().map(|it| it.usage).fold(Usage::default(), sum);
    UsageReport { since, sessions, total, missing_hosts }
}

/// Adds up what is known. A figure is unknown only if both are.
pub fn sum(a: Usage, b: Usage) -> Usage {
    let add = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
    Usage {
        steps: add(a.steps, b.steps),
        input_tokens: add(a.input_tokens, b.input_tokens),
        cached_tokens: add(a.cached_tokens, b.cached_tokens),
        output_tokens: add(a.output_tokens, b.output_tokens),
        cost_usd: a.cost_usd.into_iter().chain(b.cost_usd).reduce(|a, b| a + b),
        cost_estimated: a.cost_estimated || b.cost_estimated,
    }
}

fn difference(now: Usage, before: Usage) -> Usage {
    let less = |now: Option<u64>, before: Option<u64>| now.map(|now| now.saturating_sub(before.unwrap_or(0)));
    Usage {
        steps: less(now.steps, before.steps),
        input_tokens: less(now.input_tokens, before.input_tokens),
        cached_tokens: less(now.cached_tokens, before.cached_tokens),
        output_tokens: less(now.output_tokens, before.output_tokens),
        // An agent's own figure can be lower than the estimate that it replaces.
        cost_usd: now.cost_usd.map(|now| (now - before.cost_usd.unwrap_or(0.0)).max(0.0)),
        cost_estimated: now.cost_estimated,
    }
}

#[cfg(test)]
mod tests {
    use sayso_protocol::{Session, SessionId};

    use super::*;

    const HOUR: i64 = 3_600_000;

    #[test]
    fn a_day_holds_only_what_was_used_in_it() {
        let store = Store::open(":memory:".as_ref()).unwrap();
        let marks = [
            ("overnight", 20, 10, Some(1.0)),
            ("overnight", 23, 12, None),
            ("overnight", 25, 15, Some(1.25)),
            ("overnight", 26, 20, Some(1.5)),
            ("yesterday", 22, 7, Some(9.0)),
            ("unpriced", 24, 3, None),
            ("resumed", 21, 4, Some(2.0)),
            ("resumed", 27, 4, Some(1.9)),
        ];
        for (name, hour, steps, cost_usd) in marks {
            let usage = Usage { steps: Some(steps), cost_usd, ..Usage::default() };
            let session = Session { id: SessionId(name.into()), name: name.into(), usage, ..Session::default() };
            store.mark_usage(&session, hour * HOUR).unwrap();
        }
        let day = report(24 * HOUR, of_sessions(&store, 24 * HOUR).unwrap(), Vec::new());
        let rows: Vec<_> =
            day.sessions.iter().map(|it| (it.name.as_str(), it.usage.steps, it.usage.cost_usd)).collect();
        assert_eq!(rows, [("overnight", Some(8), Some(0.5)), ("unpriced", Some(3), None)]);
        assert_eq!((day.total.steps, day.total.cost_usd), (Some(11), Some(0.5)));
    }
}
