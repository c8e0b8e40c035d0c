//! Turns the plugin's requests into cards, and answers into its commands.

use sayso_protocol::{AskOption, Card, CheckedAnswer, Choice, Question};
use sayso_system::clock::{monotonic_ms, unix_ms};
use serde_json::{Value, json};

use super::tools::{self, TERMINAL};
use crate::{
    Phase,
    seam::describe::{self, list, text},
};

pub fn card(request: &Value) -> Option<Card> {
    let card = match request["kind"].as_str()? {
        "approval" => approval(request)?,
        "clarify" => {
            let choice = |label| Some(Choice { label: text(label)?, detail: None });
            let choices = list(&request["choices"]).iter().map(choice).collect::<Option<_>>()?;
            let question =
                Question { header: None, text: text(&request["question"])?, choices, multiple: false, free_text: true };
            Card { tool: Some("clarify".into()), ..Card::asking(vec![question]) }
        }
        _ => return None,
    };
    let expires_at = request["expires_ms"].as_i64().and_then(|at| at.checked_add(unix_ms() - monotonic_ms() as i64));
    Some(Card { desk_dialog: request["desk"] == true, expires_at, ..card })
}

fn approval(request: &Value) -> Option<Card> {
    let label = text(&request["command"])?;
    // Hermes also asks about memory, code and plugins' rules, under a label that is no command.
    let mut card = match (request["shell"] == true, tools::call(&request["call"], Phase::Before)) {
        (true, _) => {
            Card { tool: Some(TERMINAL.into()), command: Some(label), ..Card::approval("Run a dangerous command") }
        }
        (false, None) => Card { details: Some(label), ..Card::approval("Allow this action") },
        (false, Some(call)) => {
            let command = call.command().map(String::from);
            let details = describe::arguments(&request["call"]["args"]).filter(|_| command.is_none());
            Card { tool: Some(call.tool), command, details, ..Card::approval("Allow this action") }
        }
    };
    card.reason = text(&request["description"]);
    let patterns: Vec<_> = list(&request["patterns"]).iter().filter_map(Value::as_str).collect();
    // A tool that asks by itself, such as computer_use, names no pattern and keeps its grants in its own way.
    let (grants, saved) = match patterns.join("\" or \"") {
        names if names.is_empty() => ("Allows whatever this tool counts as the same".into(), "or more, from now on"),
        names => {
            (format!("Allows everything that Hermes calls \"{names}\""), "everywhere; Hermes saves that in its config")
        }
    };
    if list(&request["choices"]).contains(&json!("session")) {
        card.offer(AskOption::session(format!("{grants}, until the session ends")));
    }
    if list(&request["choices"]).contains(&json!("always")) {
        card.offer(AskOption::always(format!("{grants}, {saved}")));
    }
    Some(card)
}

pub fn answer(request: &str, checked: &CheckedAnswer) -> Value {
    let (choice, text) = match checked {
        CheckedAnswer::Once => ("once", None),
        CheckedAnswer::Session => ("session", None),
        CheckedAnswer::Always => ("always", None),
        CheckedAnswer::Deny { message } => ("deny", message.clone()),
        CheckedAnswer::Answers(answers) => ("answer", Some(answers.concat().join(", "))),
    };
    json!({"do": "answer", "request": request, "choice": choice, "text": text})
}
