//! The extension that adds sayso's hooks for one run, and the hooks before and after a tool call.

use sayso_protocol::Shell;
use std::{fs, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::mirror::EXTENSION;
use crate::{Phase, Places, Steer, ToolEvent, seam::describe::text};

/// The files that `hook.sh` keeps in the session's folder.
pub const JOURNAL: &str = "gemini-hooks.jsonl";
const OWNER: &str = "gemini-pid";

pub const SHELL: &str = "run_shell_command";
/// About 23 days: the most that fits a JavaScript timer. The tool runs once it has passed.
const VETO_TIMEOUT_MS: u32 = 2_000_000_000;
const REPORT_TIMEOUT_MS: u32 = 30_000;
/// A subagent's own calls come through the hooks one by one.
const READING_TOOLS: [&str; 20] = [
    "activate_skill",
    "ask_user",
    "complete_task",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_internal_docs",
    "glob",
    "google_web_search",
    "grep_search",
    "invoke_agent",
    "list_directory",
    "list_mcp_resources",
    "read_file",
    "read_many_files",
    "read_mcp_resource",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_visualize",
    "update_topic",
    "write_todos",
];

pub fn install(extension: &Path, places: &Places) -> Result<()> {
    let script = extension.join("hook.sh");
    let (script_path, folder, tell_daemon) =
        (script.to_string_lossy(), places.folder.to_string_lossy(), places.hook_command("gemini")?);
    let mut hooks = json!({});
    for event in ["SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent"] {
        let command = format!("exec {} {tell_daemon}", shlex::try_join(["/bin/sh", &script_path, &folder, event])?);
        let timeout = if event == "BeforeTool" { VETO_TIMEOUT_MS } else { REPORT_TIMEOUT_MS };
        hooks[event] =
            json!([{"hooks": [{"type": "command", "name": "sayso", "command": command, "timeout": timeout}]}]);
    }
    fs::create_dir_all(extension.join("hooks"))?;
    fs::write(&script, include_str!("hook.sh"))?;
    fs::write(extension.join("gemini-extension.json"), json!({"name": EXTENSION, "version": "1.0.0"}).to_string())?;
    fs::write(extension.join("hooks/hooks.json"), json!({"hooks": hooks}).to_string())?;
    Ok(fs::write(places.folder.join(OWNER), "")?)
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["hook_event_name"].as_str()? {
        "BeforeTool" => Phase::Before,
        "AfterTool" => Phase::After { failed: has_failed(&payload["tool_response"]) },
        _ => return None,
    };
    let (tool, input) = (text(&payload["tool_name"])?, &payload["tool_input"]);
    let command = text(&input["command"]).filter(|_| tool == SHELL);
    let shell = command.map(|text| Shell { text, background: input["is_background"] == true, ..Shell::default() });
    Some(ToolEvent::new(phase, tool, shell, input, &READING_TOOLS))
}

/// A command's exit code is only in the text for the model, and only when it is not 0.
fn has_failed(response: &Value) -> bool {
    let told = response["llmContent"].as_str().unwrap_or_default();
    !response["error"].is_null() || told.lines().any(|line| line.starts_with("Exit Code: "))
}

/// Never `ask`, which would open its dialog: a one-shot run, also a nested one, then waits for ever.
pub fn steer(steer: &Steer) -> String {
    match steer {
        Steer::Refuse(why) => json!({"decision": "deny", "reason": why}),
        Steer::Allow(_) | Steer::Ask(_) => return String::new(),
        Steer::Hint(hint) => json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": hint}}),
    }
    .to_string()
}
