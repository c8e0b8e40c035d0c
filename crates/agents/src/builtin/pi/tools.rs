//! From what the extension says of a tool call to the typed call. It has already found the file that `path` means.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Form, ToolCall, mcp_names};
use serde_json::Value;

use super::edits;
use crate::{
    Phase, ToolEvent,
    seam::{
        calls::form_for,
        describe::{self, text},
        searches,
    },
};

pub const SHELLS: [&str; 2] = ["bash", "powershell"];
pub const READING: [&str; 4] = ["find", "grep", "ls", "read"];
/// These change nothing outside the conversation. A `codemode` script can only call tools, which pass the gate singly.
pub const CONVERSING: [&str; 4] = ["codemode", "list_mcp_resource_templates", "list_mcp_resources", "tool_search"];

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["phase"].as_str()? {
        "before" => Phase::Before,
        "after" => Phase::After { failed: payload["failed"] == true },
        _ => return None,
    };
    Some(ToolEvent { phase, call: call(payload, phase) })
}

pub fn call(said: &Value, phase: Phase) -> ToolCall {
    let tool = text(&said["tool"]).unwrap_or_default();
    let arguments = || describe::arguments(&said["input"]).unwrap_or_default();
    let action = action(&tool, said, phase, arguments).unwrap_or_else(|| Action::Other { arguments: arguments() });
    let folder = text(&said["cwd"]).map(PathBuf::from).filter(|folder| folder.is_absolute());
    ToolCall { id: text(&said["id"]), folder, ..ToolCall::new(tool, action) }
}

fn action(tool: &str, said: &Value, phase: Phase, arguments: impl Fn() -> String) -> Option<Action> {
    let (input, path) = (&said["input"], text(&said["path"]).map(PathBuf::from));
    Some(match tool {
        "bash" => Action::shell(text(&input["command"])?, form_for(said["shell"].as_str())),
        "powershell" => Action::shell(text(&input["command"])?, Form::Foreign),
        "edit" | "write" => {
            let path = path?;
            // After the call the file has changed, so a diff against it would be false.
            Action::Edit {
                diff: (phase == Phase::Before).then(|| edits::diff(tool, said, &path)).flatten(),
                paths: vec![path],
            }
        }
        "read" | "ls" => Action::Read { paths: vec![path?] },
        "find" => Action::Read { paths: searches::by_name(&path?, input["pattern"].as_str()?) },
        "grep" => Action::Read { paths: searched(&path?, input["glob"].as_str()) },
        "read_mcp_resource" => {
            Action::Mcp { server: text(&input["server"])?, tool: tool.into(), arguments: arguments() }
        }
        _ if CONVERSING.contains(&tool) && !is_users(said) => Action::Converse { arguments: arguments() },
        _ => {
            let (server, tool) = mcp_names(tool)?;
            Action::Mcp { server: server.into(), tool: tool.into(), arguments: arguments() }
        }
    })
}

/// Says whether the tool comes from an extension of the user's. The rules for a name of pi's still hold for it.
pub fn is_users(said: &Value) -> bool {
    said["isUsers"] == true
}

/// pi's filter is one pattern, so a space or a comma in it can be part of a name.
fn searched(folder: &Path, filter: Option<&str>) -> Vec<PathBuf> {
    let mut paths = searches::filtered(folder, filter);
    let whole = filter.filter(|it| !it.starts_with('!') && it.contains([' ', ',']));
    for path in whole.into_iter().flat_map(|pattern| searches::by_name(folder, pattern)) {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    paths
}
