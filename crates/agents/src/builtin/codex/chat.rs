//! The conversation in Codex's transcripts.

use std::path::Path;

use sayso_protocol::ChatRole;
use serde_json::Value;

use super::{rollouts, transcript::STOPPED};
use crate::{
    parse_json,
    seam::describe::list,
    transcript::{Entries, Reader, Transcripts, growing_file::JsonLines, sources::joined, time, tool},
};

pub const TRANSCRIPTS: Transcripts =
    Transcripts { home: |run| run.home_folder("CODEX_HOME", ".codex").join("sessions"), open };

/// A new part of a conversation is looked for in the folders of this many of the latest days.
const RECENT_DAYS: usize = 2;

fn open(home: &Path, id: &str) -> Option<Reader> {
    let (home, id) = (home.to_path_buf(), id.to_string());
    let (mut lines, mut is_new) = (JsonLines::new(rollouts::newest(&home, &id, usize::MAX)?), true);
    Some(Box::new(move |entries| {
        if let Some(part) = rollouts::newest(&home, &id, RECENT_DAYS).filter(|part| *part != lines.path) {
            (lines, is_new) = (JsonLines::new(part), true);
        }
        // A file's first line, which says what comes before it, may be written a moment after the file is made.
        let mut new = lines.read_new().peekable();
        if new.peek().is_some() && std::mem::take(&mut is_new) {
            entries.clear();
            rollouts::read_earlier(&home, new.peek().unwrap_or(&Value::Null), |line| take(line, entries));
        }
        new.for_each(|line| take(&line, entries));
    }))
}

/// How the output of a call starts that could not run.
const NOT_RUN: [&str; 2] = ["exec_command failed", "aborted"];
/// How the output of a call ends that an interrupt has cut short.
const ABORTED: &str = "\naborted by user";

/// Messages come from events, which leave injected context out. Calls come from the model's items, which are earlier.
fn take(line: &Value, entries: &mut Entries) {
    let (payload, at) = (&line["payload"], time(&line["timestamp"]));
    let field = |name: &str| payload[name].as_str().unwrap_or_default();
    match field("type") {
        "item_completed" => take_item(&payload["item"], at, entries),
        "turn_aborted" if field("reason") == "interrupted" && !entries.ends_in_denial() => entries.interrupt(None),
        "function_call" => {
            let arguments: Value = parse_json(field("arguments").as_bytes()).unwrap_or_default();
            let is_shell = matches!(field("name"), "exec_command" | "shell_command");
            let command = arguments["cmd"].as_str().or(arguments["command"].as_str()).filter(|_| is_shell);
            entries.call(field("call_id"), tool(field("name"), command, &arguments), at);
        }
        "custom_tool_call" => entries.call(field("call_id"), tool(field("name"), None, &payload["input"]), at),
        "function_call_output" | "custom_tool_call_output" => {
            let output = joined(&payload["output"]);
            let failed = NOT_RUN.iter().any(|start| output.starts_with(start)) || output.ends_with(ABORTED);
            let body = output.split_once("\nOutput:\n").filter(|(header, _)| header.contains("Wall time: "));
            if entries.tool(field("call_id")).is_some_and(|call| call.result.is_none()) {
                entries.finish(field("call_id"), body.map_or(&output, |(_, body)| body), failed);
            }
            if STOPPED.iter().any(|start| output.starts_with(start)) {
                entries.deny(field("call_id"));
            }
        }
        _ => {}
    }
}

fn take_item(item: &Value, at: Option<i64>, entries: &mut Entries) {
    let field = |name: &str| item[name].as_str().unwrap_or_default();
    let call = match field("type") {
        "UserMessage" => return entries.say(None, ChatRole::User, &joined(&item["content"]), at),
        "AgentMessage" => return entries.say(None, ChatRole::Agent, &joined(&item["content"]), at),
        "Plan" => return entries.say(None, ChatRole::Agent, field("text"), at),
        "CommandExecution" => tool("exec_command", list(&item["command"]).last().and_then(Value::as_str), item),
        "FileChange" => tool("apply_patch", None, &item["changes"]),
        _ => return,
    };
    if entries.tool(field("id")).is_none() {
        entries.call(field("id"), call, at);
    }
    let output = item["aggregated_output"].as_str().map_or([field("stdout"), field("stderr")].concat(), String::from);
    let result = if field("status") == "declined" { "declined" } else { &output };
    entries.finish(field("id"), result, field("status") != "completed");
    if field("status") == "declined" {
        entries.deny(field("id"));
    }
}

#[test]
fn an_undone_turn_leaves_the_chat_and_a_fork_has_the_turns_before_it() {
    use serde_json::json;
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, base: Value, first: u64, texts: &[&str]| {
        let said = (first..).zip(texts).map(|(ordinal, text)| {
            json!({"ordinal": ordinal, "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": text}}})
        });
        let lines: Vec<_> = [json!({"payload": {"history_base": base}})].into_iter().chain(said).collect();
        let day = home.path().join("2026/01/01");
        std::fs::create_dir_all(&day).unwrap();
        std::fs::write(day.join(name), crate::testing::messages::as_lines(&lines)).unwrap();
    };
    let base = |id: &str, end: u64| json!({"thread_id": id, "end_ordinal_exclusive": end});
    let read = |reader: &mut Reader, entries: &mut Entries| {
        reader(entries);
        entries.all().iter().map(|it| it.text.clone()).collect::<Vec<_>>()
    };
    write("rollout-1-a.jsonl", Value::Null, 1, &["one", "two"]);
    let (mut reader, mut entries) = (open(home.path(), "a").unwrap(), Entries::default());
    assert_eq!(read(&mut reader, &mut entries), ["one", "two"]);
    write("rollout-2-a_p.jsonl", base("a", 2), 3, &["two again"]);
    assert_eq!(read(&mut reader, &mut entries), ["one", "two again"]);
    write("rollout-3-f.jsonl", base("p", 4), 5, &["forked"]);
    assert_eq!(read(&mut open(home.path(), "f").unwrap(), &mut Entries::default()), ["one", "two again", "forked"]);
}
