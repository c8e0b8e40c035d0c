//! Turning a chat whose entries can change into updates that say each thing once.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    ContentChunk, MessageId, SessionUpdate, ToolCall, ToolCallContent, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use sayso_protocol::{Chat, ChatEntry, ChatRole, ChatTool};
use serde_json::json;

use super::markdown::{fenced, title};

/// How far from the end of the chat any entry is watched for changes, and how far a call that has no result.
const WATCHED_ENTRIES: usize = 8;
const WATCHED_FOR_RESULT: usize = 200;

#[derive(Default)]
pub struct Relay {
    conversation: Option<String>,
    /// The first index that the client has not seen.
    next: usize,
    /// Entries that may still change, as the client last saw them.
    watched: BTreeMap<usize, ChatEntry>,
    /// The client has its own prompt already.
    awaits_echo: bool,
    turn_start: usize,
}

impl Relay {
    pub fn first_unsettled(&self) -> usize {
        self.watched.keys().next().copied().unwrap_or(self.next)
    }

    /// Returns whether the page is of another conversation, which must be read from its start.
    pub fn switch_to(&mut self, page: &Chat) -> bool {
        let switches = page.conversation != self.conversation;
        if switches {
            *self = Self { conversation: page.conversation.clone(), awaits_echo: self.awaits_echo, ..Self::default() };
        } else if (1..self.next).contains(&page.total) {
            // It was rewound, so these indexes will be used again.
            (self.next, self.turn_start) = (page.total, self.turn_start.min(page.total));
            self.watched.retain(|index, _| *index < page.total);
        }
        switches
    }

    pub fn begin_turn(&mut self) {
        (self.awaits_echo, self.turn_start) = (true, self.next);
    }

    pub fn end_turn(&mut self) {
        self.awaits_echo = false;
    }

    pub fn is_empty(&self) -> bool {
        self.next == 0
    }

    pub fn has_replied(&self) -> bool {
        let last = self.watched.values().next_back();
        last.is_some_and(|entry| entry.role == ChatRole::Agent && entry.index >= self.turn_start)
    }

    pub fn take(&mut self, entry: ChatEntry) -> Option<SessionUpdate> {
        let known = self.watched.get(&entry.index);
        if known == Some(&entry) || (known.is_none() && entry.index < self.next) {
            return None;
        }
        let id = format!("{}-{}", self.conversation.as_deref().unwrap_or_default(), entry.index);
        let chunk = |text: String| ContentChunk::new(text.into()).message_id(MessageId::from(id.clone()));
        let update = match (&entry.tool, entry.role, known) {
            (Some(tool), _, None) => Some(SessionUpdate::ToolCall(call(id, tool))),
            (Some(tool), _, Some(_)) => Some(SessionUpdate::ToolCallUpdate(as_update(call(id, tool)))),
            (None, ChatRole::User, Some(_)) => None,
            (None, ChatRole::User, None) if std::mem::take(&mut self.awaits_echo) => None,
            (None, ChatRole::User, None) => Some(SessionUpdate::UserMessageChunk(chunk(entry.text.clone()))),
            (None, _, _) => self.unsaid(&entry).map(chunk).map(SessionUpdate::AgentMessageChunk),
        };
        self.watch(entry);
        update
    }

    /// Clients join chunks as they come, so a message that follows another starts a paragraph.
    fn unsaid(&self, entry: &ChatEntry) -> Option<String> {
        let previous = self.watched.range(..=entry.index).next_back().map(|(_, previous)| previous);
        let grown = previous.filter(|it| it.index == entry.index).and_then(|it| entry.text.strip_prefix(&it.text));
        let gap = if previous.is_some_and(|it| it.role == ChatRole::Agent) { "\n\n" } else { "" };
        Some(grown.map_or_else(|| format!("{gap}{}", entry.text), Into::into)).filter(|text| !text.is_empty())
    }

    fn watch(&mut self, entry: ChatEntry) {
        self.next = self.next.max(entry.index + 1);
        self.watched.insert(entry.index, entry);
        self.watched.retain(|index, entry| {
            let is_running = entry.tool.as_ref().is_some_and(|tool| tool.result.is_none());
            self.next - index <= if is_running { WATCHED_FOR_RESULT } else { WATCHED_ENTRIES }
        });
    }
}

fn call(id: String, tool: &ChatTool) -> ToolCall {
    let status = match tool.result {
        None => ToolCallStatus::InProgress,
        Some(_) if tool.failed => ToolCallStatus::Failed,
        Some(_) => ToolCallStatus::Completed,
    };
    let shown = [&tool.details, &tool.result].into_iter().flatten().filter(|text| !text.is_empty());
    ToolCall::new(id, title(tool.command.as_deref().unwrap_or(&tool.name)))
        .kind(if tool.command.is_some() { ToolKind::Execute } else { ToolKind::Other })
        .status(status)
        .content(shown.map(|text| ToolCallContent::from(fenced(text))).collect())
        .raw_input(tool.command.as_ref().map(|command| json!({"command": command})))
}

pub fn as_update(call: ToolCall) -> ToolCallUpdate {
    let fields = ToolCallUpdateFields::new().title(call.title).kind(call.kind).status(call.status);
    ToolCallUpdate::new(call.tool_call_id, fields.content(call.content).raw_input(call.raw_input))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn said(index: usize, role: ChatRole, text: &str) -> ChatEntry {
        ChatEntry { index, role, text: text.into(), at: None, tool: None, interrupted: false }
    }

    #[test]
    fn text_is_told_once_as_it_grows_and_the_prompt_is_not_echoed() {
        let mut relay = Relay::default();
        relay.begin_turn();
        let entries = [
            said(0, ChatRole::User, "Hi"),
            said(1, ChatRole::Agent, "Hel"),
            said(1, ChatRole::Agent, "Hel"),
            said(1, ChatRole::Agent, "Hello"),
            said(2, ChatRole::Agent, "More"),
            said(3, ChatRole::User, "From the desk"),
        ];
        let updates = entries.into_iter().filter_map(|entry| relay.take(entry));
        let texts: Vec<Value> = updates.map(|update| json!(update)["content"]["text"].clone()).collect();
        assert_eq!(texts, ["Hel", "lo", "\n\nMore", "From the desk"]);
    }

    #[test]
    fn a_result_arrives_however_much_was_said_since_its_call() {
        let mut relay = Relay::default();
        let ran = |result: Option<&str>| ChatEntry {
            tool: Some(ChatTool { result: result.map(Into::into), failed: true, ..ChatTool::default() }),
            ..said(0, ChatRole::Tool, "")
        };
        relay.take(ran(None));
        (1..=2 * WATCHED_ENTRIES).for_each(|index| drop(relay.take(said(index, ChatRole::Agent, "Waiting"))));
        assert_eq!(relay.first_unsettled(), 0);
        assert_eq!(json!(relay.take(ran(Some("No"))))["status"], "failed");
        assert!(relay.first_unsettled() > 0 && relay.take(ran(Some("No"))).is_none());
    }
}
