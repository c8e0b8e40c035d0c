//! From what the plugin reports to cards, and from answers to its commands.

use sayso_protocol::{AskOption, Card, CheckedAnswer, Choice, Question, Shell};
use sayso_system::clock::{monotonic_ms, unix_ms};
use serde_json::{Value, json};

use crate::{
    Phase, ToolEvent,
    seam::describe::{list, text},
};

const READING_TOOLS: [&str; 11] = [
    "clarify",
    "delegate_task",
    "read_file",
    "search_files",
    "session_search",
    "skill_view",
    "skills_list",
    "todo",
    "vision_analyze",
    "web_extract",
    "web_search",
];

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
    let subject = Some(text(&request["command"])?);
    // Hermes also asks about memory, code and plugins' rules, under a label that no shell rule may match.
    let mut card = match request["shell"] == true {
        true => Card { tool: Some("terminal".into()), command: subject, ..Card::approval("Run a dangerous command") },
        false => Card { details: subject, ..Card::approval("Allow this action") },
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

pub fn tool_event(payload: &Value) -> Option<ToolEvent> {
    let phase = match payload["event"].as_str()? {
        "before" => Phase::Before,
        "after" => Phase::After { failed: payload["failed"] == true },
        _ => return None,
    };
    let (tool, args) = (text(&payload["tool"])?, &payload["args"]);
    let command = text(&args["command"]).filter(|_| tool == "terminal");
    let notify = args["notify_on_complete"] == true || !list(&args["watch_patterns"]).is_empty();
    let shell = command.map(|text| Shell { text, background: args["background"] == true, notify, ..Shell::default() });
    Some(ToolEvent::new(phase, tool, shell, args, &READING_TOOLS))
}
