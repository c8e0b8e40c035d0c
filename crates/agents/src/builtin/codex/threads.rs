//! What the server's messages add up to: its threads, their items and the open requests.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;

use super::{card::ELICITATION, hooks::Hooks};
use crate::{
    Activity, Record,
    seam::describe::{list, text},
};

const KEPT_ITEMS: usize = 128;

#[derive(Default)]
pub struct Threads {
    pub threads: BTreeMap<String, Thread>,
    /// The conversation that the interface was last heard to open.
    pub current: Option<String>,
    /// The interface has opened none since sayso connected, so `current` is only the one that was used last.
    pub is_guessed: bool,
    /// The terminal's title, in which the interface names the conversation that it shows.
    pub title: String,
    /// The open requests and their keys, oldest first.
    pub requests: Vec<(String, Value)>,
    /// Threads heard of but not yet read, as when the interface resumes an old conversation.
    pub strangers: Vec<String>,
    pub hooks: Hooks,
    items: VecDeque<Value>,
}

#[derive(Default)]
pub struct Thread {
    pub status: Value,
    pub model: Option<String>,
    pub transcript: Option<String>,
    pub subscribed: bool,
    /// sayso has resumed it, and the notice that follows each resume is still to come.
    pub owes_a_notice: bool,
    name: Option<String>,
    kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    Conversation,
    /// A side conversation, which `/side` opens. It is never on disk, so nobody can subscribe to it, and only its status is heard.
    Side,
    /// A thread that belongs to another, as a subagent's does.
    #[default]
    Background,
}

impl Thread {
    pub fn is_active(&self) -> bool {
        self.status["type"] == "active"
    }

    /// Says whether it may have requests that sayso has yet to subscribe to.
    pub fn is_unheard(&self) -> bool {
        self.is_active() && !self.subscribed && self.kind != Kind::Side
    }

    pub fn is_waiting(&self) -> bool {
        !list(&self.status["activeFlags"]).is_empty()
    }
}

impl Threads {
    pub fn take(&mut self, message: Value) {
        let params = &message["params"];
        let thread = params["threadId"].as_str().unwrap_or_default();
        match (message["method"].as_str().unwrap_or_default(), message.get("id")) {
            (_, Some(id)) => {
                // Subscribing replays what is pending.
                let key = format!("{thread}/{id}");
                if self.request(&key).is_none() {
                    self.requests.push((key, message));
                }
            }
            ("serverRequest/resolved", _) => self.drop_request(&format!("{thread}/{}", params["requestId"])),
            ("thread/started", _) => self.add(&params["thread"]),
            ("thread/closed", _) => {
                self.threads.remove(thread);
                self.requests.retain(|(_, open)| open["params"]["threadId"] != thread);
            }
            // These are the only sign that the interface has gone back to a conversation that is still loaded. One
            // follows every resume, and a turn that has a goal sends more.
            (method @ ("thread/goal/cleared" | "thread/goal/updated"), _) => {
                let is_ours = self.threads.get_mut(thread).is_some_and(|it| std::mem::take(&mut it.owes_a_notice));
                if !is_ours && (method.ends_with("cleared") || params["turnId"].is_null()) {
                    self.show(thread);
                }
            }
            ("thread/name/updated", _) => {
                self.threads.entry(thread.into()).and_modify(|known| known.name = text(&params["threadName"]));
            }
            // Undoing a turn loads the thread anew, with another transcript.
            ("thread/reverted", _) => {
                self.threads.entry(thread.into()).and_modify(|known| known.subscribed = false);
                self.strangers.push(thread.into());
            }
            ("thread/status/changed", _) => {
                if params["status"]["type"] == "active" && self.threads.get(thread).is_some_and(|it| !it.is_active()) {
                    self.show(thread);
                }
                let Some(known) = self.threads.get_mut(thread) else {
                    return self.strangers.extend((params["status"]["type"] != "notLoaded").then(|| thread.into()));
                };
                known.status = params["status"].clone();
                if !known.is_active() {
                    self.requests
                        .retain(|(_, open)| open["params"]["threadId"] != thread || open["params"]["turnId"].is_null());
                }
            }
            ("hook/completed", _) => self.hooks.take_run(params),
            ("item/started" | "item/completed", _) => self.note_item(&params["item"]),
            ("item/fileChange/patchUpdated", _) => {
                let edits = self.items.iter_mut().filter(|item| item["id"] == params["itemId"]);
                edits.for_each(|item| item["changes"] = params["changes"].clone());
            }
            _ => {}
        }
    }

    pub fn is_conversation(&self, id: &Value) -> bool {
        id.as_str().and_then(|id| self.threads.get(id)).is_some_and(|thread| thread.kind == Kind::Conversation)
    }

    fn show(&mut self, id: &str) {
        if self.is_conversation(&id.into()) {
            (self.current, self.is_guessed) = (Some(id.into()), false);
        }
    }

