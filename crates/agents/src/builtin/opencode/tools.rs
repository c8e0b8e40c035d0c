//! From what the plugin says of a tool call to the typed call.
//!
//! The hook's payload and the journal's line about a request describe a call with the same fields. The plugin of an
//! earlier release sends only `tool` and `args`.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, ToolCall};
use sayso_system::normalized;
use serde_json::Value;

use crate::seam::edits::{self, Before};
use crate::{
    Phase, ToolEvent,
    seam::{
        calls::form_for,
        describe::{self, list, text},
        searches,
    },
};

pub const SHELL: &str = "bash";
/// These change nothing outside the conversation. A subagent's own calls come through the hook one by one.
const CONVERSING: [&str; 9] = [
    "invalid",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "plan_exit",
    "question",
    "skill",
    "task",
    "todowrite",
    "websearch",
];

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["phase"].as_str()? {
        "before" => Phase::Before,
        "after" => Phase::After { failed: payload["failed"] == true },
        _ => return None,
    };
    let mut call = call(payload)?;
    call.reach = super::outside::reach(payload, &call);
    // The file has changed by now, so a diff against it would be false.
    if let (Phase::After { .. }, Action::Edit { diff, .. }) = (phase, &mut call.action) {
        *diff = None;
    }
    Some(ToolEvent { phase, call })
}

pub fn call(said: &Value) -> Option<ToolCall> {
    let (tool, args) = (text(&said["tool"])?, &said["args"]);
    let mut folder = text(&said["directory"]).map(PathBuf::from);
    if let Some(workdir) = text(&args["workdir"]).filter(|_| tool == SHELL) {
        folder = Some(normalized(folder.unwrap_or_default().join(workdir)));
    }
    let folder = folder.filter(|folder| folder.is_absolute());
    let action = action(&tool, said, folder.as_deref()).unwrap_or_else(|| Action::Other { arguments: arguments(args) });
    Some(ToolCall { id: text(&said["callID"]), folder, ..ToolCall::new(tool, action) })
}

fn action(tool: &str, said: &Value, folder: Option<&Path>) -> Option<Action> {
    let args = &said["args"];
    let searched = || path(&args["path"]).unwrap_or_else(|| ".".into());
    Some(match tool {
        SHELL => Action::shell(text(&args["command"])?, form_for(said["shell"].as_str())),
        "edit" | "write" => {
            let path = path(&args["filePath"])?;
            Action::Edit { diff: diff(tool, args, &path, &Before::of(folder, &path)), paths: vec![path] }
        }
        "apply_patch" => edits::patch(args["patchText"].as_str()?)?,
        "read" | "lsp" => Action::Read { paths: vec![path(&args["filePath"])?] },
        "glob" => Action::Read { paths: searches::by_name(&searched(), args["pattern"].as_str().unwrap_or_default()) },
        "grep" | "list" => Action::Read { paths: searches::filtered(&searched(), args["include"].as_str()) },
        "webfetch" => Action::Fetch { urls: vec![text(&args["url"])?] },
        "read_mcp_resource" => {
            Action::Mcp { server: text(&args["server"])?, tool: tool.into(), arguments: arguments(args) }
        }
        _ if CONVERSING.contains(&tool) => Action::Converse { arguments: arguments(args) },
        _ => mcp(tool, said)?,
    })
}

fn arguments(args: &Value) -> String {
    describe::arguments(args).unwrap_or_default()
}

/// OpenCode opens an absolute path as it is written, and normalizes a relative one.
fn path(value: &Value) -> Option<PathBuf> {
    text(value).map(PathBuf::from).map(|path| if path.is_absolute() { path } else { normalized(path) })
}

fn diff(tool: &str, args: &Value, path: &Path, before: &Before) -> Option<String> {
    let name = path.to_string_lossy();
    if tool == "write" {
        return before.overwriting(&name, args["content"].as_str()?);
    }
    Some(match (before, args["oldString"].as_str()?, args["newString"].as_str()?) {
        (_, "", new) => describe::diff(&name, None, Some(new)),
        (Before::Text(text), old, new) if args["replaceAll"] == true && text.contains(old) => {
            describe::diff(&name, Some(text), Some(&text.replace(old, new)))
        }
        (_, old, new) => before.replacing(&name, old, new),
    })
}

