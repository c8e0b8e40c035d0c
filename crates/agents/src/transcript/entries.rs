//! The entries of one conversation, each of a bounded size.

use std::{
    collections::{HashMap, HashSet},
    time::UNIX_EPOCH,
};

use sayso_protocol::{ChatEntry, ChatRole, ChatTool};
use serde_json::Value;

use crate::seam::describe;

const MAX_TEXT_BYTES: usize = 64 << 10;
/// A tool's command, details and result may each have this many bytes.
const MAX_TOOL_BYTES: usize = 8 << 10;
const MAX_NAME_BYTES: usize = 256;
const HINT: &str = "[sayso hint: ";
/// How the texts start with which sayso's hook refuses a call.
const REFUSALS: [&str; 5] = [
    "sayso refused",
    "sayso could not",
    "The user denied this request",
    "Nobody was there to approve",
    "This session has reached its budget",
];

/// The entries in order. One that comes again under its key keeps its place.
#[derive(Default)]
pub struct Entries {
    all: Vec<ChatEntry>,
    by_key: HashMap<String, usize>,
    /// The keys of the interrupts that have been marked.
    interrupts: HashSet<String>,
    revision: u64,
}

impl Entries {
    pub fn all(&self) -> &[ChatEntry] {
        &self.all
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn clear(&mut self) {
        *self = Self { revision: self.revision + 1, ..Self::default() };
    }

    /// Keeps only the first entries, as when the later turns were undone.
    pub fn truncate(&mut self, length: usize) {
        self.revision += u64::from(length < self.all.len());
        self.all.truncate(length);
        self.by_key.retain(|_, index| *index < length);
    }

    pub fn say(&mut self, key: Option<&str>, role: ChatRole, text: &str, at: Option<i64>) {
        let text = if role == ChatRole::User { crate::aside::without_aside(text) } else { text };
        if !text.trim().is_empty() {
            let text = bounded(text.trim_start_matches('\n').trim_end(), MAX_TEXT_BYTES);
            self.put(key, ChatEntry { index: 0, role, text, at, tool: None, interrupted: false });
        }
    }

    /// Adds or updates a tool call. One that is known already keeps its result.
    pub fn call(&mut self, key: &str, tool: ChatTool, at: Option<i64>) {
        let ChatTool { result, failed, denied, .. } = self.tool(key).cloned().unwrap_or_default();
        let tool = Some(ChatTool { result, failed, denied, ..tool });
        self.put(
            Some(key),
            ChatEntry { index: 0, role: ChatRole::Tool, text: String::new(), at, tool, interrupted: false },
        );
    }

    pub fn finish(&mut self, key: &str, result: &str, failed: bool) {
        let Some(mut entry) = self.by_key.get(key).map(|&index| self.all[index].clone()) else { return };
        let Some(tool) = &mut entry.tool else { return };
        let result: String = result.split_inclusive('\n').filter(|line| !line.starts_with(HINT)).collect();
        (tool.result, tool.failed) = (Some(bounded(result.trim_end(), MAX_TOOL_BYTES)), failed || tool.denied);
        self.put(Some(key), entry);
    }

    /// Marks a call as refused by a person or a rule.
    pub fn deny(&mut self, key: &str) {
        let Some(tool) = self.by_key.get(key).and_then(|&index| self.all[index].tool.as_mut()) else { return };
        self.revision += u64::from(!tool.denied);
        (tool.failed, tool.denied) = (true, true);
    }

    /// Says whether the last entry is a denied call. Some agents end the turn there, and record that as an interrupt.
    pub fn ends_in_denial(&self) -> bool {
        self.all.last().and_then(|entry| entry.tool.as_ref()).is_some_and(|tool| tool.denied)
    }

    /// Marks the turn as interrupted at its last entry. An interrupt that comes again under its key changes nothing.
    pub fn interrupt(&mut self, key: Option<&str>) {
        if key.is_some_and(|key| !self.interrupts.insert(key.into())) {
            return;
        }
        let start = self.all.iter().rposition(|entry| entry.role == ChatRole::User).unwrap_or(0);
        let last = self.all.len().saturating_sub(1);
        self.all[start..].iter_mut().for_each(|entry| entry.interrupted = entry.index == last);
        self.revision += 1;
    }

    /// Marks the message that was the last entry at this time as interrupted, if it never got a reply.
    pub fn interrupt_unanswered(&mut self, at: i64) {
        let next = self.all.partition_point(|entry| entry.at.is_some_and(|written| written <= at));
        let is_unanswered = self.all.get(next).is_none_or(|entry| entry.role == ChatRole::User);
        if let Some(entry) = self.all[..next].last_mut().filter(|it| it.role == ChatRole::User && is_unanswered) {
            self.revision += u64::from(!std::mem::replace(&mut entry.interrupted, true));
        }
    }

    pub fn tool(&self, key: &str) -> Option<&ChatTool> {
        self.all[*self.by_key.get(key)?].tool.as_ref()
    }

    fn put(&mut self, key: Option<&str>, mut entry: ChatEntry) {
        entry.index = key.map_or(self.all.len(), |key| *self.by_key.entry(key.into()).or_insert(self.all.len()));
        entry.interrupted = self.all.get(entry.index).is_some_and(|known| known.interrupted);
        match self.all.get_mut(entry.index) {
            Some(known) if *known == entry => return,
            Some(known) => *known = entry,
            None => self.all.push(entry),
        }
        self.revision += 1;
    }
}

/// Describes a tool call. A call of a shell tool shows its command, and any other its arguments.
pub fn tool(name: &str, command: Option<&str>, arguments: &Value) -> ChatTool {
    let details = || describe::text(arguments).or_else(|| describe::arguments(arguments));
    ChatTool {
        name: bounded(name, MAX_NAME_BYTES),
        command: command.map(|command| bounded(command, MAX_TOOL_BYTES)),
        details: command.is_none().then(details).flatten().map(|details| bounded(&details, MAX_TOOL_BYTES)),
        ..ChatTool::default()
    }
}

/// Says whether a call's error is a refusal by sayso's hook. A command's own output must not be passed in.
pub fn is_saysos_refusal(error: &str) -> bool {
    REFUSALS.iter().any(|start| error.starts_with(start))
}

/// Converts a time from RFC 3339 to milliseconds since the Unix epoch.
pub fn time(value: &Value) -> Option<i64> {
    humantime::parse_rfc3339(value.as_str()?).ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

/// Shortens a text by cutting out its middle, since a command's answer stands at its end.
fn bounded(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(max_bytes / 2), text.ceil_char_boundary(text.len() - max_bytes / 2));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

#[test]
fn reading_the_same_call_again_is_no_change() {
    let mut entries = Entries::default();
    let mut read = || {
        entries.call("a", tool("sh", Some("ls"), &Value::Null), None);
        entries.finish("a", &"€".repeat(MAX_TOOL_BYTES), true);
        (entries.revision(), entries.all().to_vec())
    };
    assert_eq!(read(), read());
    assert!(entries.tool("a").unwrap().result.as_ref().unwrap().len() < MAX_TOOL_BYTES + 64);
}

#[test]
fn an_interrupt_marks_its_turn_once_and_no_turn_that_was_answered() {
    let mut entries = Entries::default();
    for (at, role) in [(10, ChatRole::User), (20, ChatRole::Agent), (30, ChatRole::User), (40, ChatRole::User)] {
        entries.say(None, role, "Words", Some(at));
    }
    let marks = |entries: &Entries| entries.all().iter().map(|it| u8::from(it.interrupted)).collect::<Vec<_>>();
    [5, 15, 25, 35, 45].into_iter().for_each(|at| entries.interrupt_unanswered(at));
    assert_eq!(marks(&entries), [0, 0, 1, 1]);
    entries.say(None, ChatRole::Agent, "Half a", Some(50));
    entries.interrupt(Some("a"));
    entries.interrupt_unanswered(45);
    entries.say(None, ChatRole::User, "Go on", Some(60));
    entries.interrupt(Some("a"));
    assert_eq!(marks(&entries), [0, 0, 1, 0, 1, 0]);
}
