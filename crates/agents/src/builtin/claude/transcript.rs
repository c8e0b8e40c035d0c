//! Claude Code's own record of what it was told, and of who decided a tool call.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    CallEnd, CallName, Ending, Record, parse_json,
    seam::describe::{list, text},
    transcript::{
        growing_file,
        sources::{joined, name_ends_with, texts, within},
        time,
    },
};

/// A subagent's transcript may lie this many folders deep, as that of a workflow's does.
const SUBAGENT_DEPTH: usize = 6;
/// A call and its result are among the newest lines, and a transcript can be hundreds of megabytes.
const TAIL_BYTES: u64 = 4 << 20;

pub struct Transcript(pub String);

/// A subagent keeps a transcript of its own beside the main one.
pub fn path(hook_payload: &Value) -> Option<PathBuf> {
    let main = PathBuf::from(hook_payload["transcript_path"].as_str()?);
    let Some(agent) = hook_payload["agent_id"].as_str() else { return Some(main) };
    let name = format!("agent-{agent}.jsonl");
    let found = of_subagents(&main).into_iter().find(|file| file.ends_with(&name));
    found.or_else(|| Some(main.with_extension("").join("subagents").join(name)))
}

/// Gives the transcripts of a conversation's subagents.
pub fn of_subagents(main: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![main.with_extension("").join("subagents")]);
    for _ in 0..SUBAGENT_DEPTH {
        let held = folders.into_iter().flat_map(within).filter(|path| !name_ends_with(path, ".json"));
        let found: Vec<_>;
        (found, folders) = held.partition(|path| name_ends_with(path, ".jsonl"));
        files.extend(found);
    }
    files
}

/// How the line starts that Claude Code writes in the user's name after an interrupt.
pub const INTERRUPTED: &str = "[Request interrupted by user";

pub fn is_interrupt(line: &Value) -> bool {
    line["type"] == "user" && texts(&line["message"]["content"]).any(|text| text.starts_with(INTERRUPTED))
}

/// Gives the text of a line that holds a person's prompt.
pub fn prompt(line: &Value) -> Option<String> {
    let content = &line["message"]["content"];
    let is_made_up = line["isMeta"] == true || line["isCompactSummary"] == true || !line["rowSource"].is_null();
    let is_human = line["origin"]["kind"].as_str().is_none_or(|kind| kind == "human");
    (line["type"] == "user" && is_human && !is_made_up && result_id(line).is_none()).then(|| joined(content))
}

fn result_id(line: &Value) -> Option<String> {
    list(&line["message"]["content"]).iter().find_map(|block| text(&block["tool_use_id"]))
}

/// Gives the news in a line that holds the result of a call that never ran.
pub fn call_end(line: &Value) -> Option<CallEnd> {
    let ending = match decision(line) {
        Record::DecidedAtDesk { accepted: false } => Ending::RefusedAtDesk,
        Record::Swept { accepted: false } => Ending::Dropped,
        _ if line["permissionDecision"]["decision"] == "reject" => Ending::Stopped,
        _ => return None,
    };
    Some(CallEnd { call: CallName::Id(result_id(line)?), ending, at: time(&line["timestamp"]) })
}

/// Says how the request was settled for the call whose result is in this line.
fn decision(line: &Value) -> Record {
    let decision = &line["permissionDecision"];
    let accepted = decision["decision"] == "accept";
    match decision["source"].as_str() {
        Some("hook") => Record::DecidedByHook { accepted },
        // Its settings allow the call only now, since the answer to another request has granted it.
        Some("config") if accepted => Record::Swept { accepted },
        Some("config") => Record::Expired,
        Some(source) if source.starts_with("user") => Record::DecidedAtDesk { accepted },
        _ if line["toolDenialKind"] != "user-rejected" => Record::NotKept,
        _ if line["toolDenialByPerson"] == true => Record::DecidedAtDesk { accepted: false },
        // A no at the desk ends the turn, and with it the calls that wait behind that dialog.
        _ if line["toolDenialBeforeRun"] == true => Record::Swept { accepted: false },
        _ => Record::NotKept,
    }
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
        Some(decision(&entry))
    }

    /// Says whether the call has begun to run. Its result is written only when it ends.
    pub fn has_started(&self, call: &str) -> bool {
        self.entries_with(call).any(|entry| entry["type"] == "call-started" && entry["toolUseId"] == call)
    }
}
