use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{GateStatus, Session};

use crate::{
    api::Api,
    output::{Output, age, table},
};

pub fn run(id: &str, out: Output) -> Result<ExitCode> {
    out.print(&Api::connect()?.get(&["sessions", id])?, describe)
}

fn describe(session: &Session) -> String {
    let estimate = if session.usage.cost_estimated { " (estimated)" } else { "" };
    let fields = [
        ("id", Some(session.id.to_string())),
        ("name", Some(session.name.clone())),
        ("host", session.host.clone()),
        ("runs", Some(session.label.clone())),
        ("folder", Some(session.cwd.clone())),
        ("branch", session.worktree.as_ref().map(|it| format!("{} of {}", it.branch, it.repository))),
        ("state", Some(session.state.to_string())),
        ("gate", session.gate.as_ref().map(describe_gate)),
        ("note", session.note.clone()),
        ("warning", session.warning.clone()),
        ("exit code", session.exit_code.map(|code| code.to_string())),
        ("started", Some(format!("{} ago", age(session.started_at)))),
        ("model", session.model.clone()),
        ("conversation", session.upstream_id.clone()),
        ("steps", session.usage.steps.map(|steps| steps.to_string())),
        ("cost", session.usage.cost_usd.map(|cost| format!("${cost:.4}{estimate}"))),
        ("step ceiling", session.options.max_steps.map(|max| max.to_string())),
        ("cost ceiling", session.options.max_usd.map(|max| format!("${max}"))),
        ("ci", session.ci.as_ref().map(|ci| ci.verdict.map_or("running".into(), |verdict| verdict.to_string()))),
        ("pid", session.pid.map(|pid| pid.to_string())),
        ("holder pid", session.holder_pid.map(|pid| pid.to_string())),
    ];
    table(fields.into_iter().filter_map(|(name, value)| Some([name.into(), value?])))
}

fn describe_gate(GateStatus { state, why }: &GateStatus) -> String {
    why.as_ref().map_or(state.to_string(), |why| format!("{state}: {why}"))
}
