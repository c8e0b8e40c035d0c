//! What only Codex's transcript says of a call: its full arguments, and the settings of its turn.
//!
//! Both are written before the call's hook starts, so the hook and the request can be read in the same light.

use std::path::Path;

use serde_json::Value;

use super::turn::Turn;
use crate::{
    CallEnd, CallName, Ending, parse_json,
    seam::describe::text,
    transcript::{growing_file, sources::joined, time},
};

/// How much of the file's end is searched, one try after another. A call is among the newest lines.
const CALL_WINDOWS: [u64; 2] = [32 << 10, 2 << 20];
/// A turn may have begun long ago.
const TURN_WINDOWS: [u64; 4] = [128 << 10, 1 << 20, 8 << 20, 64 << 20];

/// How the output starts of a call that a hook, a rule or the approval policy kept from running.
pub const STOPPED: [&str; 5] = [
    "Command blocked",
    "Tool call blocked",
    "patch rejected",
    "approval policy is",
    "exec_command failed: CreateProcess { message: \"Rejected(",
];

/// Gives the news in a line that holds the output of a call that was stopped. A refusal by a person is left out, since
/// the server tells of that.
pub fn call_end(line: &Value) -> Option<CallEnd> {
    let payload = &line["payload"];
    let output = joined(payload.get("output")?);
    let is_stopped = STOPPED.iter().any(|start| output.starts_with(start)) && !output.contains("rejected by user");
    let call = CallName::Id(text(&payload["call_id"]).filter(|_| is_stopped)?);
    Some(CallEnd { call, ending: Ending::Stopped, at: time(&line["timestamp"]) })
}

#[derive(Clone, Copy)]
pub struct Transcript<'a> {
    pub path: Option<&'a str>,
}

impl Transcript<'_> {
    /// Gives the arguments that the model gave a function.
    pub fn arguments(self, call: &Value) -> Option<Value> {
        let is_call = |line: &Value| line["payload"]["type"] == "function_call" && line["payload"]["call_id"] == *call;
        let line = self.last(&CALL_WINDOWS, [call.as_str()?, "\"function_call\""], is_call)?;
        parse_json(line["payload"]["arguments"].as_str()?.as_bytes()).ok()
    }

    pub fn turn(self, id: &Value) -> Option<Turn> {
        let of_turn = |kind: &str| {
            let is_kind = |line: &Value| line["type"] == kind || line["payload"]["type"] == kind;
            let is_it = |line: &Value| is_kind(line) && line["payload"]["turn_id"] == *id;
            self.last(&TURN_WINDOWS, [id.as_str()?, kind], is_it)?.get_mut("payload").map(Value::take)
        };
        Some(Turn { context: of_turn("turn_context")?, start: of_turn("task_started")? })
    }

    /// Finds the last line that passes the test. Only lines that have both words are parsed.
    fn last(self, windows: &[u64], words: [&str; 2], test: impl Fn(&Value) -> bool) -> Option<Value> {
        for &window in windows {
            let tail = growing_file::tail(Path::new(self.path?), window);
            let likely = tail.lines().rev().filter(|line| words.iter().all(|word| line.contains(word)));
            let found = likely.filter_map(|line| parse_json(line.as_bytes()).ok()).find(&test);
            if found.is_some() || (tail.len() as u64) < window {
                return found;
            }
        }
        None
    }
}
