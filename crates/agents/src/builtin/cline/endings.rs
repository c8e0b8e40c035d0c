//! Finds the calls that ended without running, of which no hook tells.

use std::collections::HashMap;

use serde_json::Value;

use super::hooks::{BLOCKED, DENIED};
use crate::{CallEnd, CallName, Ending, seam::describe::text};

#[derive(Default)]
pub struct Endings {
    /// By its id, each call that is on its way, and whether it has had a request. The ask tells what came of that.
    begun: HashMap<String, bool>,
    /// In a one-shot run no request has an ask, since Cline refuses it at once.
    pub is_one_shot: bool,
    pub found: Vec<CallEnd>,
}

impl Endings {
    pub fn take(&mut self, event: &Value) {
        let payload = &event["payload"];
        let end = |id, ending| CallEnd { call: CallName::Id(id), ending, at: event["timestamp"].as_i64() };
        match (event["event"].as_str(), text(&payload["toolCallId"])) {
            (Some("capability.requested"), _) if payload["capabilityName"] == "hook.beforeTool" => {
                let id = text(&payload["payload"]["context"]["toolCall"]["toolCallId"]);
                self.begun.extend(id.map(|id| (id, false)));
            }
            (Some("approval.requested"), Some(id)) => drop(self.begun.insert(id, !self.is_one_shot)),
            (Some("tool.finished"), Some(id)) => {
                let error = payload["output"]["error"].as_str().or(payload["error"].as_str()).unwrap_or_default();
                let had_request = self.begun.remove(&id) == Some(true);
                if BLOCKED.iter().any(|words| error.contains(words)) || error.contains(DENIED) && !had_request {
                    self.found.push(end(id, Ending::Stopped));
                }
            }
            (Some("agent.done"), _) if payload["agent"]["parentAgentId"].is_null() => {
                self.found.extend(self.begun.drain().map(|(id, _)| end(id, Ending::Dropped)));
            }
            _ => {}
        }
    }
}

#[test]
fn a_call_that_cline_stopped_or_dropped_gets_its_end() {
    use serde_json::json;
    let mut endings = Endings::default();
    let mut take = |name: &str, payload| endings.take(&json!({"event": name, "payload": payload}));
    for id in ["ran", "planned", "denied", "dropped"] {
        let context = json!({"toolCall": {"toolCallId": id}});
        take("capability.requested", json!({"capabilityName": "hook.beforeTool", "payload": {"context": context}}));
    }
    take("approval.requested", json!({"toolCallId": "denied"}));
    for (id, error) in [("ran", "Disk full"), ("planned", BLOCKED[0]), ("denied", DENIED)] {
        take("tool.finished", json!({"toolCallId": id, "output": {"error": error}}));
    }
    take("agent.done", json!({"reason": "aborted"}));
    let found: Vec<_> = endings.found.into_iter().map(|end| (end.call, end.ending)).collect();
    let id = |id: &str| CallName::Id(id.into());
    assert_eq!(found, [(id("planned"), Ending::Stopped), (id("dropped"), Ending::Dropped)]);
}
