//! What Claude Code's transcript says of a message that was typed.

use std::path::PathBuf;

use sayso_system::clock::unix_ms;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{transcript, wording};
use crate::{
    Message, Receipt,
    transcript::{followed::Followed, growing_file::JsonLines, sources::joined, time},
};

/// A command that is unknown is recorded as such within this time. Some that are known leave no record at all.
const UNKNOWN_COMMAND_DUE_MS: u64 = 1500;

#[derive(Serialize, Deserialize)]
struct Mark {
    at_ms: i64,
    /// The length of each transcript that the session had then.
    lengths: Vec<(PathBuf, u64)>,
}

pub fn mark(followed: &Followed) -> Value {
    let length = |path: &PathBuf| (path.clone(), path.metadata().map_or(0, |it| it.len()));
    json!(Mark { at_ms: unix_ms(), lengths: followed.paths().iter().map(length).collect() })
}

pub fn receipt(followed: &Followed, message: &Message, mark: &Value) -> Receipt {
    // With no hook heard, as when the user has turned hooks off, the transcript is unknown.
    let Some(mark) = Mark::deserialize(mark).ok().filter(|mark| !mark.lengths.is_empty()) else {
        return Receipt::NotKept;
    };
    let found = find_since(followed, &mark, |line| said_by(line, message));
    let is_unrecorded = message.is_command && unix_ms().abs_diff(mark.at_ms) > UNKNOWN_COMMAND_DUE_MS;
    found.unwrap_or(if is_unrecorded { Receipt::NotKept } else { Receipt::Missing })
}

/// Says whether the conversation lacks a message that Claude Code has taken, which is then only in its queue.
pub fn may_be_queued(followed: &Followed, message: &Message, mark: &Value) -> bool {
    let mark = Mark::deserialize(mark).ok().filter(|mark| !mark.lengths.is_empty());
    mark.is_some_and(|mark| find_since(followed, &mark, |line| takes_up(line, message).then_some(())).is_none())
}

fn find_since<T>(followed: &Followed, mark: &Mark, find: impl Fn(&Value) -> Option<T>) -> Option<T> {
    followed.paths().iter().find_map(|path| {
        let length = mark.lengths.iter().find(|(known, _)| known == path).map(|(_, length)| *length);
        let mut lines = JsonLines::from_byte(path.clone(), length.unwrap_or(0));
        // The clock can be set, so it decides only for a conversation that the desk has opened since.
        let is_new = |line: &Value| length.is_some() || time(&line["timestamp"]).is_none_or(|at| at >= mark.at_ms);
        lines.read_new().filter(is_new).find_map(|line| find(&line))
    })
}

/// Says whether the line puts the message into the conversation, as a prompt or as an addition to a running turn.
fn takes_up(line: &Value, message: &Message) -> bool {
    let attachment = &line["attachment"];
    let added = (attachment["type"] == "queued_command").then(|| joined(&attachment["prompt"]));
    added.or_else(|| transcript::prompt(line)).is_some_and(|prompt| wording::has_words_of(&prompt, &message.text))
}

fn said_by(line: &Value, message: &Message) -> Option<Receipt> {
    let content = line["content"].as_str().unwrap_or_default();
    // What it said of a command typed at the desk may be written down only after the next message was sent.
    let command = message.text.split_whitespace().next().filter(|word| word.starts_with('/'));
    let unknown = content.strip_prefix("Unknown command: ").filter(|_| line["type"] == "system");
    if unknown.zip(command).is_some_and(|(named, command)| named.trim_start_matches('/').starts_with(&command[1..])) {
        return Some(Receipt::Refused("Claude Code has no such command"));
    }
    if line["type"] == "system" && content.starts_with("UserPromptSubmit operation blocked") {
        return Some(Receipt::Refused("one of your own hooks in Claude Code blocked it"));
    }
    if message.is_command {
        let names_one = |text: &str| text.contains("<command-name>");
        return (names_one(content) || line["message"]["content"].as_str().is_some_and(names_one))
            .then_some(Receipt::Taken);
    }
    // Its queue outlasts an interrupt, after which what waits there begins the next turn.
    let queued =
        (line["operation"] == "enqueue" && !content.starts_with("<task-notification>")).then(|| content.into());
    // A prompt that comes out of the queue is an earlier message.
    let prompt = queued.or_else(|| transcript::prompt(line).filter(|_| line["promptSource"] != "queued"))?;
    wording::has_words_of(&prompt, &message.text).then_some(Receipt::Taken)
}

#[test]
fn only_a_new_prompt_or_a_place_in_the_queue_is_a_receipt() {
    let message = Message { id: "a".into(), text: "go on".into(), wrapped: "go on ".into(), is_command: false };
    let prompt =
        |text: &str, source: &str| json!({"type": "user", "message": {"content": text}, "promptSource": source});
    for (line, is_taken) in [
        (prompt("go on", "typed"), true),
        (json!({"type": "queue-operation", "operation": "enqueue", "content": "go on"}), true),
        (prompt("go on", "queued"), false),
        (prompt("stop", "typed"), false),
        (json!({"type": "assistant", "message": {"content": "go on"}}), false),
    ] {
        assert_eq!(said_by(&line, &message), is_taken.then_some(Receipt::Taken), "{line}");
    }
}

#[test]
fn a_place_in_the_queue_is_none_in_the_conversation() {
    let message = Message { id: "a".into(), text: "go on".into(), wrapped: "go on ".into(), is_command: false };
    for (line, is_taken_up) in [
        (json!({"type": "queue-operation", "operation": "enqueue", "content": "go on"}), false),
        (json!({"type": "user", "message": {"content": "stop"}, "promptSource": "queued"}), false),
        (json!({"type": "user", "message": {"content": "go on"}, "promptSource": "queued"}), true),
        (json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "go on"}}), true),
    ] {
        assert_eq!(takes_up(&line, &message), is_taken_up, "{line}");
    }
}
