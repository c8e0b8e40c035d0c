//! Claude Code's own record of who decided a tool call.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    Record, parse_json,
    seam::describe::{list, text},
    transcript::growing_file,
};

/// A call and its result are among the newest lines, and a transcript can be hundreds of megabytes.
const TAIL_BYTES: u64 = 4 << 20;

pub struct Transcript(pub String);

/// A subagent keeps a transcript of its own beside the main one.
pub fn path(hook_payload: &Value) -> Option<PathBuf> {
    let main = PathBuf::from(hook_payload["transcript_path"].as_str()?);
    Some(match hook_payload["agent_id"].as_str() {
        Some(agent) => main.with_extension("").join(format!("subagents/agent-{agent}.jsonl")),
        None => main,
    })
}

impl Transcript {
    pub fn read_tail(path: Option<&Path>) -> Self {
        Self(path.map(|path| growing_file::tail(path, TAIL_BYTES)).unwrap_or_default())
    }

    fn entries_with<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = Value> + 'a {
        self.0.lines().filter(move |line| line.contains(needle)).filter_map(|line| parse_json(line.as_bytes()).ok())
    }

    /// The oldest call like this one that has no result, for a request whose `PreToolUse` no daemon heard.
    pub fn unanswered_call(&self, request: &Value) -> Option<String> {
        let same = |block: &&Value| block["name"] == request["tool_name"] && block["input"] == request["tool_input"];
        self.entries_with("\"tool_use\"")
            .filter_map(|entry| text(&list(&entry["message"]["content"]).iter().find(same)?["id"]))
            .find(|call| self.record(call).is_none())
    }

    pub fn record(&self, call: &str) -> Option<Record> {
        let entry = self.entries_with(call).find(|entry| {
            entry["type"] == "user"
                && list(&entry["message"]["content"]).iter().any(|block| block["tool_use_id"] == call)
        })?;
        let decision = &entry["permissionDecision"];
        if decision.is_null() && entry["toolDenialKind"] != "user-rejected" {
            return Some(Record::NotKept);
        }
        let accepted = decision["decision"] == "accept";
        Some(if decision["source"] == "hook" {
            Record::DecidedByHook { accepted }
        } else {
            Record::DecidedAtDesk { accepted }
        })
    }
}
