use std::{
    process::ExitCode,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::Result;
use sayso_protocol::{
    GateState, Session, TimelineEntry,
    text::{shortened, visible_line},
};

use crate::{
    api::Api,
    output::{Output, note, table},
};

const MAX_WHAT_CHARS: usize = 100;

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
        let calls: Vec<TimelineEntry> = api.get_with(&["sessions", &session.id.0, "timeline"], &query)?;
        if let Some(why) = session.gate.as_ref().filter(|it| it.state != GateState::Off).and_then(|it| it.why.as_ref())
        {
            note(visible_line(&format!("some calls may be missing: {why}")));
        }
        out.print(&calls, |calls| {
            if calls.is_empty() {
                return "No tool calls yet.".into();
            }
            let heading = ["ID", "WHEN", "STATE", "BY", "CLASS", "WHAT"].map(String::from);
            table([heading].into_iter().chain(calls.iter().map(|call| row(call, &session))))
        })
    }
}

fn row(call: &TimelineEntry, session: &Session) -> [String; 6] {
    let mut what = shortened(&call.subject(), MAX_WHAT_CHARS);
    match &call.folder {
        Some(folder) if *folder == session.cwd => {}
        Some(folder) => what.push_str(&format!(" (in {folder})")),
        None => what.push_str(" (folder unknown)"),
    }
    if call.unsandboxed {
        what.push_str(" (outside the sandbox)");
    }
    let at = UNIX_EPOCH + Duration::from_millis(call.at.try_into().unwrap_or(0));
    [
        call.id.to_string(),
        humantime::format_rfc3339_seconds(at).to_string(),
        call.state.to_string(),
        call.decided_by.clone().unwrap_or("-".into()),
        call.class.to_string(),
        what,
    ]
}
