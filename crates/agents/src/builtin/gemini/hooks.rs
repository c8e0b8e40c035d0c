//! sayso's hooks, and what those before and after a tool call say.

use std::{fs, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::tools;
use crate::{Phase, Places, Steer, ToolEvent};

/// `hook.sh` appends the payloads to this file in the session's folder.
pub const JOURNAL: &str = "gemini-hooks.jsonl";
/// `hook.sh` keeps the pid of the session's Gemini CLI in this file, which each launch empties.
const OWNER: &str = "gemini-pid";

/// Each hook has this name, by which `hooksConfig.disabled` can turn it off.
pub const NAME: &str = "sayso";
/// The hook before a call may take about 23 days, the most that fits a JavaScript timer. After that the tool runs.
const VETO_TIMEOUT_MS: u32 = 2_000_000_000;
const REPORT_TIMEOUT_MS: u32 = 30_000;

pub fn install(extension: &Path, places: &Places) -> Result<()> {
    let script = extension.join("hook.sh");
    let (script_path, folder, tell_daemon) =
        (script.to_string_lossy(), places.folder.to_string_lossy(), places.hook_command("gemini")?);
    let mut hooks = json!({});
    for event in ["SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent"] {
        let command = format!("exec {} {tell_daemon}", shlex::try_join(["/bin/sh", &script_path, &folder, event])?);
        let timeout = if event == "BeforeTool" { VETO_TIMEOUT_MS } else { REPORT_TIMEOUT_MS };
        hooks[event] = json!([{"hooks": [{"type": "command", "name": NAME, "command": command, "timeout": timeout}]}]);
    }
    fs::create_dir_all(extension.join("hooks"))?;
    fs::write(&script, include_str!("hook.sh"))?;
    fs::write(extension.join("hooks/hooks.json"), json!({"hooks": hooks}).to_string())?;
    Ok(fs::write(places.folder.join(OWNER), "")?)
}

/// Says whether any hook has run since the launch.
pub fn has_run(folder: &Path) -> bool {
    folder.join(OWNER).metadata().is_ok_and(|owner| owner.len() > 0)
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["hook_event_name"].as_str()? {
        "BeforeTool" => Phase::Before,
        "AfterTool" => Phase::After { failed: has_failed(&payload["tool_response"]) },
        _ => return None,
    };
    Some(ToolEvent { phase, call: tools::call(payload, phase)? })
}

/// A command's exit code is only in the text for the model, and only when it is not 0.
fn has_failed(response: &Value) -> bool {
    let told = response["llmContent"].as_str().unwrap_or_default();
    !response["error"].is_null() || told.lines().any(|line| line.starts_with("Exit Code: "))
}

/// Gives what the hook prints. It never says `ask`, because a one-shot run, also a nested one, would wait for ever.
pub fn steer(steer: &Steer) -> String {
    match steer {
        Steer::Refuse(why) => json!({"decision": "deny", "reason": why}),
        Steer::Allow(_) | Steer::Ask(_) => return String::new(),
        Steer::Hint(hint) => json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": hint}}),
    }
    .to_string()
}
