//! The conversation in pi's session file. Its lines form a tree, and the chat is the branch that pi is on.

use std::path::{Path, PathBuf};

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::tools::SHELLS;
use crate::{
    seam::describe::list,
    transcript::{
        Entries, Reader, Transcripts, growing_file::JsonLines, is_saysos_refusal, sources::joined, time, tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| conversations(&run.places.folder), open };

/// Flags, variables and settings can all move pi's files, so the extension notes here where each one is. It adds a
/// note at each move in the tree, of which pi's file shows nothing until its next line.
pub fn conversations(session_folder: &Path) -> PathBuf {
    session_folder.join("pi/conversations.jsonl")
}

/// Gives the file in which pi keeps this conversation, once that has a message.
pub fn transcript(conversations: &Path, id: &str) -> Option<PathBuf> {
    let note = newest_note(&mut JsonLines::new(conversations.into()), id)?;
    note["file"].as_str().map(PathBuf::from).filter(|file| file.is_file())
}

fn newest_note(notes: &mut JsonLines, id: &str) -> Option<Value> {
    notes.read_new().filter(|note| note["id"] == id).last()
}

fn open(conversations: &Path, id: &str) -> Option<Reader> {
    let (mut lines, mut notes) = (JsonLines::new(transcript(conversations, id)?), JsonLines::new(conversations.into()));
    let (id, mut note, mut last, mut leaf) = (id.to_owned(), Value::Null, Value::Null, Value::Null);
    Some(Box::new(move |entries| {
        note = newest_note(&mut notes, &id).unwrap_or_else(|| note.take());
        let mut has_branched = false;
        for line in lines.read_new().filter(is_in_tree) {
            has_branched |= line["parentId"] != std::mem::replace(&mut leaf, line["id"].clone());
            last = leaf.clone();
            take(&line, entries);
        }
        if note["last"] == last && note["leaf"] != leaf {
            (leaf, has_branched) = (note["leaf"].clone(), true);
        }
        if has_branched {
            entries.clear();
            branch(&lines.path, leaf.clone()).iter().rev().for_each(|line| take(line, entries));
        }
    }))
}

/// Gives the command that pi has expanded into this message, if it is a skill's.
fn skill_command(text: &str) -> Option<String> {
    let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once("\" location=\"")?;
    let words = rest.split_once("\n</skill>\n\n").map(|it| it.1).or(rest.ends_with("\n</skill>").then_some(""))?;
    Some(format!("/skill:{name} {words}"))
}

fn is_in_tree(line: &Value) -> bool {
    line.get("parentId").is_some()
}

/// Gives the line with this id, and then those that it descends from.
fn branch(file: &Path, mut wanted: Value) -> Vec<Value> {
    let lines: Vec<_> = JsonLines::new(file.into()).read_new().filter(is_in_tree).collect();
    let is_next = |line: &Value| {
        let is_wanted = line["id"] == wanted;
        if is_wanted {
            wanted = line["parentId"].clone();
        }
        is_wanted
    };
    lines.into_iter().rev().filter(is_next).collect()
}

fn take(line: &Value, entries: &mut Entries) {
    let (message, at) = (&line["message"], time(&line["timestamp"]));
    let text = joined(&message["content"]);
    match message["role"].as_str().unwrap_or_default() {
        "user" => entries.say(None, ChatRole::User, &skill_command(&text).unwrap_or(text), at),
        "assistant" => {
            entries.say(None, ChatRole::Agent, &text, at);
            for call in list(&message["content"]).iter().filter(|part| part["type"] == "toolCall") {
                let (Some(id), Some(name)) = (call["id"].as_str(), call["name"].as_str()) else { continue };
                let command = call["arguments"]["command"].as_str().filter(|_| SHELLS.contains(&name));
                entries.call(id, tool(name, command, &call["arguments"]), at);
            }
            if message["stopReason"] == "aborted" {
                entries.interrupt(None);
            } else if message["stopReason"] == "error" {
                let why = message["errorMessage"].as_str().unwrap_or("the model gave no reason");
                entries.say(None, ChatRole::Agent, &format!("Error: {why}"), at);
            }
        }
        "toolResult" => {
            let (id, failed) = (message["toolCallId"].as_str().unwrap_or_default(), message["isError"] == true);
            entries.finish(id, &text, failed);
            // Only a call that ran has a duration.
            if failed && message["durationMs"].is_null() && is_saysos_refusal(&text) {
                entries.deny(id);
            }
        }
        _ => {}
    }
}
