//! The conversation in `session-state/ID/events.jsonl`, which a rewind replaces with a shorter file.

use std::path::{Path, PathBuf};

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{
    events::is_denial,
    messages::GUARD,
    settings,
    tools::{self, QUESTION, SHELL},
};
use crate::transcript::{Entries, Reader, Transcripts, growing_file::JsonLines, is_saysos_refusal, time, tool};

pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| settings::home(run).join("session-state"), open };

pub fn file(transcripts: &Path, id: &str) -> PathBuf {
    transcripts.join(id).join("events.jsonl")
}

fn open(transcripts: &Path, id: &str) -> Option<Reader> {
    let mut lines = JsonLines::new(Some(file(transcripts, id)).filter(|file| file.is_file())?);
    let mut asking = Vec::new();
    Some(Box::new(move |entries| {
        if lines.restart_if_replaced() {
            entries.clear();
        }
        lines
            .read_new()
            .filter(|event| event["agentId"].is_null())
            .for_each(|event| take(&event, &mut asking, entries));
    }))
}

/// `asking` has the ids of the calls whose requests are open.
fn take(event: &Value, asking: &mut Vec<String>, entries: &mut Entries) {
    let (data, key, at) = (&event["data"], event["id"].as_str(), time(&event["timestamp"]));
    let [content, call] = ["content", "toolCallId"].map(|name| data[name].as_str().unwrap_or_default());
    match event["type"].as_str().unwrap_or_default() {
        "user.message" if data["source"].is_null() => {
            entries.say(key, ChatRole::User, content.trim_start_matches(GUARD), at)
        }
        "assistant.message" => entries.say(key, ChatRole::Agent, content, at),
        "tool.execution_start" => {
            let (name, arguments) = (data["toolName"].as_str().unwrap_or_default(), &data["arguments"]);
            let question = tools::question(arguments).filter(|_| name == QUESTION).map(Value::from);
            let arguments = question.as_ref().unwrap_or(arguments);
            entries.call(call, tool(name, arguments["command"].as_str().filter(|_| name == SHELL), arguments), at);
        }
        "permission.requested" => asking.extend(data["permissionRequest"]["toolCallId"].as_str().map(Into::into)),
        "permission.completed" => {
            asking.retain(|open| open != call);
            if is_denial(&data["result"]) {
                entries.deny(call);
            }
        }
        "session.resume" => asking.clear(),
        "tool.execution_complete" => {
            let error = data["error"]["message"].as_str();
            if error.and_then(|it| it.strip_prefix("Denied by preToolUse hook: ")).is_some_and(is_saysos_refusal) {
                entries.deny(call);
            }
            // The content has a hook's additions, and the detailed content is then the result without them.
            let result = error.or(data["result"]["detailedContent"].as_str()).or(data["result"]["content"].as_str());
            let has_exited_badly = data["shellExecution"]["exitCode"].as_i64().is_some_and(|code| code != 0);
            entries.finish(call, result.unwrap_or_default(), data["success"] == false || has_exited_badly);
        }
        "abort" => {
            // Esc at a dialog records this and the end of the request in either order.
            asking.drain(..).for_each(|call| entries.deny(&call));
            if !entries.ends_in_denial() {
                entries.interrupt(key);
            }
        }
        _ => {}
    }
}
