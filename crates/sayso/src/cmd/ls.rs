use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Session, text::visible_line};

use crate::{
    api::Api,
    output::{Output, age, note, table, why_undo_is_off},
};

const MAX_LABEL_CHARS: usize = 32;

pub fn run(out: Output) -> Result<ExitCode> {
    let api = Api::connect()?;
    super::hosts::note_absent(&api);
    let sessions: Vec<Session> = api.get(&["sessions"])?;
    for (session, fault) in sessions.iter().filter_map(|session| Some((session, session.gate_fault()?))) {
        note(visible_line(&format!("the gate of {} is broken: {fault}", session.full_name())));
    }
    for session in sessions.iter().filter(|session| !out.json && !session.state.has_ended()) {
        if let Some(why) = why_undo_is_off(session) {
            note(visible_line(&format!("undo is off for {}: {why}", session.full_name())));
        }
    }
    out.print(&sessions, |sessions| {
        if sessions.is_empty() {
            return "No sessions. Start one with \"sayso run claude\".".into();
        }
        let heading = ["ID", "NAME", "STATE", "GATE", "AGE", "RUNS", "FOLDER"].map(String::from);
        table([heading].into_iter().chain(sessions.iter().map(row)))
    })
}

fn row(session: &Session) -> [String; 7] {
    let state = match session.queued.len() {
        0 => session.state_in_words(),
        queued => format!("{}, {queued} queued", session.state_in_words()),
    };
    let state = if session.stale { format!("{state} (stale)") } else { state };
    let gate =
        session.gate.as_ref().filter(|_| !session.state.has_ended()).map_or("-".into(), |it| it.state.to_string());
    let label = sayso_protocol::text::shortened(&session.label, MAX_LABEL_CHARS);
    [session.id.to_string(), session.full_name(), state, gate, age(session.started_at), label, session.cwd.clone()]
}
