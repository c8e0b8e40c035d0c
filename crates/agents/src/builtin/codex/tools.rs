//! Codex's tools as typed calls, and what the hooks before and after a call print.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Form, Reach, ToolCall, mcp_names};
use serde_json::{Value, json};

use super::{patch::Patch, transcript::Transcript, turn};
use crate::{
    Phase, Steer, ToolEvent,
    seam::describe::{self, text},
};

pub const SHELL: &str = "exec_command";
pub const EDIT: &str = "apply_patch";
/// A hook gets the tools for subagents with this namespace joined to their names.
const SUBAGENT_NAMESPACE: &str = "multi_agent_v1";
/// The tools that change nothing outside the conversation. A subagent's calls come through the hooks one by one, and
/// `request_permissions` only puts a request to a person.
const CONVERSING: [&str; 17] = [
    "close_agent",
    "create_goal",
    "get_goal",
    "list_agent_models",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "message_userrequest_user_input",
    "request_permissions",
    "request_user_input",
    "resume_agent",
    "send_input",
    "spawn_agent",
    "tool_search",
    "update_goal",
    "update_plan",
    "wait_agent",
    "web_search",
];

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["hook_event_name"].as_str()? {
        "PreToolUse" => Phase::Before,
        "PostToolUse" => Phase::After { failed: false },
        _ => return None,
    };
    let (name, input) = (payload["tool_name"].as_str()?, &payload["tool_input"]);
    // For a command this is its `workdir`, not the folder of the session.
    let folder = payload["cwd"].as_str().map(PathBuf::from).filter(|folder| folder.is_absolute());
    let command = input["command"].as_str().filter(|command| !command.is_empty());
    let mut call = match (name, command, patch(name, command, folder.as_deref())) {
        (.., Some(patch)) => {
            let edit = Action::Edit { paths: patch.paths(), diff: (phase == Phase::Before).then(|| patch.diff()) };
            ToolCall { folder: Some(patch.folder), ..ToolCall::new(EDIT, edit) }
        }
        ("Bash", Some(command), _) => ToolCall { folder, ..ToolCall::new(SHELL, Action::shell(command, Form::Script)) },
        _ => {
            let action = known_action(name, input).unwrap_or_else(|| Action::Other { arguments: arguments(input) });
            ToolCall { folder, ..ToolCall::new(name, action) }
        }
    };
    call.id = parent_id(payload).or_else(|| text(&payload["tool_use_id"]));
    if phase == Phase::Before {
        call.reach = reach(&call.action, payload).unwrap_or_default();
    }
    Some(ToolEvent { phase, call })
}

/// Gives the id of the shell call that a patch came through. Such a patch passes the hook a second time, as its child.
pub fn parent_id(payload: &Value) -> Option<String> {
    text(&payload["parent_tool_use_id"]).filter(|_| payload["tool_name"] == EDIT)
}

fn patch<'a>(tool: &str, command: Option<&'a str>, folder: Option<&Path>) -> Option<Patch<'a>> {
    match tool {
        "Bash" => Patch::in_command(command?, folder?),
        EDIT => Patch::new(command?, folder?),
        _ => None,
    }
}

fn known_action(tool: &str, input: &Value) -> Option<Action> {
    Some(match tool.strip_prefix(SUBAGENT_NAMESPACE).unwrap_or(tool) {
        "view_image" => Action::Read { paths: vec![text(&input["path"])?.into()] },
        "read_mcp_resource" => mcp_call(input["server"].as_str()?, tool, input).action,
        name if CONVERSING.contains(&name) => Action::Converse { arguments: arguments(input) },
        _ => mcp_names(tool).map(|(server, tool)| mcp_call(server, tool, input).action)?,
    })
}

/// Spells the names as a hook gets them, with `_` for every character that the name of a function may not have.
pub fn mcp_call(server: &str, tool: &str, input: &Value) -> ToolCall {
    let [server, tool] = [server, tool].map(|name| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
    ToolCall::new(format!("mcp__{server}__{tool}"), Action::Mcp { server, tool, arguments: arguments(input) })
}

fn arguments(input: &Value) -> String {
    describe::arguments(input).unwrap_or_default()
}

/// Reads from the transcript what the payload leaves out. If it is not there, Codex's own request will still tell.
fn reach(action: &Action, payload: &Value) -> Option<Reach> {
    let transcript = Transcript { path: payload["transcript_path"].as_str() };
    let turn = || transcript.turn(&payload["turn_id"]);
    match action {
        Action::Edit { paths, .. } => Some(turn()?.reach_of_edit(paths)),
        Action::Shell(_) => Some(turn::asked_reach(&transcript.arguments(&payload["tool_use_id"])?))
            .filter(|asked| *asked != Reach::Inside && turn().is_none_or(|turn| turn.has_sandbox())),
        _ => None,
    }
}

pub fn steer(payload: &Value, steer: &Steer) -> String {
    let output = match steer {
        Steer::Allow(_) => return String::new(),
        // Codex would take `ask` for a hook that has failed, and run the call.
        Steer::Refuse(why) | Steer::Ask(why) => {
            json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why})
        }
        Steer::Hint(hint) => json!({"hookEventName": payload["hook_event_name"], "additionalContext": hint}),
    };
    json!({"hookSpecificOutput": output}).to_string()
}
