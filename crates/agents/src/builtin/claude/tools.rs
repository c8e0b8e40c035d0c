//! Claude Code's tools as typed calls, and what the hooks before and after a call print.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Form, Reach, Shell, ToolCall, mcp_names};
use serde_json::{Value, json};

use super::edits::{self, Change};
use crate::{
    Phase, Steer, ToolEvent,
    seam::{
        describe::{self, text},
        edits::Before,
        searches,
    },
};

/// The tools that put a question or a plan to a person. No rule may answer them.
pub const FOR_A_PERSON: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];
/// The other tools that change nothing outside the conversation.
const CONVERSING: [&str; 22] = [
    "BashOutput",
    "CronDelete",
    "CronList",
    "EnterPlanMode",
    "KillShell",
    "ListAgents",
    "ListMcpResourcesTool",
    "McpTaskCheck",
    "ReadNotifications",
    "ReportFindings",
    "ScheduleWakeup",
    "Skill",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WaitForMcpServers",
    "WebSearch",
];
/// Claude Code makes its worktrees in this folder of the project.
const WORKTREES: &str = ".claude/worktrees";

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["hook_event_name"].as_str()? {
        "PreToolUse" => Phase::Before,
        "PostToolUse" => Phase::After { failed: false },
        "PostToolUseFailure" => Phase::After { failed: true },
        _ => return None,
    };
    // Once the edit is made, the file no longer tells what it changed.
    let change = (phase == Phase::Before).then(|| change(payload, Before::of)).flatten();
    Some(ToolEvent { phase, call: call(payload, change.map(|change| change.diff))? })
}

/// Gives the call that a payload is about. That of a `PermissionRequest` has no id.
pub fn call(payload: &Value, diff: Option<String>) -> Option<ToolCall> {
    let (tool, input) = (text(&payload["tool_name"])?, &payload["tool_input"]);
    let action = known_action(&tool, input, diff).unwrap_or_else(|| Action::Other { arguments: arguments(input) });
    let reach = if input["dangerouslyDisableSandbox"] == true { Reach::Unsandboxed } else { Reach::Inside };
    Some(ToolCall { id: text(&payload["tool_use_id"]), tool, folder: folder(payload), action, reach })
}

/// Gives the command that a call runs. A `Monitor` may watch a socket instead.
pub fn command<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    input["command"].as_str().filter(|command| matches!(tool, "Bash" | "Monitor" | "PowerShell") && !command.is_empty())
}

/// Gives what a `Write` or an `Edit` will change.
pub fn change(payload: &Value, read: impl Fn(Option<&Path>, &Path) -> Before) -> Option<Change> {
    let input = &payload["tool_input"];
    let path = path(&input["file_path"]).filter(|_| matches!(payload["tool_name"].as_str(), Some("Write" | "Edit")))?;
    edits::change(&path.to_string_lossy(), input, &read(folder(payload).as_deref(), &path))
}

fn known_action(tool: &str, input: &Value, diff: Option<String>) -> Option<Action> {
    if let Some(command) = command(tool, input) {
        let background = input["run_in_background"] == true || tool == "Monitor";
        let form = if tool == "PowerShell" { Form::Foreign } else { Form::Script };
        return Some(Action::Shell(Shell { text: command.into(), form, background, notify: background }));
    }
    let searched = || path(&input["path"]).unwrap_or(".".into());
    let mcp = |server: &str, tool: &str| Action::Mcp {
        server: server.into(),
        tool: tool.into(),
        arguments: arguments(input),
    };
    Some(match tool {
        "Write" | "Edit" | "MultiEdit" => Action::Edit { paths: vec![path(&input["file_path"])?], diff },
        "NotebookEdit" => Action::Edit { paths: vec![path(&input["notebook_path"])?], diff },
        "Read" => Action::Read { paths: vec![path(&input["file_path"])?] },
        "LSP" => Action::Read { paths: vec![path(&input["filePath"])?] },
        "Grep" => Action::Read { paths: searches::filtered(&searched(), input["glob"].as_str()) },
        "Glob" => Action::Read { paths: searches::by_name(&searched(), path(&input["pattern"])?.to_str()?) },
        "WebFetch" => Action::Fetch { urls: vec![text(&input["url"])?] },
        "Monitor" => Action::Fetch { urls: vec![text(&input["ws"]["url"])?] },
        "ReadMcpResourceTool" | "ReadMcpResourceDirTool" => mcp(input["server"].as_str()?, tool),
        // A subagent's calls come through the hooks one by one. An isolated one makes a worktree or runs elsewhere.
        "Agent" | "Task" if input["isolation"].is_null() => Action::Converse { arguments: arguments(input) },
        "Agent" | "Task" if input["isolation"] == "worktree" => Action::Edit { paths: vec![WORKTREES.into()], diff },
        "EnterWorktree" if input["path"].is_null() => Action::Edit { paths: vec![WORKTREES.into()], diff },
        "ExitWorktree" if input["action"] == "keep" => Action::Converse { arguments: arguments(input) },
        "SendMessage" if input["to"].as_str().is_some_and(is_subagent) => {
            Action::Converse { arguments: arguments(input) }
        }
        _ if CONVERSING.contains(&tool) || FOR_A_PERSON.contains(&tool) => {
            Action::Converse { arguments: arguments(input) }
        }
        _ => mcp_names(tool).map(|(server, tool)| mcp(server, tool))?,
    })
}

