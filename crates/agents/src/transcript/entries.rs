//! The entries of one conversation, each of a bounded size.

use std::{collections::HashMap, time::UNIX_EPOCH};

use sayso_protocol::{ChatEntry, ChatRole, ChatTool};
use serde_json::Value;

use crate::seam::describe;

const MAX_TEXT_BYTES: usize = 64 << 10;
/// A tool's command, details and result may each have this many bytes.
const MAX_TOOL_BYTES: usize = 8 << 10;
const MAX_NAME_BYTES: usize = 256;
const HINT: &str = "[sayso hint: ";

/// The entries in order. One that comes again under its key keeps its place.
#[derive(Default)]
pub struct Entries {
    all: Vec<ChatEntry>,
    by_key: HashMap<String, usize>,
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
            self.put(key, ChatEntry { index: 0, role, text, at, tool: None });
        }
    }

    /// Adds or updates a tool call. One that is known already keeps its result.
    pub fn call(&mut self, key: &str, tool: ChatTool, at: Option<i64>) {
        let (result, failed) = self.tool(key).map(|known| (known.result.clone(), known.failed)).unwrap_or_default();
        let tool = Some(ChatTool { result, failed, ..tool });
        self.put(Some(key), ChatEntry { index: 0, role: ChatRole::Tool, text: String::new(), at, tool });
    }

    pub fn finish(&mut self, key: &str, result: &str, failed: bool) {
        let Some(mut entry) = self.by_key.get(key).map(|&index| self.all[index].clone()) else { return };
        let Some(tool) = &mut entry.tool else { return };
        let result: String = result.split_inclusive('\n').filter(|line| !line.starts_with(HINT)).collect();
        (tool.result, tool.failed) = (Some(bounded(result.trim_end(), MAX_TOOL_BYTES)), failed);
        self.put(Some(key), entry);
    }

    pub fn tool(&self, key: &str) -> Option<&ChatTool> {
        self.all[*self.by_key.get(key)?].tool.as_ref()
    }

    fn put(&mut self, key: Option<&str>, mut entry: ChatEntry) {
        entry.index = key.map_or(self.all.len(), |key| *self.by_key.entry(key.into()).or_insert(self.all.len()));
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
