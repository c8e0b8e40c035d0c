//! From a request of the hub to a card, and from an answer to the command that answers it.

use std::{path::Path, sync::Arc};

use sayso_protocol::{Action, Card, CheckedAnswer, Choice, Question, ToolCall};
use serde_json::{Value, json};

use super::{
    events::{Asked, MARK, Mode, Pending},
    tools,
};
use crate::{
    Grounds, Request, Subject,
    seam::describe::{list, text},
};

/// `folder` is the one that the hooks report, so that the gate takes the request and the hook for one call.
pub fn request(pending: &Pending, folder: Option<&Path>, mode: Mode) -> Request {
    let (card, subject) = match &pending.asked {
        Asked::Call { id, tool, input } => {
            let call = tools::call(id.clone(), tool, input, folder);
            let card = call_card(&call, input);
            // Leaving plan mode accepts a plan, which is always for a person.
            (card, (tool != tools::LEAVE_PLAN).then(|| Arc::new(Subject { call, grounds: grounds(mode) })))
        }
        Asked::Question { text: asked, choices, .. } => {
            let choices = list(choices).iter().filter_map(text).map(|label| Choice { label, detail: None }).collect();
            let question = Question { header: None, text: asked.clone(), choices, multiple: false, free_text: true };
            (Card { tool: Some("ask_question".into()), ..Card::asking(vec![question]) }, None)
        }
    };
    Request { key: pending.key.clone(), card: Arc::new(Card { desk_dialog: true, ..card }), subject, memo: Value::Null }
}

/// Cline has no ask rules: with auto-approve on, its interface grants every request.
fn grounds(mode: Mode) -> Grounds {
    match mode {
        Mode::Act => Grounds::Routine,
        Mode::Plan => Grounds::Insists("it is in plan mode".into()),
        Mode::Unknown => Grounds::Insists("it may be in plan mode".into()),
    }
}

fn call_card(call: &ToolCall, input: &Value) -> Card {
    let card = match &call.action {
        Action::Shell(shell) => Card { command: Some(shell.text.clone()), ..Card::approval("Run a command") },
        Action::Edit { paths, diff: Some(diff) } => {
            let title = match paths.as_slice() {
                [path] if call.tool == "editor" && diff.starts_with("--- /dev/null") => {
                    format!("Write {}", path.display())
                }
                [path] if call.tool == "editor" => format!("Edit {}", path.display()),
                _ => "Apply a patch".into(),
            };
            Card { diff: Some(diff.clone()), ..Card::approval(title) }
        }
        _ => Card {
            details: Some(tools::arguments(input)).filter(|details| !details.is_empty()),
            ..Card::approval(format!("Use {}", call.tool))
        },
    };
    Card { tool: Some(call.tool.clone()), ..card }
}

/// Gives the command that carries an answer, the client in whose name it goes if not sayso's, and its payload.
pub fn response<'a>(pending: &'a Pending, checked: &CheckedAnswer) -> Option<(&'static str, Option<&'a str>, Value)> {
    let words = |what: &str, message: &Option<String>| match message {
        Some(message) => format!("{MARK} {what}: {message}"),
        None => format!("{MARK} {what}"),
    };
    let approval = |approved: bool, reason: String| {
        ("approval.respond", None, json!({"approvalId": pending.key, "approved": approved, "reason": reason}))
    };
    // The hub takes a question's answer only in the name of the interface that it asked.
    let answer = |client: &'a str, result: String| {
        let payload = json!({"requestId": pending.key, "ok": true, "payload": {"result": result, "reason": MARK}});
        ("capability.respond", Some(client), payload)
    };
    Some(match (&pending.asked, checked) {
        (Asked::Call { .. }, CheckedAnswer::Once) => approval(true, words("this call was allowed", &None)),
        (Asked::Call { .. }, CheckedAnswer::Deny { message }) => {
            approval(false, words("this call was denied", message))
        }
        (Asked::Question { client, .. }, CheckedAnswer::Answers(answers)) => {
            answer(client, answers.concat().join(", "))
        }
        (Asked::Question { client, .. }, CheckedAnswer::Deny { message }) => {
            answer(client, words("the user declined to answer", message))
        }
        _ => return None,
    })
}
