//! Finds the tool call that a dialog is about.
//!
//! No call has an id, so the gate knows a held call again only if it is given the very call that the hook gave.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Card, Reach, ToolCall};
use serde_json::Value;

use super::{
    card,
    dialog::{self, Kind, Shown},
    grounds,
    input::Mode,
    journal::Journal,
    settings::Settings,
    tools::{self, FETCH, REPLACE, SHELL, WRITE},
};
use crate::{
    Grounds, Phase, Subject,
    screen::reading::squeezed,
    seam::{
        describe::{self, text},
        edits::Before,
    },
};

/// `card` is the one that was read from these rows. A question has no subject.
pub fn of(
    rows: &[String],
    card: &Card,
    journal: Option<&Journal>,
    mode: Option<Mode>,
    settings: Option<&Settings>,
) -> Option<Subject> {
    let shown = dialog::find(rows).ok().filter(|shown| shown.kind != Kind::Question)?;
    let announced = journal.map(|journal| announced(&shown, card, journal));
    let is_in_doubt = announced == Some(None);
    let mut call = announced.flatten().or_else(|| ToolCall::shown_on(card))?;
    if shown.kind == Kind::Widening && !has_grants(&call, &shown) {
        call.reach = tools::reach(&shown.grants);
    }
    let mode = if journal.is_some_and(Journal::has_entered_plan_mode) { Some(Mode::Plan) } else { mode };
    let grounds = match grounds::of(&call, mode, settings) {
        _ if shown.caution.is_some() => Grounds::Warns("its dialog has a security warning".into()),
        Grounds::Routine if is_in_doubt => Grounds::Insists("of a call that its hooks did not single out".into()),
        grounds => grounds,
    };
    Some(Subject { call, grounds })
}

/// Says whether the call itself asked for what the dialog would grant. Gemini CLI may want more than the model did.
fn has_grants(call: &ToolCall, shown: &Shown) -> bool {
    match (&call.reach, &tools::reach(&shown.grants)) {
        (Reach::Wider(own), Reach::Wider(drawn)) => squeezed([own]) == squeezed([drawn]),
        _ => false,
    }
}

fn announced(shown: &Shown, card: &Card, journal: &Journal) -> Option<ToolCall> {
    let notice = card::notice(shown, journal)?;
    let calls_that = |fits: &dyn Fn(&Value) -> bool| card::calls_that(shown, &journal.calls, |call| fits(call));
    match shown.kind {
        Kind::Shell | Kind::Widening => sole(calls_that(&|call| {
            call["tool_name"] == SHELL && call["tool_input"]["command"].as_str() == card.command.as_deref()
        })),
        Kind::Edit => edit(shown, card, notice, journal),
        Kind::Tool if notice["type"] == "mcp" => sole(calls_that(&|call| card::is_mcp_call(call, notice))),
        Kind::Tool => sole(calls_that(&|call| is_described(call, notice))),
        Kind::Question => None,
    }
}

/// Gives the call that all of these payloads make, if they agree.
fn sole(payloads: Vec<&Value>) -> Option<ToolCall> {
    let mut calls = payloads.into_iter().map(|payload| tools::call(payload, Phase::Before));
    let first = calls.next()??;
    calls.all(|call| call.as_ref() == Some(&first)).then_some(first)
}

/// Says whether a notice that has only a title and a prompt is about this call.
fn is_described(call: &Value, notice: &Value) -> bool {
    let (tool, input) = (call["tool_name"].as_str().unwrap_or_default(), &call["tool_input"]);
    if tool == FETCH {
        let prompt = text(&input["url"]).map(|url| format!("Fetch {url}")).or(text(&input["prompt"]));
        return notice["urls"].is_array() && prompt == text(&notice["prompt"]);
    }
    // Titles run like `Confirm: ReadFile` and `Activate Skill: name`.
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let title = notice["title"].as_str().unwrap_or_default();
    title.strip_prefix("Confirm: ").or(title.split(':').next()).is_some_and(|name| letters(name) == letters(tool))
}

/// Gemini CLI may take a call's path for another file, or correct its text. The subject then has the dialog's file and
/// diff, so that an answer to the call as it was made does not count for this edit.
fn edit(shown: &Shown, card: &Card, notice: &Value, journal: &Journal) -> Option<ToolCall> {
    let path = PathBuf::from(text(&notice["filePath"])?);
    let is_of_file = |call: &&Value| {
        (call["tool_name"] == WRITE || call["tool_name"] == REPLACE)
            && tools::edited_file(call).is_some_and(|file| file.is_absolute() && real(&file) == real(&path))
    };
    let of_file = card::calls_that(shown, &journal.calls, is_of_file);
    let old = notice["originalContent"].as_str().unwrap_or_default();
    let makes_it = |call: &&Value| tools::edited_text(call, old).is_some_and(|new| notice["newContent"] == new);
    let exact = of_file.iter().copied().filter(makes_it).collect();
    sole(exact).or_else(|| {
        let named = sole(of_file);
        let paths = named.as_ref().map_or_else(|| vec![path.clone()], |call| call.action.paths().to_vec());
        let folder = journal.calls.last().and_then(|call| text(&call["cwd"])).map(PathBuf::from);
        let diff = diff_now(&path, notice, named.as_ref()).or(card.diff.clone());
        let tool = named.map(|call| call.tool).or(card.tool.clone())?;
        Some(ToolCall { folder, ..ToolCall::new(tool, Action::Edit { paths, diff }) })
    })
}

/// Gives what the edit would do to a file that has changed since the dialog opened. Gemini CLI then makes the call as
/// it was given, and does not ask again.
fn diff_now(path: &Path, notice: &Value, named: Option<&ToolCall>) -> Option<String> {
    let now = match Before::of(None, path) {
        Before::Text(text) => Some(text),
        Before::Missing => None,
        Before::Unknown => return None,
    };
    let shown = notice["originalContent"].as_str()?;
    let has_changed = now.as_deref().unwrap_or_default().replace("\r\n", "\n") != shown.replace("\r\n", "\n");
    match named.map(|call| &call.action) {
        _ if !has_changed => None,
        Some(Action::Edit { diff: Some(diff), .. }) => Some(diff.clone()),
        _ => Some(describe::diff(&path.to_string_lossy(), now.as_deref(), notice["newContent"].as_str())),
    }
}

/// Follows the links in the part of a path that exists.
fn real(path: &Path) -> PathBuf {
    let through = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(through).unwrap_or(path.into())
}
