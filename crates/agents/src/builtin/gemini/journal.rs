//! What the hooks have said. They keep it in a file, so every daemon comes to the same picture.

use serde_json::Value;

use crate::seam::describe::text;

/// More than one reply of the model holds.
const KEPT: usize = 64;

#[derive(Default)]
pub struct Journal {
    /// `None` while no hook has run.
    pub conversation: Option<String>,
    /// The details of this turn's dialogs, each with its number in the session. No hook says when one is over.
    pub notices: Vec<(u64, Value)>,
    /// This turn's `BeforeTool` payloads, which alone have the arguments.
    pub calls: Vec<Value>,
    pub notice_count: u64,
    pub start_count: u64,
}

impl Journal {
    pub fn take(&mut self, mut payload: Value) {
        self.conversation = text(&payload["session_id"]).or(self.conversation.take());
        self.start_count += u64::from(payload["hook_event_name"] == "SessionStart");
        match payload["hook_event_name"].as_str() {
            Some("SessionStart" | "BeforeAgent") => (self.notices, self.calls) = (Vec::new(), Vec::new()),
            Some("BeforeTool") => keep(&mut self.calls, payload),
            Some("Notification") if payload["notification_type"] == "ToolPermission" => {
                self.notice_count += 1;
                keep(&mut self.notices, (self.notice_count, payload["details"].take()));
            }
            _ => {}
        }
    }
}

fn keep<T>(kept: &mut Vec<T>, new: T) {
    kept.push(new);
    kept.drain(..kept.len().saturating_sub(KEPT));
}
