//! What the extension wrote down, which covers the time in which no daemon listened. It goes on through a resume.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use sayso_protocol::{Card, ContextUse};
use serde::Deserialize;
use serde_json::Value;

use super::tools;
use crate::{
    CallEnd, CallName, Ending, Fate, Grounds, Phase, Record, Request, Spending, Step, Subject,
    seam::describe::{arguments, text},
    transcript::{growing_file::JsonLines, steps::tokens},
};

const KEPT: &str = "one of your pi extensions kept the message, so the model did not get it";
const REFUSED: &str = "pi did not take the message; attach to see why";

pub fn file(session_folder: &Path) -> PathBuf {
    session_folder.join("pi/journal.jsonl")
}

pub fn start_run(journal: &Path) -> std::io::Result<()> {
    // The first newline ends a line that a kill cut short.
    File::options().create(true).append(true).mode(0o600).open(journal)?.write_all(b"\n{\"kind\": \"launch\"}\n")
}

pub struct Journal {
    lines: JsonLines,
    pub known: Known,
}

#[derive(Default)]
pub struct Known {
    /// This run's pi has loaded the extension.
    pub is_loaded: bool,
    /// It is `None` while no conversation is open.
    pub state: Option<State>,
    pub conversation: Option<String>,
    pub usage: Spending,
    pub open: Vec<Asked>,
    pub fates: HashMap<String, Fate>,
    /// For the id of each message that the extension has taken, whether it had to wait for its turn.
    pub messages: HashMap<String, bool>,
    /// The ids of those that have joined the conversation.
    pub heard: HashSet<String>,
    /// For the id of each that never will, why not.
    pub unheard: HashMap<String, &'static str>,
    /// The calls that did not run, until a view has reported them.
    pub call_ends: Vec<CallEnd>,
}

#[derive(Deserialize)]
pub struct State {
    pub working: bool,
    /// Something other than the input box has the keys.
    pub dialog: bool,
    pub draft: bool,
    pub model: Option<String>,
}

pub struct Asked {
    pub key: String,
    line: Value,
    /// It is made on first use, since most requests in a journal are long closed and an edit's needs its file.
    pub request: OnceLock<Request>,
}

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self { lines: JsonLines::new(path), known: Known::default() }
    }

    pub fn catch_up(&mut self) -> &mut Known {
        self.lines.read_new().for_each(|line| self.known.take(line));
        &mut self.known
    }
}

impl Known {
    pub fn take(&mut self, line: Value) {
        match (line["kind"].as_str().unwrap_or_default(), text(&line["id"])) {
            ("launch", _) => (self.is_loaded, self.state, self.open) = (false, None, Vec::new()),
            ("loaded", _) => self.is_loaded = true,
            ("state", _) => self.state = State::deserialize(&line["state"]).ok(),
            ("conversation", id) => self.conversation = id,
            ("step", _) => step(&line).add_to(&mut self.usage),
            ("context", _) => {
                let window = line["contextWindow"].as_u64();
                let used = tokens(&line, &["/tokens"]).filter(|tokens| *tokens > 0);
                self.usage.context = used.map(|tokens| ContextUse { tokens, window });
            }
            ("asked", Some(key)) => self.open.push(Asked { key, line, request: OnceLock::new() }),
            ("closed", Some(key)) => {
                let accepted = line["accepted"] == true;
                let (fate, ending) = match line["by"].as_str() {
                    Some("sayso") => (Fate::Closed(Record::DecidedByHook { accepted }), None),
                    Some("desk") => (Fate::Closed(Record::DecidedAtDesk { accepted }), Some(Ending::RefusedAtDesk)),
                    _ => (Fate::Withdrawn, Some(Ending::Dropped)),
                };
                // If no daemon saw the request, it has no ask to say that its call did not run.
                let call = self.open.iter().find(|asked| asked.key == key).and_then(|it| text(&it.line["call"]["id"]));
                if let (Some(id), Some(ending), false) = (call, ending, accepted) {
                    self.end_call(id, ending, &line);
                }
                self.open.retain(|asked| asked.key != key);
                self.fates.insert(key, fate);
            }
            ("dropped", Some(id)) => self.end_call(id, Ending::Dropped, &line),
            ("message", Some(id)) => drop(self.messages.insert(id, line["waits"] == true)),
            ("heard", Some(id)) => drop(self.heard.insert(id)),
            ("unheard", Some(id)) => drop(self.unheard.insert(id, if line["isKept"] == true { KEPT } else { REFUSED })),
            _ => {}
        }
    }

    fn end_call(&mut self, id: String, ending: Ending, line: &Value) {
        self.call_ends.push(CallEnd { call: CallName::Id(id), ending, at: line["at"].as_i64() });
    }
}

impl Asked {
    pub fn request(&self) -> &Request {
        self.request.get_or_init(|| {
            let call = tools::call(&self.line["call"], Phase::Before);
            let mut card = Card { desk_dialog: self.line["hasDialog"] == true, ..call.card() };
            // A name of pi's does not say which of its arguments matter to another's tool.
            if tools::is_users(&self.line["call"]) {
                card.title = format!("Use {}", call.tool);
                card.details = arguments(&self.line["call"]["input"]);
            }
            let subject = Some(Arc::new(Subject { call, grounds: Grounds::Routine }));
            Request { key: self.key.clone(), card: Arc::new(card), subject, memo: Value::Null }
        })
    }
}

fn step(line: &Value) -> Step {
    let count = |pointers: &[&str]| tokens(&line["usage"], pointers);
    let for_an_hour = count(&["/cacheWrite1h"]);
    Step {
        model: text(&line["model"]),
        input: count(&["/input", "/cacheRead", "/cacheWrite"]),
        cached: count(&["/cacheRead"]),
        cache_write: count(&["/cacheWrite"]).map(|all| all.saturating_sub(for_an_hour.unwrap_or(0))),
        cache_write_1h: for_an_hour,
        output: count(&["/output"]),
        cost: line["usage"]["cost"]["total"].as_f64(),
    }
}
