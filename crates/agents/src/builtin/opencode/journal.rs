//! What the plugin wrote down, which covers the time in which no daemon listened.
//!
//! The server's own list of requests would not do: it fails whole while one of them, such as a search, has an argument
//! left out, and it keeps those of a turn that was aborted.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Instant,
};

use serde_json::Value;

use super::{
    card, subject,
    sweeps::{self, Grants},
};
use crate::{
    CallEnd, CallName, Ending, Record, Request, View,
    seam::describe::{list, text},
    transcript::{
        growing_file::JsonLines,
        steps::{Spending, Step, tokens},
    },
};

/// How the errors begin of a call that OpenCode's own rules stopped, and of one whose request was denied.
pub const RULED_OUT: &str = "The user has specified a rule which prevents";
pub const DENIED: &str = "The user rejected permission";

pub struct Journal {
    lines: JsonLines,
    pub known: Known,
}

#[derive(Default)]
pub struct Known {
    /// The conversation that the desk shows, or else the one that got the last message.
    conversation: Option<String>,
    /// The desk has left its conversation, and has none yet.
    has_left: bool,
    model: Option<String>,
    usage: Spending,
    /// The conversations whose running step has made a call. Such a step is counted, though its tokens are to come.
    counted_early: HashSet<String>,
    /// The hash of each message's words. The plugin of an earlier release gives no text.
    pub messages: Vec<Option<u64>>,
    /// How many texts the server has passed to the input box. The plugin of an earlier release counts none.
    pub appends: usize,
    /// The plugin takes off the mark that keeps a message from being a command.
    pub takes_marks: bool,
    /// The names of the interface's own commands, if its plugin has listed them.
    pub commands: Option<Vec<String>>,
    call_ends: Vec<CallEnd>,
    /// The plugin has yet to say that it has loaded. That of an earlier release never says so, and is not awaited.
    pub awaits_plugin: bool,
    /// When a prompt was given, as long as its turn has not begun.
    pub turn_due: Option<Instant>,
    /// The conversations in which a turn runs, of subagents too.
    pub busy: HashSet<String>,
    pub unanswered: Vec<Asked>,
    pub grants: Grants,
    /// The requests that the latest answer settles too, and whether it accepts them.
    swept: HashMap<String, bool>,
    pub closed: HashMap<String, Record>,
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

