use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{PlanLimit, Session, UsageReport};
use sayso_system::clock::{midnight_ms, unix_ms};

use crate::{
    api::Api,
    figures,
    output::{Output, counted, note, table},
};

#[derive(clap::Args)]
pub struct Usage {
    /// How far back to count, such as 90m, 12h or 7d [default: since midnight]
    #[arg(long, value_name = "DURATION", value_parser = super::ci::duration)]
    since: Option<humantime::Duration>,
}

impl Usage {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let back = |span: humantime::Duration| (unix_ms() - i64::try_from(span.as_millis()).unwrap_or(i64::MAX)).max(0);
        let since = self.since.map_or_else(midnight_ms, back);
        let report: UsageReport = api.get_with(&["usage"], &[("since", since.to_string())])?;
        report.missing_hosts.iter().for_each(|host| note(format!("{host} gave no figures, so it is not counted")));
        let sessions: Vec<Session> = if out.json { Vec::new() } else { api.get(&["sessions"])? };
        let period = self.since.map_or("today".into(), |span| format!("in the last {span}"));
        out.print(&report, |report| [totals(report, &sessions, &period), plans(&sessions)].concat().join("\n"))
    }
}

fn totals(report: &UsageReport, sessions: &[Session], period: &str) -> Vec<String> {
    if report.sessions.is_empty() {
        return vec![format!("No agent has used anything {period}.")];
    }
    let row = |name: &str, agent: &str, usage: &sayso_protocol::Usage, context: String| {
        let [input, cached, output] = [usage.input_tokens, usage.cached_tokens, usage.output_tokens]
            .map(|tokens| tokens.map_or("-".into(), figures::tokens));
        let steps = usage.steps.map_or("-".into(), |steps| steps.to_string());
        [
            name.into(),
            agent.into(),
            steps,
            input,
            cached,
            output,
            figures::dollars(usage).unwrap_or("-".into()),
            context,
        ]
    };
    let rows = report.sessions.iter().map(|it| {
        let running = sessions.iter().find(|session| session.id == it.id && !session.state.has_ended());
        let context = running.and_then(|session| session.context).map(figures::context).unwrap_or_default();
        row(&it.name, it.agent.as_deref().unwrap_or("-"), &it.usage, context)
    });
    let heading = ["SESSION", "AGENT", "STEPS", "INPUT", "CACHED", "OUTPUT", "COST", "CONTEXT"].map(String::from);
    let total = row(&format!("total {period}"), "", &report.total, String::new());
    let mut lines = vec![table([heading].into_iter().chain(rows).chain([total]))];
    let unpriced = report.sessions.iter().filter(|it| it.usage.cost_usd.is_none()).count();
    if unpriced > 0 {
        lines.push(format!(
            "The cost leaves out {} with no price; see [prices] in the config.",
            counted(unpriced, "session")
        ));
    }
    lines
}

/// Gives each agent's limits as they were last heard, apart from those that have reset since.
fn plans(sessions: &[Session]) -> Vec<String> {
    let mut told: Vec<_> = sessions.iter().filter(|it| !it.plan_limits.is_empty()).collect();
    told.sort_by_key(|it| (&it.host, &it.agent, std::cmp::Reverse(freshness(&it.plan_limits))));
    told.dedup_by_key(|it| (&it.host, &it.agent));
    let lines = |session: &Session| {
        let place = session.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        let limits = session.plan_limits.iter().filter_map(|limit| figures::plan_limit(limit, unix_ms()));
        limits.map(|limit| format!("{}{place}: {limit}", session.label)).collect::<Vec<_>>()
    };
    told.into_iter().flat_map(lines).collect()
}

/// Use only grows until a limit resets, so the later reset, and then the higher use, is the newer word.
fn freshness(limits: &[PlanLimit]) -> Vec<(Option<i64>, u64)> {
    limits.iter().map(|limit| (limit.resets_at.map(|at| at / 60_000), limit.used_percent as u64)).collect()
}
