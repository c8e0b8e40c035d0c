//! Finds in the transcript the calls that never ran, of which no hook tells.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{journal::Journal, tools};
use crate::{
    CallEnd, CallName, Ending, Phase,
    seam::describe::{list, text},
    transcript::time,
};

#[derive(Default)]
pub struct Endings {
    /// The ids of the calls that have been reported, because a message is written again each time it grows.
    reported: HashSet<String>,
}

impl Endings {
    /// Gives the calls of this message of the transcript that have newly ended without running.
    pub fn take(&mut self, message: &Value, journal: &Journal) -> Vec<CallEnd> {
        let end = |call: &Value| {
            let ending = ending(call).filter(|_| text(&call["id"]).is_some_and(|id| self.reported.insert(id)))?;
            // Only the hook's payload says which server an MCP tool belongs to.
            let is_its = |hooked: &&Value| hooked["tool_name"] == call["name"] && hooked["tool_input"] == call["args"];
            let unhooked = json!({"cwd": journal.cwd, "tool_name": call["name"], "tool_input": call["args"]});
            let doing = tools::call(journal.calls.iter().rfind(is_its).unwrap_or(&unhooked), Phase::Before)?;
            Some(CallEnd { call: CallName::Doing(doing.into()), ending, at: time(&call["timestamp"]) })
        };
        list(&message["toolCalls"]).iter().filter_map(end).collect()
    }
}

pub fn ending(call: &Value) -> Option<Ending> {
    let response = &call["result"][0]["functionResponse"]["response"];
    let error = response["error"].as_str().unwrap_or_default();
    match call["status"].as_str()? {
        "cancelled" if error.ends_with("User denied execution.") => Some(Ending::RefusedAtDesk),
        // These are the words for a call that was still queued. One that was cancelled later may have run in part.
        "cancelled" if error.ends_with("Reason: User cancelled operation") => Some(Ending::Dropped),
        "error" if error.starts_with("Tool execution denied by policy") => Some(Ending::Stopped),
        "error" if error.starts_with("Tool execution blocked") => Some(Ending::Stopped),
        "error" if error.contains("requires user confirmation, which is not supported") => Some(Ending::Stopped),
        _ => None,
    }
}

#[test]
fn a_call_that_never_ran_is_reported_once_with_the_reason() {
    for (status, error, expected) in [
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", Some(Ending::RefusedAtDesk)),
        ("cancelled", "[Operation Cancelled] Reason: User cancelled operation", Some(Ending::Dropped)),
        ("cancelled", "[Operation Cancelled] Reason: Operation cancelled by user", None),
        ("error", "Tool execution denied by policy. Not here", Some(Ending::Stopped)),
        ("error", "Tool execution blocked: a hook of the user's", Some(Ending::Stopped)),
        ("error", "File not found", None),
        ("success", "", None),
    ] {
        let result = json!([{"functionResponse": {"response": {"error": error}}}]);
        let call =
            json!({"id": "a", "name": tools::SHELL, "args": {"command": "ls"}, "status": status, "result": result});
        let (mut endings, message) = (Endings::default(), json!({"toolCalls": [call]}));
        let mut take = || endings.take(&message, &Journal::default()).pop().map(|end| end.ending);
        assert_eq!([take(), take()], [expected, None], "{error}");
    }
}
