//! The timeline as text. Whatever an agent wrote is indented further than any id, so it cannot pose as a call.

use sayso_protocol::{
    CallState, ChangeKind, Class, TimelineCall, TimelineEntry, TimelineItem, TimelineTurn, TimelineUndo, Trace,
    text::visible_line,
};

use crate::output::{age, counted, wrap};

const COLUMNS: usize = 80;
const INDENT: &str = "      ";
/// A longer text is cut here, and whole with `--json`.
const MAX_TEXT_ROWS: usize = 3;
const SENTENCE_COLUMNS: usize = COLUMNS - INDENT.len() - 11;
const MAX_FILES: usize = 8;

/// `cwd` is the session's folder, which goes without saying.
pub fn describe(items: &[TimelineItem], cwd: &str) -> String {
    if items.is_empty() {
        return "No tool calls yet.".into();
    }
    let lines = items.iter().flat_map(|item| match item {
        TimelineItem::Turn(turn) => turn_lines(turn),
        TimelineItem::Call(call) => call_lines(call, cwd),
        TimelineItem::Undo(undo) => undo_lines(undo),
    });
    lines.collect::<Vec<_>>().join("\n").trim_start_matches('\n').into()
}

fn turn_lines(turn: &TimelineTurn) -> Vec<String> {
    let changed = if turn.changed > 0 { format!("  {} changed", counted(turn.changed, "file")) } else { String::new() };
    let mut lines = vec![String::new(), format!("{}  {} ago{changed}", turn.id, age(turn.at))];
    lines.extend(turn.prompt.iter().flat_map(|prompt| text_rows("> ", prompt)));
    lines
}

fn call_lines(TimelineCall { entry, trace, .. }: &TimelineCall, cwd: &str) -> Vec<String> {
    let mut lines = heading(format!("{}  {} ago  {}", entry.id, age(entry.at), fate(entry)));
    let subject = match entry.command {
        Some(_) => entry.subject(),
        None => entry.subject().replace(&format!(" {cwd}/"), " "),
    };
    lines.extend(text_rows(if entry.command.is_some() { "$ " } else { "" }, &subject));
    if entry.folder.as_deref() != Some(cwd) {
        lines.extend(text_rows("in ", entry.folder.as_deref().unwrap_or("an unknown folder")));
    }
    lines.extend(trace_lines(trace));
    lines
}

fn undo_lines(undo: &TimelineUndo) -> Vec<String> {
    let mut lines = heading(format!("{}  {} ago  undo by {}", undo.id, age(undo.at), undo.decided_by));
    let undid: Vec<_> = undo.undid.iter().map(|id| id.0.as_str()).collect();
    lines.extend(text_rows("took back ", &undid.join(" ")));
    lines.extend(trace_lines(&undo.trace));
    lines
}

/// Says who let a call run or stopped it, and what is grave about it.
fn fate(entry: &TimelineEntry) -> String {
    let by = entry.decided_by.as_deref();
    let mut words = vec![match (entry.state, by) {
        (CallState::Waiting, _) => "waits for an answer".into(),
        (CallState::Cancelled, _) => "given up unanswered".into(),
        (CallState::AnsweredElsewhere, _) => "answered at the agent's own dialog".into(),
        (CallState::Refused, _) => format!("refused by {}", by.unwrap_or("sayso")),
        (CallState::Released, None | Some("agent")) => "let through unasked".into(),
        (CallState::Ran | CallState::Failed, None | Some("agent")) => "ran unasked".into(),
        (CallState::Released | CallState::Ran | CallState::Failed, Some(by)) => format!("allowed by {by}"),
    }];
    words.extend((entry.state == CallState::Failed).then(|| "failed".into()));
    words.extend(entry.unsandboxed.then(|| "outside the sandbox".into()));
    words.extend(match entry.class {
        Class::Read | Class::Write | Class::Run => None,
        Class::Outside => Some("beyond the project".into()),
        Class::Secret => Some("secret or protected".into()),
        Class::Irreversible => Some("destructive".into()),
    });
    words.join(", ")
}

