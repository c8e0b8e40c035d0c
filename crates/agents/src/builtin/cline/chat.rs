//! The conversation in `sessions/ID/ID.messages.json`, which is written anew each time.

use std::path::{Path, PathBuf};

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{home::UserHome, hooks::is_refusal};
use crate::{
    parse_json,
    seam::describe::{self, list},
    transcript::{
        Entries, Reader, Transcripts, is_saysos_refusal,
        sources::{joined, name_ends_with, on_change, tagged, texts, within},
        tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts { home: |run| UserHome::of(run).conversations(run), open };

/// The error of a command that an interrupt has cut short.
const ABORTED: &str = "Command failed: Command was aborted";

fn file(home: &Path, id: &str) -> Option<PathBuf> {
    let folder = within(home.into()).find(|folder| name_ends_with(folder, &format!("/{id}")))?;
    Some(folder.join(format!("{id}.messages.json")))
}

fn read(file: &Path) -> Option<Value> {
    parse_json(&file.is_file().then(|| std::fs::read(file).ok())??).ok()
}

pub fn has_messages(home: &Path, id: &str) -> bool {
    file(home, id).and_then(|file| read(&file)).is_some_and(|transcript| !list(&transcript["messages"]).is_empty())
}

fn open(home: &Path, id: &str) -> Option<Reader> {
    let file = file(home, id)?;
    Some(on_change(vec![file.clone()], move |entries| {
        let transcript = read(&file)?;
        list(&transcript["messages"]).iter().enumerate().for_each(|(index, message)| take(index, message, entries));
        Some(())
    }))
}

fn take(index: usize, message: &Value, entries: &mut Entries) {
    let (content, at) = (&message["content"], message["ts"].as_i64());
    let key = describe::text(&message["id"]).unwrap_or(index.to_string());
    if message["role"] == "assistant" {
        entries.say(Some(&key), ChatRole::Agent, &joined(content), at);
    } else {
        // With auto-approve on, a call that sayso has emptied only fails, and the reason follows as the hook's context.
        for (call, _) in texts(content).filter_map(hook_context).filter(|(_, said)| is_saysos_refusal(said)) {
            entries.deny(&call);
        }
        // Whatever is not wrapped was added by Cline or by a hook.
        let typed = texts(content).filter_map(|text| tagged(text, "user_input").or(tagged(text, "user_command")));
        entries.say(Some(&key), ChatRole::User, &typed.collect::<Vec<_>>().join("\n"), at);
    }
    for block in list(content) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "tool_use" => {
                let commands: Option<Vec<_>> = list(&block["input"]["commands"]).iter().map(Value::as_str).collect();
                let command = commands.filter(|it| field("name") == "run_commands" && !it.is_empty());
                let command = command.map(|commands| commands.join("\n"));
                entries.call(field("id"), tool(field("name"), command.as_deref(), &block["input"]), at);
            }
            "tool_result" => {
                let parsed: Value =
                    parse_json(field("content").as_bytes()).unwrap_or_else(|_| block["content"].clone());
                let parts = if parsed.is_array() { list(&parsed) } else { std::slice::from_ref(&parsed) };
                let failed = block["is_error"] == true || parts.iter().any(|part| part["success"] == false);
                entries.finish(field("tool_use_id"), &parts.iter().map(shown).collect::<Vec<_>>().join("\n"), failed);
                if block["is_error"] == true && parsed["error"].as_str().is_some_and(is_refusal) {
                    entries.deny(field("tool_use_id"));
                }
                if parts.iter().any(|part| part["error"] == ABORTED) {
                    entries.interrupt(Some(field("tool_use_id")));
                }
            }
            _ => {}
        }
    }
}

/// Gives the id of a call, and what a hook said before it. Cline doubles each underscore in the id.
fn hook_context(text: &str) -> Option<(String, &str)> {
    let (opening, said) = text.strip_prefix("<hook_context source=\"PreToolUse\"")?.split_once(">\n")?;
    let (id, _) = opening.split_once("tool_call_id=\"")?.1.split_once('"')?;
    Some((id.replace("__", "_"), said))
}

/// One part of a result, such as that of one command among several.
fn shown(part: &Value) -> String {
    let text = [&part["result"], &part["error"], &part["text"], part].into_iter().find_map(describe::text);
    text.or_else(|| part.get("result").is_none().then(|| describe::arguments(part))?).unwrap_or_default()
}
