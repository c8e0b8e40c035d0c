//! The hooks before and after a tool call. Codex speaks the same format.

use sayso_protocol::Shell;
use serde_json::{Value, json};

use crate::{Phase, Steer, ToolEvent, seam::describe::text};

/// Of both agents. A subagent's own calls come through the hooks one by one.
const READING_TOOLS: [&str; 20] = [
    "Agent",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "Read",
    "Skill",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "request_user_input",
    "update_plan",
    "view_image",
];

/// The shell command that this call runs. A `Monitor` may watch a socket instead.
pub fn command<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    input["command"].as_str().filter(|command| matches!(tool, "Bash" | "Monitor") && !command.is_empty())
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["hook_event_name"].as_str()? {
        "PreToolUse" => Phase::Before,
        "PostToolUse" => Phase::After { failed: false },
        "PostToolUseFailure" => Phase::After { failed: true },
        _ => return None,
    };
    let (tool, input) = (text(&payload["tool_name"])?, &payload["tool_input"]);
    let background = input["run_in_background"] == true || tool == "Monitor";
    let shell = command(&tool, input).map(|text| Shell {
        text: text.into(),
        background,
        notify: background,
        ..Shell::default()
    });
    Some(ToolEvent::new(phase, tool, shell, input, &READING_TOOLS))
}

pub fn steer(payload: &Value, steer: &Steer) -> String {
    match steer {
        Steer::Refuse(why) => decision("deny", why),
        Steer::Allow(why) => decision("allow", why),
        Steer::Ask(why) => decision("ask", why),
        Steer::Hint(hint) => {
            json!({"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": hint}})
                .to_string()
        }
    }
}

pub fn decision(decision: &str, why: &str) -> String {
    let output =
        json!({"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": why});
    json!({"hookSpecificOutput": output}).to_string()
}