fn arguments(input: &Value) -> String {
    describe::arguments(input).unwrap_or_default()
}

fn folder(payload: &Value) -> Option<PathBuf> {
    payload["cwd"].as_str().map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// Reads a path as Claude Code does: without the spaces around it, and with `~` for the home folder.
fn path(given: &Value) -> Option<PathBuf> {
    let path = Path::new(given.as_str().map(str::trim).filter(|path| !path.is_empty())?);
    Some(path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or(path.into(), |(rest, home)| home.join(rest)))
}

/// Says whether an address is the id of a subagent. A name could be that of another session.
fn is_subagent(address: &str) -> bool {
    address.strip_prefix('a').is_some_and(|id| id.len() == 16 && id.chars().all(|it| it.is_ascii_hexdigit()))
}

pub fn steer(payload: &Value, steer: &Steer) -> String {
    let decide = |decision: &str, why: &str| json!({"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": why});
    let output = match steer {
        Steer::Refuse(why) => decide("deny", why),
        Steer::Allow(_) if allow_would_outweigh_a_rule(payload) => return String::new(),
        Steer::Allow(why) => decide("allow", why),
        Steer::Ask(why) => decide("ask", why),
        Steer::Hint(hint) => json!({"hookEventName": payload["hook_event_name"], "additionalContext": hint}),
    };
    json!({"hookSpecificOutput": output}).to_string()
}

/// Says whether a hook's allow would do more than an allow rule of the user's. In auto mode Claude Code sets broad
/// rules aside and checks the call itself, and a hook's allow would skip that check.
fn allow_would_outweigh_a_rule(payload: &Value) -> bool {
    payload["permission_mode"] == "auto" || FOR_A_PERSON.iter().any(|tool| payload["tool_name"] == *tool)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn before(tool: &str, input: Value) -> ToolCall {
        let payload = json!({
            "hook_event_name": "PreToolUse", "cwd": "/no/shop", "tool_use_id": "a", "tool_name": tool, "tool_input": input,
        });
        event(&payload).unwrap().call
    }

    #[test]
    fn a_powershell_command_is_a_command_that_cannot_be_read() {
        let call = before("PowerShell", json!({"command": "Remove-Item a", "dangerouslyDisableSandbox": true}));
        assert_eq!((call.action, call.reach), (Action::shell("Remove-Item a", Form::Foreign), Reach::Unsandboxed));
        assert_eq!((call.id.unwrap(), call.folder.unwrap()), ("a".into(), "/no/shop".into()));
    }

    #[test]
    fn a_read_names_where_it_really_looks() {
        let ssh = std::env::home_dir().unwrap().join(".ssh");
        for (tool, input, path) in [
            ("Read", json!({"file_path": " /etc/hosts "}), Path::new("/etc/hosts")),
            ("Grep", json!({"pattern": "key"}), Path::new(".")),
            ("Grep", json!({"pattern": "key", "path": "~/.ssh"}), &ssh),
            ("Glob", json!({"pattern": "/srv/data/**/*", "path": "src"}), Path::new("/srv/data")),
            ("Glob", json!({"pattern": "../*", "path": "src"}), Path::new("src/..")),
        ] {
            assert_eq!(before(tool, input).action, Action::Read { paths: vec![path.into()] });
        }
    }

    #[test]
    fn an_edit_has_its_diff_and_other_tools_their_target() {
        let diff = Some("--- /dev/null\n+++ a\n@@ -0,0 +1 @@\n+hi\n".into());
        let written = before("Write", json!({"file_path": "a", "content": "hi\n"}));
        assert_eq!(written.action, Action::Edit { paths: vec!["a".into()], diff });
        assert_eq!(before("Monitor", json!({"ws": {"url": "wss://a.example"}})).action.urls(), ["wss://a.example"]);
        let saved = Action::Mcp { server: "my-notes".into(), tool: "save__it".into(), arguments: "a: 1".into() };
        assert_eq!(before("mcp__my-notes__save__it", json!({"a": 1})).action, saved);
    }

    #[test]
    fn what_is_unknown_or_misshapen_is_not_taken_for_harmless() {
        let message = |to| ("SendMessage", json!({"to": to}));
        let (remote, (tool, to_subagent)) = (json!({"isolation": "remote"}), message("a0123456789abcdef"));
        assert!(matches!(before(tool, to_subagent).action, Action::Converse { .. }));
        for (tool, input) in [("Workflow", json!({})), ("Read", json!({})), ("Agent", remote), message("api")] {
            assert!(matches!(before(tool, input).action, Action::Other { .. }), "{tool}");
        }
    }

    #[test]
    fn an_allow_skips_neither_auto_modes_check_nor_a_plans_approval() {
        let allow =
            |mode, tool| steer(&json!({"permission_mode": mode, "tool_name": tool}), &Steer::Allow("a rule".into()));
        assert!(allow("default", "Bash").contains(r#""permissionDecision":"allow""#));
        assert_eq!([allow("auto", "Bash"), allow("plan", "ExitPlanMode")], ["", ""]);
    }
}
