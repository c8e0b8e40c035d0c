pub mod listing;

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{GateState, Session, TimelineItem, text::visible_line};

use crate::{
    api::Api,
    output::{Output, note, why_undo_is_off},
};

#[derive(clap::Args)]
pub struct Timeline {
    /// The session's id or name
    #[arg(value_parser = super::reference)]
    id: String,
    /// Only this many of the newest calls
    #[arg(long, short = 'n')]
    limit: Option<u32>,
}

impl Timeline {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let session: Session = api.get(&["sessions", &self.id])?;
        let query: Vec<_> = self.limit.iter().map(|limit| ("limit", limit.to_string())).collect();
        let items: Vec<TimelineItem> = api.get_with(&["sessions", &session.id.0, "timeline"], &query)?;
        if let Some(why) = session.gate.as_ref().filter(|it| it.state != GateState::Off).and_then(|it| it.why.as_ref())
        {
            note(visible_line(&format!("some calls may be missing: {why}")));
        }
        if let Some(why) = why_undo_is_off(&session) {
            note(visible_line(&format!("undo is off: {why}")));
        }
        out.print(&items, |items| listing::describe(items, &session.cwd))
    }
}
