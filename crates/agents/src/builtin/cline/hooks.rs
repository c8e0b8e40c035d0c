//! The hooks before and after a tool call.

use sayso_protocol::Shell;
use std::{fs, io::Write, os::unix::fs::OpenOptionsExt, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::commands;
use crate::{
    Phase, Places, Steer, ToolEvent,
    seam::describe::{list, text},
};

/// Ten seconds short of Cline's own limit, which cannot be raised and after which it runs the call.
const DECISION_SECONDS: u32 = 110;
/// Cline runs the call when a hook fails, as it would if sayso's executable were gone.
const NO_DECISION: &str = r#"{"cancel": true, "errorMessage": "The hook of sayso could not run"}"#;
/// The one argument that is left of a refused call.
pub const REFUSED: &str = "refused_by_sayso";
/// These do nothing without their arguments, which cannot be known of other tools.
const NEED_ARGUMENTS: [&str; 3] = [commands::TOOL, "editor", "apply_patch"];
/// A subagent's own calls come through the hooks one by one.
const READING_TOOLS: [&str; 7] =
    ["ask_question", "fetch_web_content", "read_files", "search_codebase", "skills", "spawn_agent", "submit_and_exit"];

/// Adds them beside the user's own, which keep their names.
pub fn install(folder: &Path, places: &Places) -> Result<()> {
    let command = places.hook_command("cline")?;
    let before = format!("#!/bin/sh\n{command} --limit {DECISION_SECONDS}s || echo '{NO_DECISION}'\n");
    for (event, script) in [("PreToolUse", before), ("PostToolUse", format!("#!/bin/sh\nexec {command}\n"))] {
        let create = |ending| {
            let path = folder.join(format!("{event}{ending}"));
            fs::OpenOptions::new().write(true).create_new(true).mode(0o700).open(path).ok()
        };
        let file = [".zsh", ".sh", ".bash", ""].into_iter().find_map(create);
        file.with_context(|| format!("Cline's hooks leave no name for sayso's {event} hook; join two of them"))?
            .write_all(script.as_bytes())?;
    }
    Ok(())
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let (call, phase) = match payload["hookName"].as_str()? {
        "tool_call" => (&payload["tool_call"], Phase::Before),
        "tool_result" => {
            let result = &payload["tool_result"];
            let failed = !result["error"].is_null() || list(&result["output"]).iter().any(|it| it["success"] == false);
            (result, Phase::After { failed })
        }
        _ => return None,
    };
    let (tool, input) = (text(&call["name"])?, &call["input"]);
    let command = (tool == commands::TOOL).then(|| commands::shell_text(input)).flatten();
    Some(ToolEvent::new(phase, tool, command.map(|text| Shell { text, ..Shell::default() }), input, &READING_TOOLS))
}

pub fn steer(payload: &Value, steer: &Steer) -> String {
    let tool = payload["tool_call"]["name"].as_str().unwrap_or_default();
    match steer {
        // A cancel ends the turn before the model hears why. An emptied call only fails, and the turn goes on.
        Steer::Refuse(why) if NEED_ARGUMENTS.contains(&tool) => {
            json!({"overrideInput": {REFUSED: why}, "context": why})
        }
        Steer::Refuse(why) => json!({"cancel": true, "errorMessage": why}),
        Steer::Allow(_) | Steer::Ask(_) => return String::new(),
        Steer::Hint(hint) => json!({"contextModification": hint}),
    }
    .to_string()
}