    /// Gives the conversations whose name is in the terminal's title, as in `⠋ Fix the login | shop`.
    fn named_in_title(&self) -> Vec<&String> {
        let head = self.title.rsplit_once(" | ").map_or("", |(head, _)| head);
        let is_in_title = |name: &str| {
            head.split(" | ").any(|part| {
                let part = part.trim_start_matches(|c| c == ' ' || ('\u{2800}'..='\u{28ff}').contains(&c));
                part.strip_suffix("...")
                    .or(part.strip_suffix('…'))
                    .map_or(part == name, |start| name.starts_with(start))
            })
        };
        let is_named = |it: &Thread| it.kind == Kind::Conversation && it.name.as_deref().is_some_and(is_in_title);
        self.threads.iter().filter(|(_, thread)| is_named(thread)).map(|(id, _)| id).collect()
    }

    /// Gives the conversation that the desk shows. The title also tells of a switch that the server did not.
    pub fn shown(&self) -> Option<&String> {
        let named = self.named_in_title();
        self.current.as_ref().filter(|id| named.is_empty() || named.contains(id)).or(named.last().copied())
    }

    /// Says whether the desk could as well be showing another conversation of the same name.
    pub fn is_in_doubt(&self) -> bool {
        self.named_in_title().len() > 1 && (self.is_guessed || self.shown() != self.current.as_ref())
    }

    /// Takes a thread as `thread/started`, `thread/read` or `thread/resume` give it.
    pub fn add(&mut self, thread: &Value) {
        let has_parent = !thread["parentThreadId"].is_null() || !thread["attachedToThreadId"].is_null();
        let kind = match thread["ephemeral"] == true {
            true if thread["threadSource"] == "user" => Kind::Side,
            // Codex uses such a thread for itself, as to think of a conversation's title.
            true => return,
            false if has_parent => Kind::Background,
            false => Kind::Conversation,
        };
        let Some(id) = text(&thread["id"]) else { return };
        if kind == Kind::Conversation && !self.threads.contains_key(&id) {
            (self.current, self.is_guessed) = (Some(id.clone()), false);
        }
        let known = self.threads.entry(id).or_default();
        known.kind = kind;
        (known.status, known.model) = (thread["status"].clone(), text(&thread["model"]));
        (known.transcript, known.name) = (text(&thread["path"]), text(&thread["name"]).or(known.name.take()));
        if let Some(turn) = list(&thread["turns"]).last() {
            list(&turn["items"]).iter().for_each(|item| self.note_item(item));
        }
    }

    fn note_item(&mut self, item: &Value) {
        if matches!(item["type"].as_str(), Some("commandExecution" | "fileChange" | "mcpToolCall")) {
            self.items.retain(|known| known["id"] != item["id"]);
            self.items.drain(..self.items.len().saturating_sub(KEPT_ITEMS));
            let kept = ["id", "type", "status", "changes", "server", "tool", "arguments", "error"];
            self.items.push_back(kept.into_iter().map(|field| (field, item[field].clone())).collect());
        }
    }

    pub fn request(&self, key: &str) -> Option<&Value> {
        self.requests.iter().find(|(open, _)| open == key).map(|(_, request)| request)
    }

    fn drop_request(&mut self, key: &str) {
        self.requests.retain(|(open, _)| open != key);
    }

    pub fn item(&self, id: &Value) -> Option<&Value> {
        self.items.iter().find(|item| item["id"] == *id)
    }

    pub fn item_of(&self, request: &Value) -> Option<&Value> {
        let params = &request["params"];
        if request["method"] != ELICITATION {
            return self.item(&params["itemId"]);
        }
        self.items.iter().rfind(|item| {
            let same_call =
                item["tool"] == params["_meta"]["tool_name"] && item["arguments"] == params["_meta"]["tool_params"];
            item["status"] == "inProgress" && item["server"] == params["serverName"] && same_call
        })
    }

    pub fn record(&self, item: &Value) -> Record {
        let Some(item) = self.item(item) else { return Record::Awaited };
        let by_user = item["error"]["message"].as_str().is_some_and(|message| message.starts_with("user "));
        match item["status"].as_str() {
            Some("declined") => Record::Decided { accepted: false },
            Some("failed") if by_user => Record::Decided { accepted: false },
            Some("completed" | "failed") => Record::Decided { accepted: true },
            _ => Record::Awaited,
        }
    }

    pub fn activity(&self) -> Activity {
        if self.threads.values().any(Thread::is_waiting) {
            Activity::Blocked("a request is open that only the terminal can show".into())
        } else if self.threads.values().any(Thread::is_active) {
            Activity::Working
        } else if self.current.is_some() {
            Activity::Idle
        } else {
            Activity::Starting
        }
    }
}
