//! From a `PermissionRequest` to a card, and from an answer to the hook's output.

use std::path::Path;

use sayso_protocol::{AskOption, Card, CheckedAnswer, ToolCall};
use serde_json::{Value, json};

use super::{grants, grounds, sources::Sources, tools};
use crate::{
    Subject,
    seam::{
        describe::{self, list, text},
        edits::Before,
    },
};

/// Gives no card for a request that only the desk can be trusted to show.
pub fn card(request: &Value, read: impl Fn(Option<&Path>, &Path) -> Before) -> Option<Card> {
    let (tool, input) = (text(&request["tool_name"])?, &request["tool_input"]);
    let mut card = match tool.as_str() {
        "AskUserQuestion" => Card::asking(describe::questions(&input["questions"])?),
        _ if let Some(command) = tools::command(&tool, input) => {
            let title = if tool == "PowerShell" { "Run a PowerShell command" } else { "Run a command" };
            Card { command: Some(command.into()), reason: text(&input["description"]), ..Card::approval(title) }
        }
        "Bash" | "PowerShell" => return None,
        "Write" | "Edit" => {
            let change = tools::change(request, read)?;
            let title = format!("{} {}", change.verb, input["file_path"].as_str()?);
            Card { diff: Some(change.diff), ..Card::approval(title) }
        }
        "ExitPlanMode" => Card { details: text(&input["plan"]), ..Card::approval("Start on this plan") },
        _ => Card { details: describe::arguments(input), ..Card::approval(format!("Use {tool}")) },
    };
    if card.questions.is_empty() {
        let session = grants::for_session(request).map(|grant| AskOption::session(grant.description));
        let always = grants::for_always(request).map(|grant| AskOption::always(grant.description));
        session.into_iter().chain(always).for_each(|option| card.offer(option));
    }
    let subagent = text(&request["agent_id"]).map(|_| text(&request["agent_type"]).unwrap_or("unnamed".into()));
    if let Some(name) = &subagent {
        card.title = format!("{} (subagent {name})", card.title);
    }
    let tool = Some(tool).filter(|tool| tool != "ExitPlanMode");
    Some(Card { tool, cwd: text(&request["cwd"]), desk_dialog: subagent.is_none(), ..card })
}

/// Gives the call behind a request. `id` comes from the call's `PreToolUse`, since the request has none.
pub fn subject(request: &Value, card: &Card, id: Option<String>, sources: &Sources) -> Option<Subject> {
    let call = tools::call(request, card.diff.clone()).filter(|call| !tools::FOR_A_PERSON.contains(&&*call.tool))?;
    let grounds = grounds::of(request, &call, sources);
    Some(Subject { call: ToolCall { id, ..call }, grounds })
}

pub fn hook_output(request: &Value, checked: &CheckedAnswer) -> Option<String> {
    let input = &request["tool_input"];
    let decision = match checked {
        // A tool that needs a person keeps its dialog up unless the input comes back.
        CheckedAnswer::Once if request["tool_name"] == "ExitPlanMode" => {
            json!({"behavior": "allow", "updatedInput": input})
        }
        CheckedAnswer::Once => json!({"behavior": "allow"}),
        CheckedAnswer::Session => {
            json!({"behavior": "allow", "updatedPermissions": grants::for_session(request)?.updates})
        }
        CheckedAnswer::Always => {
            json!({"behavior": "allow", "updatedPermissions": grants::for_always(request)?.updates})
        }
        CheckedAnswer::Deny { message } => {
            json!({"behavior": "deny", "message": crate::seam::calls::denial(message.as_deref())})
        }
        CheckedAnswer::Answers(answers) => {
            let answer = |(asked, picks): (&Value, &Vec<String>)| Some((text(&asked["question"])?, picks.join(", ")));
            let answers: Value = list(&input["questions"]).iter().zip(answers).filter_map(answer).collect();
            json!({"behavior": "allow", "updatedInput": {"questions": input["questions"], "answers": answers}})
        }
    };
    Some(json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_shows_every_place_that_it_changes() {
        let input = json!({"file_path": "/p/a.txt", "old_string": "cat", "new_string": "dog", "replace_all": true});
        let card =
            card(&json!({"tool_name": "Edit", "tool_input": input}), |_, _| Before::Text("cat\nand\ncat\n".into()));
        let diff = "--- /p/a.txt\n+++ /p/a.txt\n@@ -1,3 +1,3 @@\n-cat\n+dog\n and\n-cat\n+dog\n";
        assert_eq!(card.unwrap().diff.unwrap(), diff);
    }

    #[test]
    fn an_edit_too_large_to_work_out_says_that_it_changes_every_match() {
        let input =
            json!({"file_path": "a", "old_string": "x", "new_string": "y".repeat(1 << 20), "replace_all": true});
        let card = card(&json!({"tool_name": "Edit", "tool_input": input}), |_, _| Before::Text("x".repeat(1 << 16)));
        assert_eq!(card.unwrap().title, "Edit every match in a");
    }

    #[test]
    fn a_monitor_shows_its_command_and_is_not_widened_to_all_edits() {
        let all_edits = json!([{"type": "setMode", "mode": "acceptEdits"}]);
        let request =
            json!({"tool_name": "Monitor", "tool_input": {"command": "rm a"}, "permission_suggestions": all_edits});
        let card = card(&request, |_, _| Before::Missing).unwrap();
        assert_eq!((card.command.as_deref(), card.options), (Some("rm a"), Card::approval("").options));
    }

    #[test]
    fn a_request_that_cannot_be_shown_whole_gets_no_card() {
        for tool in ["Bash", "Edit", "AskUserQuestion"] {
            assert!(
                card(&json!({"tool_name": tool, "tool_input": {"file_path": "x"}}), |_, _| Before::Missing).is_none()
            );
        }
    }
}
