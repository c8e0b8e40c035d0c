//! The conversation in `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.

use sayso_protocol::ChatRole;
use serde_json::Value;

use crate::{
    parse_json,
    seam::describe::list,
    transcript::{
        Entries, Transcripts,
        sources::{joined, json_lines, name_ends_with, within},
        time, tool,
    },
};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    home: |run| run.home_folder("CODEX_HOME", ".codex").join("sessions"),
    open: |home, id| {
        let (name, days) = (format!("-{id}.jsonl"), within(home.into()).flat_map(within).flat_map(within));
        Some(json_lines(days.flat_map(within).find(|file| name_ends_with(file, &name))?, take))
    },
};

/// How the output of a call that never ran starts.
const NOT_RUN: [&str; 4] = ["Command blocked", "Tool call blocked", "exec_command failed", "aborted"];

/// Messages come from events, which leave injected context out. Calls come from the model's items, which are earlier.
fn take(line: &Value, entries: &mut Entries) {
    let (payload, at) = (&line["payload"], time(&line["timestamp"]));
    let field = |name: &str| payload[name].as_str().unwrap_or_default();
    match field("type") {
        "item_completed" => take_item(&payload["item"], at, entries),
        "function_call" => {
            let arguments: Value = parse_json(field("arguments").as_bytes()).unwrap_or_default();
            let is_shell = matches!(field("name"), "exec_command" | "shell_command");
            let command = arguments["cmd"].as_str().or(arguments["command"].as_str()).filter(|_| is_shell);
            entries.call(field("call_id"), tool(field("name"), command, &arguments), at);
        }
        "custom_tool_call" => entries.call(field("call_id"), tool(field("name"), None, &payload["input"]), at),
        "function_call_output" | "custom_tool_call_output" => {
            let output = joined(&payload["output"]);
            let failed = NOT_RUN.iter().any(|start| output.starts_with(start));
            let body = output.split_once("\nOutput:\n").filter(|(header, _)| header.contains("Wall time: "));
            if entries.tool(field("call_id")).is_some_and(|call| call.result.is_none()) {
                entries.finish(field("call_id"), body.map_or(&output, |(_, body)| body), failed);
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
}
