use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{self as protocol, ChatEntry, ChatRole, text::visible_line};

use super::Target;
use crate::{
    api::Api,
    output::{Output, note},
};

#[derive(clap::Args)]
pub struct Chat {
    #[command(flatten)]
    session: Target,
    /// Print only this many of the newest entries
    #[arg(long, short = 'n', default_value_t = usize::MAX, hide_default_value = true)]
    limit: usize,
}

impl Chat {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let page = |before: usize, limit: usize| -> Result<protocol::Chat> {
            let query = [("before", before.to_string()), ("limit", limit.to_string())];
            api.get_with(&["sessions", &self.session.id, "chat"], &query)
        };
        let mut chat = page(usize::MAX, self.limit)?;
        while let Some(oldest) = chat.entries.first().filter(|it| it.index > 0 && chat.entries.len() < self.limit) {
            let older = page(oldest.index, self.limit - chat.entries.len())?;
            if older.conversation != chat.conversation || older.entries.is_empty() {
                break;
            }
            chat.entries.splice(..0, older.entries);
        }
        if chat.total == 0 && !out.json {
            note("the session has no conversation that sayso can read; \"sayso logs\" shows what it printed");
        }
        out.print(&chat, |chat| chat.entries.iter().map(describe).collect::<Vec<_>>().join("\n\n"))
    }
}

/// Only a heading starts at the margin, so no text can pose as one.
fn describe(entry: &ChatEntry) -> String {
    let block = |mark: &str, text: &str| text.lines().map(|line| format!("\n  {mark}{line}")).collect::<String>();
    let said = match (&entry.tool, entry.role) {
        (Some(tool), _) => {
            let parts = [("$ ", &tool.command), ("", &tool.details), ("| ", &tool.result)];
            let body = parts.map(|(mark, text)| block(mark, text.as_deref().unwrap_or_default())).concat();
            let ending = match (tool.denied, tool.failed) {
                (true, _) => " (denied)",
                (false, true) => " (failed)",
                (false, false) => "",
            };
            format!("tool {}{ending}:{body}", visible_line(&tool.name))
        }
        (None, ChatRole::User) => format!("user:{}", block("", &entry.text)),
        (None, _) => format!("agent:{}", block("", &entry.text)),
    };
    if entry.interrupted { said + "\n\n(interrupted)" } else { said }
}
