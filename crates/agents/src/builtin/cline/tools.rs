//! From the name and the arguments of one of Cline's tools to the typed call.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Form, ToolCall};
use sayso_system::normalized;
use serde_json::Value;

use super::commands;
use crate::{
    seam::describe::{self, list, text},
    seam::edits::{self, Before},
};

pub const LEAVE_PLAN: &str = "switch_to_act_mode";
/// These change nothing outside the conversation. A subagent's own calls come through the hooks one by one.
const CONVERSING: [&str; 7] =
    ["ask_followup_question", "ask_question", "skills", "spawn_agent", "submit_and_exit", "ux_verifier", LEAVE_PLAN];
/// The same holds for the tools whose names are `team_` and one of these.
const TEAM_TOOLS: [&str; 18] = [
    "attach_outcome_fragment",
    "await_runs",
    "broadcast",
    "cancel_run",
    "cleanup",
    "create_outcome",
    "finalize_outcome",
    "list_outcomes",
    "list_runs",
    "mission_log",
    "read_mailbox",
    "review_outcome_fragment",
    "run_task",
    "send_message",
    "shutdown_teammate",
    "spawn_teammate",
    "status",
    "task",
];
/// `read_files` takes its paths under any of these names, alone or in lists.
const PATH_FIELDS: [&str; 6] = ["files", "file_paths", "paths", "path", "file_path", "filePath"];
/// A path with this beginning names an earlier tool result, and no file.
const CACHED_RESULT: &str = "cline://";

pub fn call(id: Option<String>, tool: &str, input: &Value, folder: Option<&Path>) -> ToolCall {
    let action = action(tool, input, folder).unwrap_or_else(|| Action::Other { arguments: arguments(input) });
    ToolCall { id, folder: folder.map(Into::into), ..ToolCall::new(tool, action) }
}

fn action(tool: &str, input: &Value, folder: Option<&Path>) -> Option<Action> {
    let is_for_team = tool.strip_prefix("team_").is_some_and(|name| TEAM_TOOLS.contains(&name));
    Some(match tool {
        // Each command of a list is quoted in that text, so a shell would read it exactly as Cline runs them.
        commands::TOOL => Action::shell(commands::shell_text(input)?, Form::Script),
        "editor" => {
            let path = normalized(text(&input["path"])?);
            Action::Edit { diff: diff(input, &path.to_string_lossy(), &Before::of(folder, &path)), paths: vec![path] }
        }
        "apply_patch" => edits::patch(input.as_str().or(input["input"].as_str())?)?,
        "read_files" => match paths(input) {
            paths if paths.is_empty() => Action::Converse { arguments: arguments(input) },
            paths => Action::Read { paths },
        },
        "search_codebase" => Action::Read { paths: vec![".".into()] },
        "fetch_web_content" => {
            let urls = list(&input["requests"]).iter().map(|request| text(&request["url"]));
            Action::Fetch { urls: urls.collect::<Option<Vec<_>>>().filter(|urls| !urls.is_empty())? }
        }
        _ if is_for_team || CONVERSING.contains(&tool) => Action::Converse { arguments: arguments(input) },
        _ => {
            let (server, tool) = tool.split_once("__")?;
            Action::Mcp { server: server.into(), tool: tool.into(), arguments: arguments(input) }
        }
    })
}

pub fn arguments(input: &Value) -> String {
    describe::arguments(input).or_else(|| text(input)).unwrap_or_default()
}

fn paths(input: &Value) -> Vec<PathBuf> {
    match input {
        Value::String(path) if !path.starts_with(CACHED_RESULT) => vec![normalized(path)],
        Value::Array(items) => items.iter().flat_map(paths).collect(),
        Value::Object(fields) => PATH_FIELDS.iter().filter_map(|name| fields.get(*name)).flat_map(paths).collect(),
        _ => Vec::new(),
    }
}

fn diff(input: &Value, name: &str, before: &Before) -> Option<String> {
    let new = input["new_text"].as_str()?;
    match (&input["insert_line"], input["old_text"].as_str(), before) {
        (Value::Null, _, Before::Missing) => Some(describe::diff(name, None, Some(new))),
        (Value::Null, Some(old), _) => Some(before.replacing(name, old, new)),
        (line, _, Before::Text(text)) => {
            let mut lines: Vec<_> = text.split('\n').collect();
            lines.insert(usize::try_from(line.as_u64()?).ok()?.checked_sub(1).filter(|at| *at <= lines.len())?, new);
            Some(describe::diff(name, Some(text), Some(&lines.join("\n"))))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_tool_has_its_action() {
        let (read, none) = (|path: &str| Action::Read { paths: vec![path.into()] }, String::new);
        let fetch = json!({"requests": [{"url": "http://a/", "prompt": "Sum it up"}]});
        for (tool, input, action) in [
            ("run_commands", json!({"commands": ["a", "b"]}), Action::shell("a &\nb &\nwait", Form::Script)),
            ("read_files", json!({"files": [{"path": "/a/../.env"}, {"path": "cline://1"}]}), read("/.env")),
            ("read_files", json!({"paths": {"filePath": "a"}}), read("a")),
            ("read_files", json!(["a"]), read("a")),
            ("search_codebase", json!({"queries": ["key"]}), read(".")),
            ("fetch_web_content", fetch, Action::Fetch { urls: vec!["http://a/".into()] }),
            ("db__drop", json!({}), Action::Mcp { server: "db".into(), tool: "drop".into(), arguments: none() }),
            ("team_status", json!({}), Action::Converse { arguments: none() }),
            ("team_deploy", json!({}), Action::Other { arguments: none() }),
            ("editor", json!({}), Action::Other { arguments: none() }),
        ] {
            assert_eq!(call(None, tool, &input, None).action, action, "{tool}");
        }
    }

    #[test]
    fn each_kind_of_edit_has_its_path_and_its_diff() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), "1\n2\n").unwrap();
        for (tool, input, path, end) in [
            ("editor", json!({"path": "a", "old_text": "2", "new_text": "3"}), "a", " 1\n-2\n+3\n"),
            ("editor", json!({"path": "a", "insert_line": 2, "new_text": "3"}), "a", " 1\n+3\n 2\n"),
            ("editor", json!({"path": "b", "new_text": "3\n"}), "b", "+3\n"),
            ("apply_patch", json!({"input": "*** Delete File: a"}), "a", "--- a\n+++ /dev/null\n"),
        ] {
            let Action::Edit { paths, diff } = call(None, tool, &input, Some(folder.path())).action else { panic!() };
            assert!(paths == [Path::new(path)] && diff.as_ref().unwrap().ends_with(end), "{input}: {diff:?}");
        }
    }
}
