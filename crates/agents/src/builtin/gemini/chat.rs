//! The conversation in `tmp/PROJECT/chats/session-TIME-ID.jsonl`, where a message is written again each time it grows.

use std::path::Path;

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{HOME_VARIABLE, endings::ending, messages::GUARD, uploads};
use crate::{
    Ending,
    seam::describe::list,
    transcript::{
        Entries, Reader, Transcripts,
        sources::{json_lines, name_ends_with, tagged, texts, within},
        time, tool,
    },
};

pub const TRANSCRIPTS: Transcripts =
    Transcripts { home: |run| run.home_folder(HOME_VARIABLE, "").join(".gemini/tmp"), open };

/// A file's name has this much of the conversation's id.
const ID_BYTES: usize = 8;
/// A text that Gemini CLI writes in the user's name starts with one of these.
const INJECTED: [&str; 4] = ["<session_context>", "<hook_context>", "<state_snapshot>", "System: "];
/// Gemini CLI writes this in the model's name before the message that follows an interrupt.
const FILLER: &str = "[The previous response was interrupted before it completed.]";

/// Opens every file of the conversation, because resuming can leave a second one under the same id.
fn open(home: &Path, id: &str) -> Option<Reader> {
    let name = format!("-{}.jsonl", id.get(..ID_BYTES)?);
    let files = within(home.into()).flat_map(|project| within(project.join("chats")));
    let mut readers: Vec<_> = files.filter(|it| name_ends_with(it, &name)).map(|it| json_lines(it, take)).collect();
    (!readers.is_empty()).then_some(())?;
    Some(Box::new(move |entries| readers.iter_mut().rev().for_each(|read| read(entries))))
}

pub fn has_message(home: &Path, id: &str) -> bool {
    let mut entries = Entries::default();
    open(home, id).into_iter().for_each(|mut read| read(&mut entries));
    !entries.all().is_empty()
}

fn take(message: &Value, entries: &mut Entries) {
    let (key, at) = (message["id"].as_str(), time(&message["timestamp"]));
    let role = match message["type"].as_str() {
        Some("user") => ChatRole::User,
        Some("gemini") => ChatRole::Agent,
        Some("info") if message["content"] == "Request cancelled." && !entries.ends_in_denial() => {
            return entries.interrupt(key);
        }
        _ => return,
    };
    // The content has the text of every file that the message names.
    let content = message.get("displayContent").filter(|it| !it.is_null()).unwrap_or(&message["content"]);
    let own = texts(content).filter(|text| role == ChatRole::Agent || !INJECTED.iter().any(|it| text.starts_with(it)));
    let own = own.filter(|text| *text != FILLER);
    entries.say(key, role, uploads::without_notes(own.collect::<String>().trim_start_matches(GUARD)), at);
    for call in list(&message["toolCalls"]) {
        let field = |name: &str| call[name].as_str().unwrap_or_default();
        let is_shell = field("name") == "run_shell_command";
        let command = call["args"]["command"].as_str().filter(|_| is_shell);
        entries.call(field("id"), tool(field("name"), command, &call["args"]), at);
        if matches!(field("status"), "success" | "error" | "cancelled") {
            let response = &call["result"][0]["functionResponse"]["response"];
            let output = response["error"].as_str().or(response["output"].as_str()).unwrap_or_default();
            let output = output.split("\n\n<hook_context>").next().unwrap_or_default();
            let output = tagged(output, "untrusted_context").map_or(output, str::trim);
            let (output, exited_badly) = if is_shell { shell_output(output) } else { (output, false) };
            entries.finish(field("id"), output, exited_badly || field("status") != "success");
        }
        if matches!(ending(call), Some(Ending::RefusedAtDesk | Ending::Stopped)) {
            entries.deny(field("id"));
        }
    }
}

/// Gives a command's output without the labels around it, and says whether it failed. Only a failure has an exit code.
fn shell_output(labelled: &str) -> (&str, bool) {
    let output = labelled.strip_prefix("Output: ").unwrap_or(labelled);
    let output = output.rsplit_once("\nProcess Group PGID: ").map_or(output, |(output, _)| output);
    (output, output.lines().last().is_some_and(|line| line.starts_with("Exit Code: ")))
}