/// An MCP tool is named `SERVER_TOOL`. A name that fits two servers is not guessed at.
fn mcp(name: &str, said: &Value) -> Option<Action> {
    let mut fitting = list(&said["servers"]).iter().filter_map(Value::as_str).filter_map(|server| {
        let prefix = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Some((server, name.strip_prefix(&prefix)?.strip_prefix('_')?))
    });
    let (server, tool) = fitting.next().filter(|_| fitting.next().is_none())?;
    Some(Action::Mcp { server: server.into(), tool: tool.into(), arguments: arguments(&said["args"]) })
}

#[cfg(test)]
mod tests {
    use sayso_protocol::Form;
    use serde_json::json;

    use super::*;

    fn called(tool: &str, args: &Value) -> ToolCall {
        let servers = ["my.db", "a", "a_b"];
        call(&json!({"tool": tool, "args": args, "callID": "c1", "directory": "/shop", "servers": servers})).unwrap()
    }

    #[test]
    fn a_command_runs_in_its_workdir() {
        for (workdir, folder) in [(Value::Null, "/shop"), (json!("../other"), "/other"), (json!("/srv/"), "/srv")] {
            let call = called("bash", &json!({"command": "ls", "workdir": workdir}));
            assert_eq!((call.id.as_deref(), call.folder.as_deref()), (Some("c1"), Some(Path::new(folder))));
        }
    }

    #[test]
    fn an_earlier_plugins_call_has_a_folder_only_if_it_names_one() {
        for (workdir, folder) in [(Value::Null, None), (json!("src"), None), (json!("/srv"), Some(Path::new("/srv")))] {
            let payload = json!({"phase": "before", "tool": "bash", "args": {"command": "ls", "workdir": workdir}});
            let call = event(&payload).unwrap().call;
            assert_eq!((call.command(), call.folder.as_deref()), (Some("ls"), folder));
        }
    }

    #[test]
    fn a_command_for_powershell_is_foreign() {
        let call = call(&json!({"tool": "bash", "args": {"command": "ls"}, "shell": "/usr/bin/pwsh"})).unwrap();
        assert_eq!(call.action, Action::shell("ls", Form::Foreign));
    }

    #[test]
    fn each_tool_has_its_action() {
        let (read, none) = (|path: &str| Action::Read { paths: vec![path.into()] }, String::new);
        for (tool, args, action) in [
            ("read", json!({"filePath": "link/../.env"}), read(".env")),
            ("grep", json!({"pattern": "key"}), read(".")),
            ("glob", json!({"pattern": "*", "path": "/home"}), read("/home")),
            ("webfetch", json!({"url": "http://a/"}), Action::Fetch { urls: vec!["http://a/".into()] }),
            ("my_db_drop", json!({}), Action::Mcp { server: "my.db".into(), tool: "drop".into(), arguments: none() }),
            ("task", json!({}), Action::Converse { arguments: none() }),
            ("a_b_c", json!({}), Action::Other { arguments: none() }),
            ("write", json!({}), Action::Other { arguments: none() }),
        ] {
            assert_eq!(called(tool, &args).action, action, "{tool}");
        }
    }

    #[test]
    fn an_edit_has_its_diff_until_it_has_run() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a\nb\na\n").unwrap();
        let diff = |phase: &str, tool: &str, mut args: Value| {
            args["filePath"] = json!(file.path());
            match event(&json!({"phase": phase, "tool": tool, "args": args})).unwrap().call.action {
                Action::Edit { diff, .. } => diff.unwrap_or_default(),
                other => panic!("{other:?}"),
            }
        };
        assert!(diff("before", "write", json!({"content": "b\n"})).ends_with("-a\n b\n-a\n"));
        assert!(diff("before", "edit", json!({"oldString": "b", "newString": "c"})).ends_with(" a\n-b\n+c\n a\n"));
        let all = json!({"oldString": "a", "newString": "c", "replaceAll": true});
        assert!(diff("before", "edit", all).ends_with("-a\n+c\n b\n-a\n+c\n"));
        assert_eq!(diff("after", "write", json!({"content": "b\n"})), "");
    }
}
