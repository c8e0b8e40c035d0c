//! What the hooks have said. They keep it in a file, so every daemon comes to the same picture.

use std::path::PathBuf;

use serde_json::Value;

use crate::seam::describe::text;

/// So many calls and notices are kept, which is more than one reply of the model holds.
const KEPT: usize = 64;

#[derive(Default)]
pub struct Journal {
    /// The conversation's id, which is `None` while no hook has run.
    pub conversation: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<String>,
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
        self.transcript = text(&payload["transcript_path"]).map(PathBuf::from).or(self.transcript.take());
        self.cwd = text(&payload["cwd"]).or(self.cwd.take());
        self.start_count += u64::from(payload["hook_event_name"] == "SessionStart");
        match payload["hook_event_name"].as_str() {
            Some("SessionStart" | "BeforeAgent") => (self.notices, self.calls) = (Vec::new(), Vec::new()),
            Some("BeforeTool") => keep(&mut self.calls, payload),
            _ if announces_dialog(&payload) => {
                self.notice_count += 1;
                keep(&mut self.notices, (self.notice_count, payload["details"].take()));
            }
            _ => {}
        }
    }

    /// Says whether no other notice of this turn is like the one with this number.
    pub fn is_unique(&self, number: u64) -> bool {
        let Some((_, own)) = self.notices.iter().find(|(it, _)| *it == number) else { return false };
        self.notices.iter().all(|(other, notice)| *other == number || notice != own)
    }

    /// Says whether the model has asked for plan mode earlier in this turn, which the screen may not have shown.
    pub fn has_entered_plan_mode(&self) -> bool {
        let mut earlier = self.calls.iter().rev().skip(1).filter_map(|call| call["tool_name"].as_str());
        earlier.find(|tool| tool.ends_with("_plan_mode")) == Some("enter_plan_mode")
    }
}

pub fn announces_dialog(payload: &Value) -> bool {
    payload["hook_event_name"] == "Notification" && payload["notification_type"] == "ToolPermission"
}

fn keep<T>(kept: &mut Vec<T>, new: T) {
    kept.push(new);
    kept.drain(..kept.len().saturating_sub(KEPT));
}
