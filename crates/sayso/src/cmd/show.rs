use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Ask, GateStatus, MessageState, QueuedMessage, Session, SessionState, text::shortened};

use crate::{
    api::Api,
    output::{Output, age, card_body, table, why_undo_is_off},
};

const MAX_QUEUED_CHARS: usize = 80;

pub fn run(id: &str, out: Output) -> Result<ExitCode> {
    let api = Api::connect()?;
    let session: Session = api.get(&["sessions", id])?;
    // A process inside a session may be shown a session and not the asks.
    let is_asking = !out.json && session.state == SessionState::Asking;
    let mut asks: Vec<Ask> = if is_asking { api.get(&["asks"]).unwrap_or_default() } else { Vec::new() };
    asks.retain(|ask| ask.session.as_ref() == Some(&session.id));
    out.print(&session, |session| describe(session) + &asks.iter().map(describe_ask).collect::<String>())
}

fn describe_ask(ask: &Ask) -> String {
    format!("\n\nask {}\n  {}", ask.id, card_body(ask).join("\n  "))
}

fn describe(session: &Session) -> String {
    let estimate = if session.usage.cost_estimated { " (estimated)" } else { "" };
    let has_stopped = session.stopped && session.state.has_ended();
    let fields = [
        ("id", Some(session.id.to_string())),
        ("name", Some(session.name.clone())),
        ("host", session.host.clone()),
        ("runs", Some(session.label.clone())),
        ("folder", Some(session.cwd.clone())),
        ("branch", session.worktree.as_ref().map(|it| format!("{} of {}", it.branch, it.repository))),
        ("state", Some(if has_stopped { session.state_in_words() } else { session.state.to_string() })),
        ("gate", session.gate.as_ref().map(describe_gate)),
        (
            "undo",
            session.undo.as_ref().map(|_| why_undo_is_off(session).map_or("on".into(), |why| format!("off: {why}"))),
        ),
        ("note", session.note.clone()),
        ("warning", session.warning.clone()),
        ("exit code", session.exit_code.filter(|_| !has_stopped).map(|code| code.to_string())),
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
    let queued = session.queued.iter().map(|message| ("queued", Some(describe_queued(message))));
    table(fields.into_iter().chain(queued).filter_map(|(name, value)| Some([name.into(), value?])))
}

fn describe_queued(QueuedMessage { id, text, state, reason, .. }: &QueuedMessage) -> String {
    let state = match state {
        MessageState::Waiting => "waiting",
        MessageState::Sending => "being sent",
        MessageState::Refused => "refused",
        MessageState::Unconfirmed => "may not have arrived",
    };
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{id}  {}  ({state}{reason})", shortened(text, MAX_QUEUED_CHARS))
}

fn describe_gate(GateStatus { state, why }: &GateStatus) -> String {
    why.as_ref().map_or(state.to_string(), |why| format!("{state}: {why}"))
}
