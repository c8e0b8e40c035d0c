//! The calls that `PreToolUse` has announced. It alone carries their id, which a `PermissionRequest` lacks.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::transcript::Transcript;
use crate::seam::describe::text;

/// How long after `PreToolUse` a call's dialog may still be on its way.
const DIALOG_DUE: Duration = Duration::from_millis(1500);
const KEPT_CALLS: usize = 64;

/// Oldest first. One that a hook refused stays, since no hook tells of its end.
#[derive(Default)]
pub struct Calls(Vec<Call>);

struct Call {
    id: String,
    payload: Value,
    at: Instant,
}

impl Calls {
    pub fn begin(&mut self, payload: Value) {
        self.0.drain(..self.0.len().saturating_sub(KEPT_CALLS));
        self.0.extend(text(&payload["tool_use_id"]).map(|id| Call { id, payload, at: Instant::now() }));
    }

    pub fn end(&mut self, payload: &Value) {
        self.0.retain(|call| payload["tool_use_id"] != call.id);
    }

    pub fn may_open_a_dialog(&self) -> bool {
        self.0.iter().any(|call| call.at.elapsed() < DIALOG_DUE)
    }

    /// The id of the call that this request is about, unless that is in doubt.
    pub fn take_id(&mut self, request: &Value, transcript: impl FnOnce() -> Transcript) -> Option<String> {
        let same_tool = |call: &&Call| ["agent_id", "tool_name"].iter().all(|it| call.payload[it] == request[it]);
        let same_input = |call: &&Call| call.payload["tool_input"] == request["tool_input"];
        let alike = self.0.iter().filter(same_tool);
        let id = only(alike.clone().filter(same_input)).or_else(|| {
            let transcript = transcript();
            let open: Vec<_> = alike.filter(|call| transcript.record(&call.id).is_none()).collect();
            let oldest = open.iter().copied().find(same_input).map(|call| call.id.clone());
            // A hook of the user's may have rewritten the input.
            oldest.or_else(|| transcript.unanswered_call(request)).or_else(|| only(open.into_iter()))
        })?;
        self.0.retain(|call| call.id != id);
        Some(id)
    }
}

fn only<'a>(mut calls: impl Iterator<Item = &'a Call>) -> Option<String> {
    calls.next().filter(|_| calls.next().is_none()).map(|call| call.id.clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The ids that these requests get, when the call `refused` has a result.
    fn ids<const N: usize>(announced: &[(&str, &str)], requests: [&str; N]) -> [String; N] {
        let payload = |id, command| json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}});
        let result = json!({"type": "user", "message": {"content": [{"tool_use_id": "refused"}]}});
        let mut calls = Calls::default();
        announced.iter().for_each(|&(id, command)| calls.begin(payload(id, command)));
        requests.map(|it| calls.take_id(&payload("", it), || Transcript(result.to_string())).unwrap_or_default())
    }

    #[test]
    fn calls_that_look_alike_are_asked_about_in_their_order() {
        assert_eq!(ids(&[("refused", "ls"), ("a", "ls"), ("b", "ls")], ["ls", "ls"]), ["a", "b"]);
    }

    #[test]
    fn a_rewritten_call_is_known_only_if_no_other_is_open() {
        assert_eq!(ids(&[("refused", "rm"), ("a", "ls")], ["ls -l"]), ["a"]);
        assert_eq!(ids(&[("a", "ls"), ("b", "pwd")], ["ls -l"]), [""]);
    }
}
