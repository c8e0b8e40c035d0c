//! What the events in one conversation's transcript say is true now.

use std::{collections::HashMap, sync::OnceLock};

use sayso_protocol::ContextUse;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{messages::Said, tools};
use crate::{
    CallEnd, CallName, Ending, Phase,
    seam::describe::text,
    transcript::{
        steps::{Step, tokens},
        time,
    },
};

#[derive(Default)]
pub struct Events {
    pub cwd: Value,
    /// The calls that have begun and not ended, with `cwd`, `agentId` and `eventId` added to each.
    calls: Vec<Value>,
    pub requests: Vec<Request>,
    /// Whether each closed request was accepted, by its number.
    pub answers: HashMap<u64, bool>,
    /// When the last of them was closed.
    pub answered_at: i64,
    pub call_ends: Vec<CallEnd>,
    /// What the user has said, by the event's id. It and the steps outlast a rewind.
    pub said: HashMap<String, Said>,
    pub steps: HashMap<String, Step>,
    pub context: Option<ContextUse>,
    pub model: Option<String>,
    /// When a turn was last ended by Ctrl+C or at a dialog.
    pub cancelled: Option<i64>,
    /// When that last happened while calls were under way, and when the model was next called.
    pub calls_cancelled: Option<(i64, Option<i64>)>,
}

/// A request for permission that is open.
pub struct Request {
    /// It stands for the request's id.
    pub number: u64,
    /// The data of its event.
    pub data: Value,
    /// The call that it is about, as [`tools::call`] takes it, or null.
    pub started: Value,
    pub at: i64,
    /// The detail of its card's Deny, from when its dialog was first seen. A card that changed would be a new request.
    pub denial: OnceLock<String>,
    /// Another request was cancelled while this one waited.
    is_swept: bool,
}

/// Says whether a request's result is the answer no at its dialog. Esc there cancels it.
pub fn is_denial(result: &Value) -> bool {
    result["kind"] == "denied-interactively-by-user" || result["kind"] == "cancelled"
}

/// Gives a number that stands for a text, and is the same for every daemon.
pub fn number(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Events {
    /// Takes an event in. Nothing that was under way before `launched_ms` still is.
    pub fn take(&mut self, event: &Value, launched_ms: i64) {
        let (data, agent, at) = (&event["data"], &event["agentId"], time(&event["timestamp"]).unwrap_or(0));
        let request = || number(data["requestId"].as_str().unwrap_or_default());
        match event["type"].as_str().unwrap_or_default() {
            "session.start" | "session.resume" => self.cwd = data["context"]["cwd"].clone(),
            "session.context_changed" => self.cwd = data["cwd"].clone(),
            "session.model_change" if agent.is_null() => self.model = text(&data["newModel"]),
            "user.message" if agent.is_null() => self.said.extend(text(&event["id"]).zip(Some(Said::of(data, at)))),
            _ if at < launched_ms => {}
            "tool.execution_start" if data.is_object() => {
                let mut started = data.clone();
                (started["cwd"], started["agentId"]) = (self.cwd.clone(), agent.clone());
                // A model may repeat its own ids.
                started["eventId"] = event["id"].clone();
                self.calls.push(started);
            }
            "permission.requested" if data["resolvedByHook"] != true => {
                let id = &data["permissionRequest"]["toolCallId"];
                let started = self.calls.iter().rfind(|it| it["toolCallId"] == *id).cloned().unwrap_or_default();
                let (number, data, denial) = (request(), data.clone(), OnceLock::new());
                self.requests.push(Request { number, data, started, at, denial, is_swept: false });
            }
            "permission.completed" => self.close(request(), &data["result"], at),
            "tool.execution_complete" => {
                let place = self.calls.iter().position(|it| it["toolCallId"] == data["toolCallId"]);
                if let Some(started) =
                    place.map(|it| self.calls.remove(it)).filter(|_| data["error"]["code"] == "denied")
                {
                    self.end(&started, Ending::Stopped, at);
                }
            }
            "assistant.turn_start" => self.calls_cancelled.iter_mut().for_each(|(_, next)| _ = next.get_or_insert(at)),
            "assistant.turn_end" | "subagent.completed" | "subagent.failed" => {
                self.calls.retain(|it| it["agentId"] != *agent)
            }
            "abort" if data["reason"] == "user_initiated" => {
                self.cancelled = Some(at);
                self.calls_cancelled = (!self.calls.is_empty()).then_some((at, None)).or(self.calls_cancelled);
            }
            "session.shutdown" => self.forget_what_is_under_way(),
            _ => {}
        }
    }

    /// Counts the event if it is the record of a call to a model.
    pub fn meter(&mut self, event: &Value) {
        let Some(id) = text(&event["id"]).filter(|_| event["type"] == "session.usage_record") else { return };
        let usage = &event["data"]["usage"];
        let [input, cached, cache_write, output] =
            ["/inputTokens", "/cacheReadTokens", "/cacheWriteTokens", "/outputTokens"].map(|it| tokens(usage, &[it]));
        let step = Step { model: text(&usage["model"]), input, cached, cache_write, output, ..Step::default() };
        if event["agentId"].is_null() && usage["interactionType"] == "conversation-agent" {
            self.context = step.context().map(|it| ContextUse { window: usage["maxPromptTokens"].as_u64(), ..it });
            self.model = step.model.clone();
        }
        self.steps.insert(id, step);
    }

    pub fn forget_what_is_under_way(&mut self) {
        (self.calls, self.requests) = Default::default();
    }

    pub fn is_calling(&self, tool: &Value) -> bool {
        self.calls.iter().any(|it| it["toolName"] == *tool)
    }

    /// Says whether a call is under way that could yet open a dialog with no further hook.
    pub fn may_open_a_dialog(&self) -> bool {
        self.calls.iter().any(|it| it["toolName"] != tools::SUBAGENT)
    }

    fn close(&mut self, number: u64, result: &Value, at: i64) {
        let Some(place) = self.requests.iter().position(|it| it.number == number) else { return };
        let request = self.requests.remove(place);
        self.answers.insert(number, result["kind"].as_str().is_some_and(|kind| kind.starts_with("approved")));
        self.answered_at = at;
        if is_denial(result) {
            // Esc cancels all the open requests, but only the one on the screen was refused.
            let is_one_of_many = result["kind"] == "cancelled" && (request.is_swept || !self.requests.is_empty());
            self.requests.iter_mut().for_each(|other| other.is_swept |= is_one_of_many);
            let is_dropped = is_one_of_many && request.denial.get().is_none();
            self.calls.retain(|it| *it != request.started);
            self.end(&request.started, if is_dropped { Ending::Dropped } else { Ending::RefusedAtDesk }, at);
        }
    }

    fn end(&mut self, started: &Value, ending: Ending, at: i64) {
        let call = tools::call(started, Phase::After { failed: false }).map(|it| CallName::Doing(it.into()));
        self.call_ends.extend(call.map(|call| CallEnd { call, ending, at: Some(at) }));
    }
}
