//! From OpenCode's requests to cards, and from an answer to the reply.

use sayso_protocol::{AskOption, Card, CheckedAnswer, MessageUse, Shell, option};
use serde_json::{Value, json};

use crate::{
    Phase, ToolEvent,
    seam::describe::{self, list, text},
};

const SHELL: &str = "bash";
/// A subagent's own calls come through the hook one by one.
const READING_TOOLS: [&str; 13] = [
    "glob",
    "grep",
    "invalid",
    "list",
    "lsp",
    "plan_exit",
    "question",
    "read",
    "skill",
    "task",
    "todowrite",
    "webfetch",
    "websearch",
];

pub fn is_question(request: &Value) -> bool {
    request["questions"].is_array()
}

/// `call` is the journal's line about the request, which adds the tool's arguments.
pub fn card(request: &Value, call: &Value) -> Option<Card> {
    let card = if is_question(request) { question_card(request)? } else { approval_card(request, call)? };
    let asker = (call["subagent"] == true).then(|| "A subagent asks".into());
    Some(Card { reason: card.reason.or(asker), desk_dialog: true, ..card })
}

fn question_card(request: &Value) -> Option<Card> {
    let mut questions = describe::questions(&request["questions"])?;
    for (question, asked) in questions.iter_mut().zip(list(&request["questions"])) {
        (question.multiple, question.free_text) = (asked["multiple"] == true, asked["custom"] != false);
    }
    let mut card = Card { tool: Some("question".into()), ..Card::asking(questions) };
    // The route that declines takes no words.
    card.options.iter_mut().filter(|it| it.id == option::DENY).for_each(|deny| deny.message = MessageUse::None);
    Some(card)
}

fn approval_card(request: &Value, call: &Value) -> Option<Card> {
    let (permission, metadata, args) = (request["permission"].as_str()?, &request["metadata"], &call["args"]);
    let subjects = words(&request["patterns"]).join(", ");
    let with_details =
        |title| Card { details: describe::arguments(args).or(describe::arguments(metadata)), ..Card::approval(title) };
    let mut card = match permission {
        SHELL => Card {
            command: Some(text(&metadata["command"])?),
            cwd: text(&args["workdir"]),
            reason: text(&args["description"]),
            ..Card::approval("Run a command")
        },
        "edit" => {
            let path = text(&metadata["filepath"]).unwrap_or(subjects);
            Card { diff: Some(unified(metadata)?), ..Card::approval(format!("Edit {path}")) }
        }
        // Its command stays among the details, so that a rule for the command does not open the folder too.
        "external_directory" => with_details(format!("Reach outside the project, into {subjects}")),
        "doom_loop" => with_details(format!("Repeat the same call to {subjects}")),
        _ if subjects == "*" => with_details(format!("Use {permission}")),
        _ => with_details(format!("Use {permission} on {subjects}")),
    };
    for deny in card.options.iter_mut().filter(|it| it.id == option::DENY) {
        deny.detail = Some("Refuses this request, and any that wait beside it".into());
    }
    let granted = match words(&request["always"]).as_slice() {
        [] => None,
        patterns if patterns.contains(&"*") => Some(format!("every use of {permission}")),
        patterns => Some(format!("{permission} for anything that matches \"{}\"", patterns.join("\" or \""))),
    };
    if let Some(granted) = granted {
        card.offer(AskOption::session(format!("Allows {granted} until OpenCode exits")));
    }
    Some(Card { tool: text(&call["tool"]).or(Some(permission.into())), ..card })
}

fn words(value: &Value) -> Vec<&str> {
    list(value).iter().filter_map(Value::as_str).collect()
}

/// Without the banner above each file. OpenCode's diff does not show that a patch moves a file.
fn unified(metadata: &Value) -> Option<String> {
    let moved = |file: &Value| {
        Some(format!("rename from {}\nrename to {}\n", text(&file["filePath"])?, text(&file["movePath"])?))
    };
    let lines = metadata["diff"].as_str()?.split_inclusive('\n');
    let changes = lines.filter(|line| !line.starts_with("Index: ") && !line.starts_with("====")).map(String::from);
    Some(list(&metadata["files"]).iter().filter_map(moved).chain(changes).collect())
}

/// The route and the body.
pub fn reply(request: &Value, checked: &CheckedAnswer) -> Option<(String, Value)> {
    let id = request["id"].as_str()?;
    let approval = |body| (format!("/permission/{id}/reply"), body);
    Some(match (is_question(request), checked) {
        (false, CheckedAnswer::Once) => approval(json!({"reply": "once"})),
        (false, CheckedAnswer::Session) => approval(json!({"reply": "always"})),
        (false, CheckedAnswer::Deny { message: None }) => approval(json!({"reply": "reject"})),
        (false, CheckedAnswer::Deny { message }) => approval(json!({"reply": "reject", "message": message})),
        (true, CheckedAnswer::Answers(answers)) => (format!("/question/{id}/reply"), json!({"answers": answers})),
        (true, CheckedAnswer::Deny { .. }) => (format!("/question/{id}/reject"), json!({})),
        _ => return None,
    })
}

pub fn tool_event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["phase"].as_str()? {
        "before" => Phase::Before,
        "after" => Phase::After { failed: payload["failed"] == true },
        _ => return None,
    };
    let (tool, args) = (text(&payload["tool"])?, &payload["args"]);
    let command = text(&args["command"]).filter(|_| tool == SHELL);
    Some(ToolEvent::new(phase, tool, command.map(|text| Shell { text, ..Shell::default() }), args, &READING_TOOLS))
}

#[test]
fn a_command_or_an_edit_that_cannot_be_shown_gets_no_card() {
    for permission in [SHELL, "edit"] {
        assert_eq!(card(&json!({"permission": permission, "patterns": ["x"], "metadata": {}}), &Value::Null), None);
    }
}
