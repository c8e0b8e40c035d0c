mod listing;

use std::process::ExitCode;

use anyhow::Result;
use listing::Listing;
use sayso_protocol::{Session, text::visible_line};

use crate::{
    api::Api,
    output::{Output, note, terminal_columns, why_undo_is_off},
};

pub fn run(is_unfolded: bool, out: Output) -> Result<ExitCode> {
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
    let listing = Listing { now: sayso_system::clock::unix_ms(), columns: terminal_columns(), is_unfolded };
    out.print(&sessions, |sessions| listing.describe(sessions))
}
