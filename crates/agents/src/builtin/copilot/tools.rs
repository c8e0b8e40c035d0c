//! Turns a call of one of Copilot CLI's tools into a typed call.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Form, Reach, Shell, ToolCall};
use sayso_system::normalized;
use serde_json::Value;

use crate::{
    Phase,
    seam::{
        describe::{self, list, text},
        edits::{self, Before},
        searches,
    },
};

pub const SHELL: &str = "bash";
pub const PATCH: &str = "apply_patch";
pub const QUESTION: &str = "ask_user";
pub const SUBAGENT: &str = "task";
/// These tools change nothing outside the conversation. A subagent's own calls come through the hooks one by one.
const CONVERSING: [&str; 16] = [
    "exit_plan_mode",
    "fetch_copilot_cli_documentation",
    "list_agents",
    "list_bash",
    "read_agent",
    "read_bash",
    "report_intent",
    "session_store_sql",
    "skill",
    "sql",
    "stop_bash",
    SUBAGENT,
    "task_complete",
    "update_todo",
    "web_search",
    "write_agent",
];

/// Takes the data of a `tool.execution_start` event, to which `cwd` and, if it is known, `eventId` are added.
pub fn call(started: &Value, phase: Phase) -> Option<ToolCall> {
    let (tool, input) = (text(&started["toolName"])?, &started["arguments"]);
    let cwd = started["cwd"].as_str().map(Path::new).filter(|folder| folder.is_absolute());
    // Copilot CLI takes `..` away without following links.
    let file = |name: &Value| text(name).map(|name| normalized(cwd.unwrap_or(Path::new("")).join(name)));
    let arguments = || describe::arguments(input).or_else(|| text(input)).unwrap_or_default();
    let search = |paths: &dyn Fn(&Path) -> Vec<PathBuf>| {
        let named = [&input["paths"], &input["path"]].into_iter().chain(list(&input["paths"]));
        let mut folders: Vec<_> = named.filter_map(file).collect();
        folders.extend(file(&".".into()).filter(|_| folders.is_empty()));
        Some(Action::Read { paths: folders.iter().flat_map(|folder| paths(folder)).collect() })
    };
    let named = text(&started["mcpServerName"]).zip(text(&started["mcpToolName"]));
    let action = match (tool.as_str(), named.or_else(|| tool.rsplit_once('-').map(|(a, b)| (a.into(), b.into())))) {
        (_, Some((server, tool))) => Some(Action::Mcp { server, tool, arguments: arguments() }),
        (SHELL | "powershell", _) => text(&input["command"]).map(|text| {
            let (background, form) =
                (input["mode"] == "async", if tool == SHELL { Form::Script } else { Form::Foreign });
            Action::Shell(Shell { text, form, background, notify: background })
        }),
        ("create" | "edit", _) => file(&input["path"]).map(|path| {
            let diff = (phase == Phase::Before).then(|| diff(input, &path)).flatten();
            Action::Edit { paths: vec![path], diff }
        }),
        (PATCH, _) => {
            [input, &input["input"], &input["patch"]].into_iter().find_map(Value::as_str).and_then(edits::patch)
        }
        ("view", _) => file(&input["path"]).map(|path| Action::Read { paths: vec![path] }),
        ("glob", _) => search(&|folder| searches::by_name(folder, input["pattern"].as_str().unwrap_or_default())),
        ("grep" | "rg", _) => search(&|folder| searches::filtered(folder, input["glob"].as_str())),
        ("web_fetch", _) => text(&input["url"]).map(|url| Action::Fetch { urls: vec![url] }),
        (QUESTION, _) => Some(Action::Converse { arguments: question(input).unwrap_or_else(arguments) }),
        (name, _) => CONVERSING.contains(&name).then(|| Action::Converse { arguments: arguments() }),
    };
    let action = action.unwrap_or_else(|| Action::Other { arguments: arguments() });
    // A shell that is named may be one in which an earlier command has changed the folder.
    let folder = cwd.filter(|_| tool != SHELL || input["shellId"].is_null()).map(Into::into);
    Some(ToolCall { id: text(&started["eventId"]), tool, folder, action, reach: reach(input) })
}

/// Reads a call's arguments or its request, which name a wish to leave the sandbox alike.
pub fn reach(asked: &Value) -> Reach {
    let leaves = asked["requestSandboxBypass"] == true || asked["requestSandboxPermissive"] == true;
    if leaves { Reach::Unsandboxed } else { Reach::Inside }
}

/// Gives a form's question, and a line for each field with its choices.
pub fn question(input: &Value) -> Option<String> {
    let field = |(name, field): (&String, &Value)| {
        let offered =
            [field, &field["items"]].into_iter().flat_map(|it| ["enum", "oneOf", "anyOf"].map(|key| &it[key]));
        let label = |it: &Value| [it, &it["title"], &it["const"]].into_iter().find_map(text);
        let choices: Vec<_> = offered.flat_map(list).filter_map(label).collect();
        let name = field["title"].as_str().unwrap_or(name);
        if choices.is_empty() { name.into() } else { format!("{name}: {}", choices.join(", ")) }
    };
    let fields = input["requestedSchema"]["properties"].as_object().into_iter().flatten().map(field);
    Some([text(&input["message"])?].into_iter().chain(fields).collect::<Vec<_>>().join("\n"))
}

fn diff(input: &Value, path: &Path) -> Option<String> {
    let (name, before) = (path.to_string_lossy(), Before::of(None, path));
    match input["old_str"].as_str() {
        Some(old) => Some(before.replacing(&name, old, input["new_str"].as_str().unwrap_or_default())),
        None => before.overwriting(&name, input["file_text"].as_str()?),
    }
}
