//! What the hub's events add up to. It replays them all to a new client, so catching up is the same as keeping up.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{endings::Endings, plugins, queue::Queue};
use crate::{
    Record, parse_json,
    seam::describe::text,
    transcript::steps::{Spending, Step, tokens},
};

/// Begins the reason of each answer from sayso. The hub repeats the reason, which tells who won.
pub const MARK: &str = "Through sayso,";
/// Begins the id under which each daemon talks to the hub.
pub const CLIENT_PREFIX: &str = "sayso-";
const QUESTION: &str = "tool_executor.askQuestion";

#[derive(Clone)]
pub struct Pending {
    pub key: String,
    pub asked: Asked,
}

#[derive(Clone)]
pub enum Asked {
    Call { id: Option<String>, tool: String, input: Value },
    Question { text: String, choices: Value, client: String },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Unknown,
    Act,
    Plan,
}

#[derive(Default)]
pub struct Events {
    /// Earlier events are from before a resume, and count only as usage.
    hub_started_ms: u64,
    pub conversation: Option<String>,
    /// The interface has let go of that conversation, as it does for `/clear` and as it quits.
    pub is_detached: bool,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub cwd: Option<String>,
    pub workspace: Option<String>,
    pub mode: Mode,
    /// When the latest turn, or the latest step of the model in it, began.
    pub step_began_ms: u64,
    /// The number of the latest event, and of the one with which the interface last submitted a message.
    pub sequence: u64,
    pub submitted_sequence: u64,
    pub running: bool,
    pub queue: Queue,
    pub endings: Endings,
    /// sayso's plugin was wanted, and has failed.
    pub lacks_plugin: bool,
    /// The latest step of the model is not yet in the usage.
    pub awaits_usage: bool,
    pub usage: Spending,
    /// Oldest first, which is the order of their dialogs.
    pub pending: Vec<Pending>,
    /// The open requests that cannot be shown.
    pub unreadable: HashSet<String>,
    pub closed: HashMap<String, Record>,
}

impl Events {
    pub fn since(hub_started_ms: u64) -> Self {
        Self { hub_started_ms, ..Self::default() }
    }

    pub fn take(&mut self, event: &Value) {
        let payload = &event["payload"];
        let name = event["event"].as_str().unwrap_or_default();
        let at = event["timestamp"].as_u64();
        let is_ours = payload["clientId"].as_str().is_some_and(|client| client.starts_with(CLIENT_PREFIX));
        self.sequence = event["sequence"].as_u64().unwrap_or(self.sequence);
        self.endings.take(event);
        self.take_for_the_whole_session(name, payload, at, is_ours);
        if at.is_some_and(|at| at < self.hub_started_ms) {
            return self.queue.abandon();
        }
        let is_current = text(&event["sessionId"]) == self.conversation;
        match name {
            "session.created" | "session.attached" | "run.started" => {
                (self.conversation, self.is_detached) = (text(&event["sessionId"]).or(self.conversation.take()), false);
                self.describe(&payload["session"]);
                if name == "session.created" {
                    self.take_settings(&payload["session"]["metadata"]);
                }
            }
            "session.updated" if is_current => self.describe(&payload["session"]),
            "session.detached" if is_current => {
                (self.is_detached, self.running) = (true, false);
                self.queue.abandon();
            }
            "plugin.status_changed" if payload["plugin"]["pluginPath"].as_str().is_some_and(plugins::is_ours) => {
                self.lacks_plugin = matches!(payload["plugin"]["state"].as_str(), Some("failed" | "disabled"));
            }
            "approval.requested" => {
                let input = payload["inputJson"].as_str().and_then(|input| parse_json(input.as_bytes()).ok());
                let id = text(&payload["toolCallId"]);
                let call = text(&payload["toolName"]).zip(input).map(|(tool, input)| Asked::Call { id, tool, input });
                self.open(&payload["approvalId"], call);
            }
            "capability.requested" if payload["capabilityName"] == QUESTION => {
                let args = &payload["payload"]["args"];
                let question = |(text, client)| Asked::Question { text, choices: args[1].clone(), client };
                self.open(&payload["requestId"], text(&args[0]).zip(text(&payload["targetClientId"])).map(question));
            }
            "approval.resolved" => self.close(&payload["approvalId"], payload, &payload["reason"]),
            "capability.resolved" if payload["capabilityName"] == QUESTION => {
                self.close(&payload["requestId"], payload, &payload["payload"]["reason"]);
            }
            _ => {}
        }
    }

    /// Takes what counts even from before a resume: the usage, and which messages were taken.
    fn take_for_the_whole_session(&mut self, name: &str, payload: &Value, at: Option<u64>, is_ours: bool) {
        match name {
            "session.created" | "session.attached" => {
                self.model = text(&payload["session"]["metadata"]["model"]).or(self.model.take());
            }
            "run.started" if is_ours => self.queue.announce(text(&payload["requestId"]).unwrap_or_default()),
            "run.started" => {
                (self.submitted_sequence, self.step_began_ms) = (self.sequence, at.unwrap_or(self.step_began_ms));
            }
            "iteration.started" => (self.step_began_ms, self.awaits_usage) = (at.unwrap_or(self.step_began_ms), true),
            "session.pending_prompts" => self.queue.take_list(&payload["prompts"]),
            "session.pending_prompt_submitted" => self.queue.begin_turn(&payload["prompt"]["id"]),
            "agent.done" if payload["agent"]["parentAgentId"].is_null() => {
                self.queue.end_turn(payload["reason"] == "aborted");
            }
            "usage.updated" => {
                let count = |name| tokens(&payload["delta"], &[name]);
                let step = Step {
                    model: self.model.clone(),
                    input: count("/inputTokens"),
                    cached: count("/cacheReadTokens"),
                    cache_write: count("/cacheWriteTokens"),
                    output: count("/outputTokens"),
                    cost: payload["delta"]["totalCost"].as_f64(),
                    ..Step::default()
                };
                let is_main = payload["agent"]["parentAgentId"].is_null();
                self.usage.context = step.context().filter(|_| is_main).or(self.usage.context);
                step.add_to(&mut self.usage);
                self.awaits_usage = false;
            }
            _ => {}
        }
    }