    /// Has the card and the subject made again from the files.
    pub fn reread(&mut self) {
        self.shown = OnceLock::new();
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
                self.takes_marks = line["takesMarks"] == true;
                (self.has_left, self.commands, self.grants) = (false, None, Grants::default());
                self.busy.clear();
                self.counted_early.clear();
                self.unanswered.clear();
            }
            (Some("appended"), ..) => self.appends += 1,
            (Some("loaded"), ..) => self.awaits_plugin = false,
            (Some("status"), _, Some(conversation)) => self.set_status(conversation, line["busy"] == true),
            (Some("message"), _, conversation) => {
                (self.conversation, self.has_left, self.model) = (conversation, false, text(&line["model"]));
                self.messages.push(line["text"].as_str().map(hash_of_words));
                self.turn_due = Some(Instant::now());
            }
            (Some("shown"), _, conversation) => {
                (self.has_left, self.conversation) = (conversation.is_none(), conversation)
            }
            (Some("commands"), ..) => self.commands = Some(list(&line["names"]).iter().filter_map(text).collect()),
            (Some("call"), _, Some(conversation)) if !self.counted_early.contains(&conversation) => {
                self.counted_early.insert(conversation);
                Step::default().add_to(&mut self.usage);
            }
            (Some("step"), _, conversation) => self.add_step(line, conversation),
            (Some("threw"), Some(id), _) => self.end_call(id, line),
            (Some("asked"), Some(key), _) => {
                self.unanswered.push(Asked {
                    key,
                    line: line.clone(),
                    shown: OnceLock::new(),
                    at: Instant::now(),
                    open: true,
                });
            }
            (Some("closed"), Some(key), _) => self.close(key, line),
            _ => {}
        }
    }

    fn set_status(&mut self, conversation: String, busy: bool) {
        self.turn_due = None;
        if busy {
            self.busy.insert(conversation);
        } else {
            self.busy.remove(&conversation);
            self.counted_early.remove(&conversation);
            let leftovers = self.unanswered.iter_mut().filter(|asked| asked.request()["sessionID"] == conversation);
            leftovers.for_each(|asked| asked.open = false);
        }
    }

    fn close(&mut self, key: String, line: &Value) {
        let accepted = line["accepted"] == true;
        let answered = self.unanswered.extract_if(.., |asked| asked.key == key).last();
        if self.swept.remove(&key) == Some(accepted) {
            self.closed.insert(key, Record::Swept { accepted });
            return;
        }
        self.closed.insert(key, Record::Decided { accepted });
        let Some(answered) = answered.as_ref().map(Asked::request) else { return };
        let is_swept = |other: &&Asked| match accepted {
            true => line["reply"] == "always" && self.grants.would_release(answered, other.request()),
            false => sweeps::would_refuse(answered, other.request()),
        };
        self.swept = self.unanswered.iter().filter(is_swept).map(|other| (other.key.clone(), accepted)).collect();
        // The plugin of an earlier release does not tell a grant from a single yes.
        if accepted && line["reply"] != "once" {
            self.grants.add(answered);
        }
    }

    /// Takes the news that a call threw. Where it had a request that was denied or is still open, its ask tells the rest.
    fn end_call(&mut self, id: String, line: &Value) {
        let error = line["error"].as_str().unwrap_or_default();
        if error.starts_with(DENIED) || self.unanswered.iter().any(|asked| asked.request()["tool"]["callID"] == id) {
            return;
        }
        let ending =
            if error.starts_with(RULED_OUT) { Ending::Stopped } else { Ending::Ran { failed: true, rewritten: None } };
        self.call_ends.push(CallEnd { call: CallName::Id(id), ending, at: line["at"].as_i64() });
    }

    fn add_step(&mut self, step: &Value, conversation: Option<String>) {
        let is_shown = conversation == self.conversation;
        if conversation.is_some_and(|it| self.counted_early.remove(&it)) {
            self.usage.total.steps = self.usage.total.steps.map(|steps| steps.saturating_sub(1));
        }
        let count = |pointers| tokens(&step["tokens"], pointers);
        let step = Step {
            model: text(&step["model"]),
            input: count(&["/input", "/cache/read", "/cache/write"]),
            cached: count(&["/cache/read"]).or(Some(0)),
            cache_write: count(&["/cache/write"]),
            output: count(&["/output", "/reasoning"]),
            cost: step["cost"].as_f64(),
            ..Step::default()
        };
        self.usage.context = step.context().filter(|_| is_shown).or(self.usage.context);
        step.add_to(&mut self.usage);
    }

    pub fn open(&self) -> impl Iterator<Item = &Asked> {
        self.unanswered.iter().filter(|asked| asked.open)
    }

    /// Says whether this text is among the messages that came after so many earlier ones.
    pub fn has_message_after(&self, earlier: usize, text: &str) -> bool {
        let wanted = hash_of_words(text);
        self.messages.iter().skip(earlier).any(|message| message.is_none_or(|hash| hash == wanted))
    }

    /// Gives the part of a view that the journal tells. It has each call's end only once.
    pub fn view(&mut self) -> View {
        View {
            upstream_id: self.conversation.clone(),
            conversation_closed: self.has_left,
            model: self.model.clone(),
            usage: self.usage.clone(),
            call_ends: std::mem::take(&mut self.call_ends),
            ..View::default()
        }
    }
}

/// The input box may change the blanks of a message, so only its words count.
fn hash_of_words(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.split_whitespace().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn known(lines: &[Value]) -> Known {
        let mut known = Known::default();
        lines.iter().for_each(|line| known.take(line));
        known
    }

    fn asked(id: &str, pattern: &str) -> Value {
        let request =
            json!({"id": id, "sessionID": "ours", "permission": "bash", "patterns": [pattern], "always": ["rm *"]});
        json!({"kind": "asked", "id": id, "request": request})
    }

    #[test]
    fn a_request_does_not_outlive_its_turn() {
        let mut known = known(&[asked("1", "ls")]);
        let open = [("other", false), ("ours", false), ("ours", true)].map(|(conversation, busy)| {
            known.take(&json!({"kind": "status", "conversation": conversation, "busy": busy}));
            known.open().count()
        });
        assert_eq!(open, [1, 0, 0]);
    }

    #[test]
    fn a_request_that_anothers_answer_closed_is_told_from_one_that_was_answered() {
        let closed = |id, reply| json!({"kind": "closed", "id": id, "accepted": reply != "reject", "reply": reply});
        let waiting = [asked("1", "rm a"), asked("2", "rm b"), asked("3", "ls"), asked("4", "pwd")];
        let answers = [closed("1", "always"), closed("2", "always"), closed("3", "reject"), closed("4", "reject")];
        let known = known(&[waiting, answers].concat());
        let expected = [true, false].map(|accepted| [Record::Decided { accepted }, Record::Swept { accepted }]);
        assert_eq!(["1", "2", "3", "4"].map(|key| known.closed[key]), expected.as_flattened());
    }

    #[test]
    fn a_step_counts_once_and_from_its_first_call() {
        let mut known = known(&[]);
        let steps = ["call", "call", "step", "step", "call", "status", "step"].map(|kind| {
            known.take(&json!({"kind": kind, "conversation": "ours"}));
            known.usage.total.steps.unwrap()
        });
        assert_eq!(steps, [1, 1, 1, 2, 3, 3, 4]);
    }
}
