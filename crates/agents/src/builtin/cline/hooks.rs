//! What the hooks before and after a tool call are told, and what they say back.

use std::path::Path;

use sayso_protocol::Action;
use serde_json::{Value, json};

use super::{commands, tools};
use crate::{
    Phase, Steer, ToolEvent,
    seam::describe::{list, text},
};

/// The one argument that is left of a refused call.
pub const REFUSED: &str = "refused_by_sayso";
/// These tools do nothing without their arguments. Of other tools that cannot be known.
const NEED_ARGUMENTS: [&str; 6] =
    [commands::TOOL, "editor", "apply_patch", "read_files", "search_codebase", "fetch_web_content"];
/// Cline runs the hook after a call even if the call was denied, or blocked by plan mode. Its error then says so.
pub const DENIED: &str = "NOT a tool or system failure";
pub const BLOCKED: [&str; 3] = ["Command not executed: ", "is disabled by policy", "was blocked by a runtime hook"];
/// Begins the error of a call that sayso's plugin has refused.
const SKIPPED: &str = "sayso ";

/// Gives Cline's own payload. The scripts wrap it in order to add the folder, which those of an earlier release do not.
fn unwrapped(payload: &Value) -> &Value {
    payload.get("hook").unwrap_or(payload)
}

pub fn event(payload: &Value) -> Option<ToolEvent> {
    let (folder, payload) = (payload["folder"].as_str().map(Path::new), unwrapped(payload));
    let (said, phase) = match payload["hookName"].as_str()? {
        "tool_call" => (&payload["tool_call"], Phase::Before),
        "tool_result" => {
            let result = Some(&payload["tool_result"]).filter(|result| has_run(result))?;
            let output = &result["output"];
            let failed =
                !result["error"].is_null() || list(output).iter().chain([output]).any(|it| it["success"] == false);
            (result, Phase::After { failed })
        }
        _ => return None,
    };
    let mut call = tools::call(text(&said["id"]), &text(&said["name"])?, &said["input"], folder);
    // The file has changed by now, so a diff against it would be false.
    if let (Phase::After { .. }, Action::Edit { diff, .. }) = (phase, &mut call.action) {
        *diff = None;
    }
    Some(ToolEvent { phase, call })
}

fn has_run(result: &Value) -> bool {
    let error = result["output"]["error"].as_str().filter(|_| !result["error"].is_null()).unwrap_or_default();
    result["input"][REFUSED].is_null() && !is_refusal(error)
}

/// Says whether a call's error means that a person, a rule or a hook kept it from running.
pub fn is_refusal(error: &str) -> bool {
    error.starts_with(SKIPPED) || BLOCKED.iter().chain([&DENIED]).any(|words| error.contains(words))
}

pub fn steer(payload: &Value, steer: &Steer) -> String {
    let tool = unwrapped(payload)["tool_call"]["name"].as_str().unwrap_or_default();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_releases_payload_is_the_same_call_in_an_unknown_folder() {
        let call = json!({"id": "c1", "name": "run_commands", "input": {"commands": ["ls"]}});
        let bare = json!({"hookName": "tool_call", "workspaceRoots": ["/shop"], "tool_call": call});
        let wrapped = json!({"folder": "/shop/src", "hook": bare});
        for (payload, folder) in [(bare, None), (wrapped, Some(Path::new("/shop/src")))] {
            let call = event(&payload).unwrap().call;
            assert_eq!((call.id.as_deref(), call.command(), call.folder.as_deref()), (Some("c1"), Some("ls"), folder));
            assert!(steer(&payload, &Steer::Refuse("no".into())).contains(REFUSED));
        }
    }

    #[test]
    fn a_call_that_was_denied_is_not_reported_as_run() {
        let phase = |input: Value, error: &str| {
            let result =
                json!({"name": "editor", "input": input, "output": {"error": error}, "error": "[object Object]"});
            event(&json!({"hookName": "tool_result", "tool_result": result})).map(|event| event.phase)
        };
        assert_eq!(phase(json!({}), "Denied -- NOT a tool or system failure. Clarify with user"), None);
        assert_eq!(phase(json!({REFUSED: "no"}), "Invalid input"), None);
        assert_eq!(phase(json!({}), "Disk full"), Some(Phase::After { failed: true }));
    }
}