    pub fn find(&self, key: &str) -> Option<&Pending> {
        self.pending.iter().find(|pending| pending.key == key)
    }

    pub fn has_requests(&self) -> bool {
        !self.pending.is_empty() || !self.unreadable.is_empty()
    }

    /// Whether a request has closed behind the back of the interface, which then keeps its dialog up.
    pub fn may_have_left_a_dialog(&self) -> bool {
        self.closed.values().any(|record| !matches!(record, Record::DecidedAtDesk { .. }))
    }

    /// The interface creates the conversation anew when these change. Later updates may repeat the first values.
    fn take_settings(&mut self, metadata: &Value) {
        self.provider = text(&metadata["provider"]);
        self.mode = match metadata["mode"].as_str() {
            Some("act") => Mode::Act,
            Some("plan") => Mode::Plan,
            _ => Mode::Unknown,
        };
    }

    fn describe(&mut self, session: &Value) {
        if let Some(status) = session["status"].as_str() {
            self.running = matches!(status, "running" | "pending");
        }
        self.workspace = text(&session["workspaceRoot"]).or(self.workspace.take());
        self.cwd = text(&session["cwd"]).or(self.cwd.take());
    }

    fn open(&mut self, key: &Value, asked: Option<Asked>) {
        let Some(key) = text(key).filter(|key| self.find(key).is_none() && !self.closed.contains_key(key)) else {
            return;
        };
        match asked {
            Some(asked) => self.pending.push(Pending { key, asked }),
            None => drop(self.unreadable.insert(key)),
        }
    }

    fn close(&mut self, key: &Value, payload: &Value, reason: &Value) {
        let Some(key) = text(key) else { return };
        let record = match reason.as_str() {
            _ if payload["cancelled"] == true => Record::Expired,
            Some(reason) if reason.starts_with(MARK) => {
                let declined = payload["payload"]["result"].as_str().is_some_and(|result| result.starts_with(MARK));
                Record::DecidedByHook { accepted: payload["approved"] != false && !declined }
            }
            _ => Record::DecidedAtDesk { accepted: payload["approved"] != false && payload["payload"]["result"] != "" },
        };
        self.pending.retain(|pending| pending.key != key);
        self.unreadable.remove(&key);
        self.closed.insert(key, record);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn requested(key: &str, at: u64) -> Value {
        let payload = json!({"approvalId": key, "toolName": "editor", "inputJson": "{}"});
        json!({"event": "approval.requested", "timestamp": at, "payload": payload})
    }

    #[test]
    fn the_same_answer_from_the_desk_is_not_taken_for_ours() {
        let mut events = Events::default();
        for (key, reason) in [("desk", Value::Null), ("ours", json!(MARK))] {
            events.take(&requested(key, 1));
            let payload = json!({"approvalId": key, "approved": true, "reason": reason});
            events.take(&json!({"event": "approval.resolved", "payload": payload}));
        }
        assert_eq!(events.closed["desk"], Record::DecidedAtDesk { accepted: true });
        assert_eq!(events.closed["ours"], Record::DecidedByHook { accepted: true });
    }

    #[test]
    fn a_request_that_cannot_be_read_is_still_known_to_be_open() {
        let (mut events, mut deep) = (Events::default(), requested("deep", 1));
        deep["payload"]["inputJson"] = ("[".repeat(200) + &"]".repeat(200)).into();
        events.take(&deep);
        assert!(events.has_requests() && events.pending.is_empty());
        events.take(&json!({"event": "approval.resolved", "payload": {"approvalId": "deep"}}));
        assert!(!events.has_requests());
    }

    #[test]
    fn each_step_has_the_model_of_its_time_even_from_before_a_resume() {
        let mut events = Events::since(5);
        let step = |at| json!({"event": "usage.updated", "timestamp": at, "payload": {"delta": {"inputTokens": at}}});
        for (name, model, at) in [("created", "small", 1), ("created", "large", 6), ("updated", "small", 7)] {
            let payload = json!({"session": {"metadata": {"model": model}}});
            events.take(&json!({"event": format!("session.{name}"), "timestamp": at, "payload": payload}));
            events.take(&step(at));
        }
        let fresh = |model: &str| events.usage.unpriced[&Some(model.into())].fresh;
        assert_eq!((fresh("small"), fresh("large")), (1, 13));
    }

    #[test]
    fn an_update_does_not_end_plan_mode() {
        let mut events = Events::default();
        for (name, mode) in [("session.created", "act"), ("session.created", "plan"), ("session.updated", "act")] {
            events
                .take(&json!({"event": name, "sessionId": "s", "payload": {"session": {"metadata": {"mode": mode}}}}));
        }
        assert_eq!(events.mode, Mode::Plan);
    }

    #[test]
    fn a_request_of_an_earlier_hub_is_not_pending() {
        let mut events = Events::since(5);
        [requested("old", 4), requested("new", 6), requested("new", 6)].iter().for_each(|event| events.take(event));
        assert_eq!(events.pending.iter().map(|pending| pending.key.as_str()).collect::<Vec<_>>(), ["new"]);
    }
}
