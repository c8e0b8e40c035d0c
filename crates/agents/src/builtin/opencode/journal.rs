//! What the plugin wrote down, which covers the time in which no daemon listened.
//!
//! The server's own list of requests would not do: it fails whole while one of them, such as a search, has an argument
//! left out, and it keeps those of a turn that was aborted.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Instant,
};

use serde_json::Value;

use super::{card, subject};
use crate::{
    Request, View,
    seam::describe::text,
    transcript::{
        growing_file::JsonLines,
        steps::{Spending, Step, tokens},
    },
};

pub struct Journal {
    lines: JsonLines,
    pub known: Known,
}

#[derive(Default)]
pub struct Known {
    /// The conversation that got the last message. The interface tells nobody which one it shows.
    conversation: Option<String>,
    model: Option<String>,
    usage: Spending,
    pub messages: u64,
    /// The plugin has yet to say that it has loaded. That of an earlier release never says so, and is not awaited.
    pub awaits_plugin: bool,
    /// When a prompt was given, as long as its turn has not begun.
    pub turn_due: Option<Instant>,
    /// The conversations in which a turn runs, of subagents too.
    pub busy: HashSet<String>,
    pub unanswered: Vec<Asked>,
    /// By answered request, whether it was accepted.
    pub closed: HashMap<String, bool>,
}

pub struct Asked {
    pub key: String,
    line: Value,
    /// It is made when first needed, since that reads files and a new daemon goes through every old request.
    shown: OnceLock<Option<Request>>,
    pub at: Instant,
    /// False once its turn has ended, or its ask has settled.
    pub open: bool,
}

impl Asked {
    /// Gives the request in OpenCode's own form.
    pub fn request(&self) -> &Value {
        &self.line["request"]
    }

    /// Gives the request for the daemon, if it can have a card.
    pub fn shown(&self) -> Option<&Request> {
        let make = || {
            // The reply goes to the request's own id.
            let card = Arc::new(card::card(&self.line).filter(|_| self.request()["id"] == self.key)?);
            Some(Request {
                key: self.key.clone(),
                card,
                subject: subject::of(&self.line).map(Arc::new),
                memo: Value::Null,
            })
        };
        self.shown.get_or_init(make).as_ref()
    }
}

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self { lines: JsonLines::new(path), known: Known::default() }
    }

    pub fn catch_up(&mut self) -> &mut Known {
        self.lines.read_new().for_each(|line| self.known.take(&line));
        &mut self.known
    }
}

impl Known {
    fn take(&mut self, line: &Value) {
        match (line["kind"].as_str(), text(&line["id"]), text(&line["conversation"])) {
            (Some("launch"), ..) => {
                self.turn_due = (line["prompted"] == true).then(Instant::now);
                self.awaits_plugin = line["awaitsPlugin"] == true;
                self.busy.clear();
                self.unanswered.clear();
            }
            (Some("loaded"), ..) => self.awaits_plugin = false,
            (Some("status"), _, Some(conversation)) => self.set_status(conversation, line["busy"] == true),
            (Some("message"), _, conversation) => {
                (self.conversation, self.model) = (conversation, text(&line["model"]));
                (self.messages, self.turn_due) = (self.messages + 1, Some(Instant::now()));
            }
            (Some("step"), ..) => self.add_step(line),
            (Some("asked"), Some(key), _) => {
                self.unanswered.push(Asked {
                    key,
                    line: line.clone(),
                    shown: OnceLock::new(),
                    at: Instant::now(),
                    open: true,
                });
            }
            (Some("closed"), Some(key), _) => {
                self.unanswered.retain(|asked| asked.key != key);
                self.closed.insert(key, line["accepted"] == true);
            }
            _ => {}
        }
    }

    fn set_status(&mut self, conversation: String, busy: bool) {
        self.turn_due = None;
        if busy {
            self.busy.insert(conversation);
        } else {
            self.busy.remove(&conversation);
            let leftovers = self.unanswered.iter_mut().filter(|asked| asked.request()["sessionID"] == conversation);
            leftovers.for_each(|asked| asked.open = false);
        }
    }

    fn add_step(&mut self, step: &Value) {
        let count = |pointers| tokens(&step["tokens"], pointers);
        Step {
            input: count(&["/input", "/cache/read", "/cache/write"]),
            cached: count(&["/cache/read"]).or(Some(0)),
            output: count(&["/output", "/reasoning"]),
            cost: step["cost"].as_f64(),
            ..Step::default()
        }
        .add_to(&mut self.usage);
    }

    pub fn open(&self) -> impl Iterator<Item = &Asked> {
        self.unanswered.iter().filter(|asked| asked.open)
    }

    pub fn view(&self) -> View {
        View {
            upstream_id: self.conversation.clone(),
            model: self.model.clone(),
            usage: self.usage.clone(),
            ..View::default()
        }
    }
}

#[test]
fn a_request_does_not_outlive_its_turn() {
    use serde_json::json;
    let mut known = Known::default();
    known.take(&json!({"kind": "asked", "id": "per_1", "request": {"sessionID": "ours"}}));
    let open = [("other", false), ("ours", false), ("ours", true)].map(|(conversation, busy)| {
        known.take(&json!({"kind": "status", "conversation": conversation, "busy": busy}));
        known.open().count()
    });
    assert_eq!(open, [1, 0, 0]);
}