fn trace_lines(trace: &Trace) -> Vec<String> {
    let shown = &trace.changes[..trace.changes.len().min(MAX_FILES)];
    let mark = |kind| match kind {
        ChangeKind::Added => "added     ",
        ChangeKind::Modified => "modified  ",
        ChangeKind::Deleted => "deleted   ",
    };
    let mut lines: Vec<_> = shown.iter().flat_map(|change| text_rows(mark(change.kind), &change.path)).collect();
    if trace.changed > shown.len() {
        lines.push(format!("{INDENT}and {}", counted(trace.changed - shown.len(), "more file")));
    }
    lines.extend(trace.lasting.iter().flat_map(|what| text_rows("stays     ", &between_words(what))));
    lines.extend(trace.undone_by.iter().map(|undo| format!("{INDENT}undone    by {undo}")));
    lines
}

/// Breaks a sentence into lines between its words, so that a commit's name stays whole.
fn between_words(sentence: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in sentence.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < SENTENCE_COLUMNS) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join("\n")
}

fn heading(text: String) -> Vec<String> {
    let rows = wrap(&visible_line(&text), COLUMNS - INDENT.len()).into_iter().enumerate();
    rows.map(|(at, row)| format!("{}{row}", if at == 0 { "  " } else { INDENT })).collect()
}

/// Wraps an untrusted text, with the mark before its first row.
fn text_rows(mark: &str, text: &str) -> Vec<String> {
    let room = COLUMNS - INDENT.len() - mark.len() - 1;
    let mut rows: Vec<_> = text.lines().flat_map(|line| wrap(&visible_line(line), room)).collect();
    if rows.len() > MAX_TEXT_ROWS {
        rows.truncate(MAX_TEXT_ROWS);
        rows[MAX_TEXT_ROWS - 1].push('…');
    }
    let marked = |(at, row)| format!("{INDENT}{:width$}{row}", if at == 0 { mark } else { "" }, width = mark.len());
    rows.into_iter().enumerate().map(marked).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn listed(differences: Value) -> String {
        let mut call = json!({
            "kind": "call", "id": "3fa9c1d20b7e", "at": sayso_system::clock::unix_ms() - 90_000, "turn": 1,
            "tool": "Bash", "command": "make", "paths": [], "urls": [], "folder": "/shop", "unsandboxed": false,
            "class": "run", "state": "ran", "decided_by": "agent", "asks": [],
            "changes": [], "changed": 0, "undoable": false, "lasting": [],
        });
        differences.as_object().unwrap().iter().for_each(|(name, value)| call[name] = value.clone());
        describe(&[serde_json::from_value(call).unwrap()], "/shop")
    }

    #[test]
    fn a_call_says_who_let_it_run_and_what_it_left() {
        assert_eq!(listed(json!({})), "  3fa9c1d20b7e  1m ago  ran unasked\n      $ make");
        assert!(listed(json!({"state": "refused", "decided_by": "rule: make"})).contains("refused by rule: make"));
        let changes = json!([{"path": "a.txt", "kind": "deleted"}]);
        let text = listed(json!({"decided_by": "page", "changes": changes, "changed": 3, "undone_by": "9c"}));
        assert!(text.contains("allowed by page"));
        assert!(text.ends_with("deleted   a.txt\n      and 2 more files\n      undone    by 9c"), "{text}");
    }

    #[test]
    fn an_agents_text_fits_the_width_and_cannot_pose_as_a_call() {
        let command = format!("ls\n  000000000000  1m ago  ran unasked\x1b[2K\n{}", "世".repeat(200));
        let text = listed(json!({"command": command, "decided_by": format!("rule: {}", "x".repeat(90))}));
        assert!(text.lines().all(|line| line.width() <= COLUMNS), "{text}");
        assert!(text.lines().skip(1).all(|line| line.starts_with(INDENT)) && !text.contains('\x1b'), "{text}");
    }
}
