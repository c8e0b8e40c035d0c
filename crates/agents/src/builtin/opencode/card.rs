//! From OpenCode's requests to cards, and from an answer to the reply.

use sayso_protocol::{Action, AskOption, Card, CheckedAnswer, MessageUse, option};
use serde_json::{Value, json};

use super::{
    edits,
    subject::{self, OUTSIDE, REPEATED},
    tools::{self, SHELL},
};
use crate::seam::describe::{self, list, text};

pub fn is_question(request: &Value) -> bool {
    request["questions"].is_array()
}

/// Makes the card for the journal's line about a request, which adds the tool's arguments.
pub fn card(call: &Value) -> Option<Card> {
    let request = &call["request"];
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
    let subjects = subject::patterns(request).join(", ");
    let with_details =
        |title| Card { details: describe::arguments(args).or(describe::arguments(metadata)), ..Card::approval(title) };
    let mut card = match permission {
        SHELL | OUTSIDE if metadata["command"].is_string() => Card {
            command: Some(text(&metadata["command"])?),
            reason: text(&args["description"]),
            ..Card::approval("Run a command")
        },
        SHELL => return None,
        "edit" => {
            let path = text(&metadata["filepath"]).unwrap_or(subjects);
            Card { diff: Some(edits::diff(call)?), ..Card::approval(format!("Edit {path}")) }
        }
        // The gate adds the folder that it wants opened to the title.
        OUTSIDE => {
            let path = text(&metadata["filepath"]).unwrap_or(subjects);
            match tools::call(call).map(|call| call.action) {
                Some(Action::Edit { diff: Some(diff), .. }) => {
                    Card { diff: Some(diff), ..Card::approval(format!("Edit {path}")) }
                }
                Some(Action::Edit { .. }) => with_details(format!("Edit {path}")),
                Some(Action::Read { .. }) => with_details(format!("Read {path}")),
                _ => with_details(format!("Use {path}")),
            }
        }
        REPEATED => with_details(format!("Repeat the same call to {subjects}")),
        _ if subjects == "*" => with_details(format!("Use {permission}")),
        _ => with_details(format!("Use {permission} on {subjects}")),
    };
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

/// Gives the route and the body of the reply that carries an answer.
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

#[test]
fn a_command_or_an_edit_that_cannot_be_shown_gets_no_card() {
    for permission in [SHELL, "edit"] {
        assert_eq!(card(&json!({"request": {"permission": permission, "patterns": ["x"], "metadata": {}}})), None);
    }
}
