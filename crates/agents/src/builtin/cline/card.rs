//! From a request of the hub to a card, and from an answer to the command that answers it.

use std::path::Path;

use sayso_protocol::{Card, CheckedAnswer, Choice, Question};
use serde_json::{Value, json};

use super::{
    commands,
    events::{MARK, Pending, Subject},
};
use crate::seam::describe::{self, list, text};

/// A longer file is not read, and its edit is shown without the lines around it.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn card(subject: &Subject, cwd: &Path) -> Card {
    let (tool, card) = match subject {
        Subject::Call { tool, input } => (tool.as_str(), call_card(tool, input, cwd)),
        Subject::Question { text: asked, choices, .. } => {
            let choices = list(choices).iter().filter_map(text).map(|label| Choice { label, detail: None }).collect();
            let question = Question { header: None, text: asked.clone(), choices, multiple: false, free_text: true };
            ("ask_question", Card::asking(vec![question]))
        }
    };
    Card { tool: Some(tool.into()), cwd: Some(cwd.to_string_lossy().into()), desk_dialog: true, ..card }
}

fn call_card(tool: &str, input: &Value, cwd: &Path) -> Card {
    let known = match tool {
        commands::TOOL => commands::shell_text(input)
            .map(|command| Card { command: Some(command), ..Card::approval("Run a command") }),
        "editor" => edit_card(input, cwd),
        "apply_patch" => text(input).or_else(|| text(&input["input"])).map(|patch| Card {
            diff: Some(patch.lines().map(diff_line).collect()),
            ..Card::approval("Apply a patch")
        }),
        _ => None,
    };
    known.unwrap_or_else(|| Card {
        details: describe::arguments(input).or_else(|| text(input)),
        ..Card::approval(format!("Use {tool}"))
    })
}

fn edit_card(input: &Value, cwd: &Path) -> Option<Card> {
    let (path, new) = (input["path"].as_str()?, input["new_text"].as_str()?);
    let file = cwd.join(path);
    let small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
    let before = small.then(|| std::fs::read_to_string(&file).ok()).flatten();
    let (verb, diff) = match (input["insert_line"].as_u64(), input["old_text"].as_str(), before.as_deref()) {
        (None, ..) if !file.exists() => ("Write", describe::diff(path, None, Some(new))),
        (Some(line), _, Some(before)) => {
            let mut lines: Vec<_> = before.split('\n').collect();
            lines.insert(usize::try_from(line).ok()?.checked_sub(1).filter(|at| *at <= lines.len())?, new);
            ("Edit", describe::diff(path, Some(before), Some(&lines.join("\n"))))
        }
        (None, Some(old), Some(before)) if before.matches(old).count() == 1 => {
            ("Edit", describe::diff(path, Some(before), Some(&before.replacen(old, new, 1))))
        }
        (None, Some(old), _) => ("Edit", describe::diff(path, Some(old), Some(new))),
        _ => return None,
    };
    Some(Card { diff: Some(diff), ..Card::approval(format!("{verb} {path}")) })
}

/// A patch differs from a unified diff only in its headers.
fn diff_line(line: &str) -> String {
    match line.split_once(": ") {
        Some(("*** Add File", path)) => format!("--- /dev/null\n+++ {path}\n@@\n"),
        Some(("*** Update File", path)) => format!("--- {path}\n+++ {path}\n"),
        Some(("*** Delete File", path)) => format!("--- {path}\n+++ /dev/null\n"),
        _ if matches!(line, "*** Begin Patch" | "*** End Patch") => String::new(),
        _ => format!("{line}\n"),
    }
}

/// The command, the client in whose name it goes if not sayso's, and its payload.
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
    Some(match (&pending.subject, checked) {
        (Subject::Call { .. }, CheckedAnswer::Once) => approval(true, words("this call was allowed", &None)),
        (Subject::Call { .. }, CheckedAnswer::Deny { message }) => {
            approval(false, words("this call was denied", message))
        }
        (Subject::Question { client, .. }, CheckedAnswer::Answers(answers)) => {
            answer(client, answers.concat().join(", "))
        }
        (Subject::Question { client, .. }, CheckedAnswer::Deny { message }) => {
            answer(client, words("the user declined to answer", message))
        }
        _ => return None,
    })
}
