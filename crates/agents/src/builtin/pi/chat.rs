//! The conversation in pi's session file. Its lines form a tree, and the chat is the branch that ends at the last one.

use std::path::Path;

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{journal, tools::SHELLS};
use crate::{
    seam::describe::list,
    transcript::{
        Entries, Reader, Transcripts, growing_file::JsonLines, is_saysos_refusal, sources::joined, time, tool,
    },
};

/// Flags, variables and settings can all move the file, so the journal says where it is.
pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| journal::file(&run.places.folder), open };

fn open(journal: &Path, id: &str) -> Option<Reader> {
    let (mut lines, mut leaf) = (JsonLines::new(journal::transcript(journal, id)?), Value::Null);
    Some(Box::new(move |entries| {
        let mut has_branched = false;
        for line in lines.read_new().filter(is_in_tree) {
            has_branched |= line["parentId"] != std::mem::replace(&mut leaf, line["id"].clone());
            take(&line, entries);
        }
        if has_branched {
            entries.clear();
            branch(&lines.path, leaf.clone()).iter().rev().for_each(|line| take(line, entries));
        }
    }))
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
        "user" => entries.say(None, ChatRole::User, &text, at),
        "assistant" => {
            entries.say(None, ChatRole::Agent, &text, at);
            for call in list(&message["content"]).iter().filter(|part| part["type"] == "toolCall") {
                let (Some(id), Some(name)) = (call["id"].as_str(), call["name"].as_str()) else { continue };
                let command = call["arguments"]["command"].as_str().filter(|_| SHELLS.contains(&name));
                entries.call(id, tool(name, command, &call["arguments"]), at);
            }
            if message["stopReason"] == "aborted" {
                entries.interrupt(None);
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
