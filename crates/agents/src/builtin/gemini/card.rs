//! A card for the dialog on the screen, in the words of the hook that announced it.
//!
//! No payload has an id, and the hooks of calls made together come in any order. So the screen picks among them, and
//! there is no card unless that leaves one.

use std::path::Path;

use sayso_protocol::{AskOption, Card, Choice, Question, option, text::visible};
use serde_json::Value;

use super::{
    dialog::{self, DENY, Kind, ONCE, Shown},
    journal::Journal,
    tools::SHELL,
};
use crate::{
    Reading,
    screen::reading::{Dialog, squeezed},
    seam::describe::{self, list, text},
};

type Why = &'static str;

const DISAGREE: Why = "the dialog is not what Gemini CLI's hook announced, so only the terminal can answer it";
const AMBIGUOUS: Why = "the dialog could be that of several calls, so only the terminal can answer it";
const FORM: Why = "only a single question with one choice can be answered from afar; this one needs the terminal";
const OWN_WORDS: &str = "Enter a custom value";
const SESSION_ROWS: [&str; 2] = ["Allow for this session", "Allow tool for this session"];
const ALL_EDITS: &str = "Every later edit, also those that wait behind this one, as Gemini CLI switches to auto-edit";
const DENIAL: &str = "Refuses this request, and drops the calls behind it that have not asked yet";

/// Reads the dialog, and gives a number that differs between two showings of it. Without hooks, the card is not exact.
pub fn read(rows: &[String], journal: Option<&Journal>) -> (Reading, u64) {
    let shown = match dialog::find(rows) {
        Ok(shown) => shown,
        Err(reading) => return (reading, 0),
    };
    let card = journal.map_or_else(|| from_screen(&shown).map(|card| (card, 0)), |journal| announced(&shown, journal));
    match card.and_then(|(card, number)| Ok((with_routes(card, &shown, rows)?, number))) {
        Ok((dialog, number)) => {
            // The place shifts when an earlier call is denied, so it counts only where nothing else tells calls apart.
            let place = if journal.is_some_and(|journal| journal.is_unique(number)) { 0 } else { shown.place.0 };
            (Reading::Dialog(dialog.into()), number << u16::BITS | place as u64)
        }
        Err(why) => (Reading::Refused(why.into()), 0),
    }
}

/// Gives the details of the hook that announced this dialog.
pub fn notice<'a>(shown: &Shown, journal: &'a Journal) -> Option<&'a Value> {
    let (_, number) = announced(shown, journal).ok()?;
    journal.notices.iter().find(|(it, _)| *it == number).map(|(_, notice)| notice)
}

/// A denial takes calls out of the number that the dialog shows, so its notice may be further back in the turn.
fn announced(shown: &Shown, journal: &Journal) -> Result<(Card, u64), Why> {
    match among(shown, newest(&journal.notices, shown.place.1), &journal.calls) {
        Err(DISAGREE) => among(shown, &journal.notices, &journal.calls),
        found => found,
    }
}

fn among(shown: &Shown, notices: &[(u64, Value)], calls: &[Value]) -> Result<(Card, u64), Why> {
    // The screen leaves such characters out, so that command could pass for another.
    let commands = notices.iter().filter_map(|(_, notice)| notice["command"].as_str());
    let called = calls.iter().filter_map(|call| call["tool_input"]["command"].as_str());
    // The notice of a wider sandbox has no command, so any call could be the dialog's.
    let commands = commands.chain(called.filter(|_| shown.kind == Kind::Widening));
    if commands.map(|command| command.replace('\t', " ")).any(|command| visible(&command) != command) {
        return Err("a command holds characters that the dialog does not show, so it gets no card");
    }
    let mut found = Vec::new();
    for (number, notice) in notices {
        let cards = match (shown.kind, notice["type"].as_str().unwrap_or_default()) {
            (Kind::Shell, "exec") => shell(shown, notice, calls),
            (Kind::Widening, "sandbox_expansion") => widening(shown, calls),
            (Kind::Edit, "edit") => edit(shown, notice).into_iter().collect(),
            (Kind::Tool, "info") => tool(shown, notice, calls).into_iter().collect(),
            (Kind::Tool, "mcp") => mcp_tool(shown, notice, calls),
            (Kind::Question, "ask_user") => question(shown, calls)?,
            _ => Vec::new(),
        };
        found.extend(cards.into_iter().map(|card| (card, *number)));
    }
    let (card, number) = found.pop().ok_or(DISAGREE)?;
    let is_same = |(other, _): (Card, _)| Card { reason: card.reason.clone(), ..other } == card;
    found.into_iter().all(is_same).then_some((card, number)).ok_or(AMBIGUOUS)
}

fn newest<T>(all: &[T], count: usize) -> &[T] {
    &all[all.len().saturating_sub(count)..]
}

/// Gives the calls that fit among those made together with the dialog's. If none does, it looks through the whole
/// turn, because calls that need no approval can push the dialog's own out of the newest.
pub fn calls_that<'a>(shown: &Shown, calls: &'a [Value], fits: impl Fn(&&Value) -> bool) -> Vec<&'a Value> {
    let found: Vec<_> = newest(calls, shown.place.1).iter().filter(&fits).collect();
    if found.is_empty() { calls.iter().filter(fits).collect() } else { found }
}

fn approval(title: impl Into<String>, session_grants: impl Into<String>) -> Card {
    let mut card = Card::approval(title);
    card.offer(AskOption::session(session_grants));
    card
}

fn from_screen(shown: &Shown) -> Result<Card, Why> {
    let subject = Some(shown.subject.join("\n").trim_matches('\n').to_string());
    let card = match shown.kind {
        Kind::Shell => Card {
            tool: Some(SHELL.into()),
            command: subject,
            ..approval("Run a command", "Every later command that runs the same programs, with any arguments")
        },
        Kind::Widening => Card { command: subject, ..wider_approval(shown) },
        Kind::Edit => Card {
            reason: Some(shown.header.trim_start_matches("? ").into()),
            details: subject,
            ..approval("Edit a file", ALL_EDITS)
        },
        Kind::Tool => Card { details: subject, ..approval("Use a tool", "Every later use of this tool") },
        Kind::Question => return Err("a question gets a card only with Gemini CLI's hooks"),
    };
    Ok(Card { exact: false, ..card })
}

fn shell(shown: &Shown, notice: &Value, calls: &[Value]) -> Vec<Card> {
    let Some(command) = text(&notice["command"]).filter(|command| wraps_to(command, &shown.subject)) else {
        return Vec::new();
    };
    let grants = command_grant(notice["rootCommand"].as_str().unwrap_or_default());
    let card = Card { tool: Some(SHELL.into()), command: Some(command), ..approval("Run a command", grants) };
    let calls = calls_that(shown, calls, |call| call["tool_input"]["command"] == notice["command"]);
    let cards: Vec<_> = calls.into_iter().map(|call| in_folder(call, &card)).collect();
    // A hook of the user's may have rewritten the command.
    if cards.is_empty() { vec![card] } else { cards }
}

fn in_folder(call: &Value, card: &Card) -> Card {
    let (input, project) = (&call["tool_input"], Path::new(call["cwd"].as_str().unwrap_or_default()));
    let folder = text(&input["dir_path"]).map_or(project.into(), |folder| project.join(folder));
    Card { reason: text(&input["description"]), cwd: Some(folder.to_string_lossy().into()), ..card.clone() }
}

fn wider_approval(shown: &Shown) -> Card {
    let grants = "The same access for every later command that starts with this program";
    Card { tool: Some(SHELL.into()), details: Some(shown.grants.join("\n")), ..approval("Run a command", grants) }
}

fn widening(shown: &Shown, calls: &[Value]) -> Vec<Card> {
    let command = |call: &Value| text(&call["tool_input"]["command"]).filter(|_| call["tool_name"] == SHELL);
    let is_shown = |call: &&Value| command(call).is_some_and(|command| wraps_to(&command, &shown.subject));
    let card = |call| in_folder(call, &Card { command: command(call), ..wider_approval(shown) });
    calls_that(shown, calls, is_shown).into_iter().map(card).collect()
}

/// Says whether the rows are this text, with breaks added only between rows.
fn wraps_to(text: &str, rows: &[String]) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = text.lines().map(words).collect::<Vec<_>>().join("\n");
    let rest = rows.iter().try_fold(text.as_str(), |rest, row| rest.trim_start().strip_prefix(&words(row)));
    rest.is_some_and(|rest| rest.trim().is_empty())
}

/// Says what "Allow for this session" grants. `roots` is a list such as `touch, echo, redirection (>)`.
fn command_grant(roots: &str) -> String {
    let is_redirection = |root: &&str| ["redirection", "heredoc", "herestring"].iter().any(|it| root.contains(it));
    let (redirections, mut programs): (Vec<_>, Vec<_>) = roots.split(", ").partition(is_redirection);
    programs.sort_unstable();
    programs.dedup();
    let more = if redirections.is_empty() { "" } else { " and redirections" };
    format!("Every later command that runs {}, with any arguments{more}", programs.join(" or "))
}

fn edit(shown: &Shown, notice: &Value) -> Option<Card> {
    let (path, patch) = (text(&notice["filePath"])?, notice["fileDiff"].as_str()?);
    let hunks = &patch[patch.find("\n@@ ").map_or(patch.len(), |at| at + 1)..];
    let names_file =
        squeezed([&shown.header]).contains(&squeezed([notice["fileName"].as_str()?])) || shown.header.contains('…');
    let subject = squeezed(shown.subject.iter().filter(|row| !row.starts_with('═')));
    (names_file && drawings(hunks)?.contains(&subject)).then_some(())?;
    // The disk is not asked. The dialog outlasts the write, and a card that changed then would be a new request.
    let is_new = hunks.starts_with("@@ -0,0 ");
    let (verb, old) = if is_new { ("Create", "/dev/null") } else { ("Edit", path.as_str()) };
    let tool = if shown.header.starts_with("? Write") { "write_file" } else { "replace" };
    let diff = Some(format!("--- {old}\n+++ {path}\n{hunks}"));
    Some(Card { tool: Some(tool.into()), diff, ..approval(format!("{verb} {path}"), ALL_EDITS) })
}

/// Gives the ways in which these hunks may be drawn, without white space: as a diff, or as a new file with or
/// without line numbers.
fn drawings(hunks: &str) -> Option<Vec<String>> {
    let (mut old, mut new, mut only_adds) = (0_u64, 0_u64, true);
    let mut drawn = [String::new(), String::new(), String::new()];
    for line in hunks.lines() {
        let (sign, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
        let start = |mark| rest.split_once(mark)?.1.split([',', ' ']).next()?.parse().ok();
        match sign {
            "@" => (old, new) = (start('-')?, start('+')?),
            "\\" => {}
            _ => {
                let number = if sign == "-" { old } else { new };
                drawn[0] += &format!("{number}{line}");
                drawn[1] += &format!("{number}{rest}");
                drawn[2] += rest;
                (old, new) = (old.checked_add((sign != "+").into())?, new.checked_add((sign != "-").into())?);
                only_adds &= sign == "+";
            }
        }
    }
    Some(drawn.iter().take(if only_adds { drawn.len() } else { 1 }).map(|it| squeezed([it])).collect())
}

fn tool(shown: &Shown, notice: &Value, calls: &[Value]) -> Option<Card> {
    // The dialog draws the prompt as Markdown.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let (title, prompt) = (text(&notice["title"])?, text(&notice["prompt"])?);
    let urls: Vec<_> = list(&notice["urls"]).iter().filter_map(text).filter(|url| *url != prompt).collect();
    let details = if urls.is_empty() { prompt } else { format!("{prompt}\nURLs to fetch:\n{}", urls.join("\n")) };
    letters(&shown.subject.concat()).ends_with(&letters(&format!("{details} Do you want to proceed?"))).then_some(())?;
    // Under the name of another call's tool, it could pass for one that only reads.
    let name = &calls.last().unwrap_or(&Value::Null)["tool_name"];
    let tool = text(name).filter(|_| calls.iter().all(|call| call["tool_name"] == *name));
    Some(Card { tool, details: Some(details), ..approval(title, "Every later use of this tool") })
}

pub fn is_mcp_call(call: &Value, notice: &Value) -> bool {
    let context = &call["mcp_context"];
    context.is_object() && context["server_name"] == notice["serverName"] && context["tool_name"] == notice["toolName"]
}

fn mcp_tool(shown: &Shown, notice: &Value, calls: &[Value]) -> Vec<Card> {
    let [server, name] = ["serverName", "toolName"].map(|field| notice[field].as_str().unwrap_or_default());
    let asked = squeezed([format!("Allow execution of MCP tool \"{name}\" from server \"{server}\"?")]);
    let agrees = squeezed(&shown.subject).ends_with(&asked);
    let card = |call: &Value| Card {
        tool: text(&call["tool_name"]),
        details: describe::arguments(&call["tool_input"]),
        ..approval(format!("Use {name} from {server}"), "Every later use of this tool, with any arguments")
    };
    calls_that(shown, calls, |call| is_mcp_call(call, notice)).into_iter().filter(|_| agrees).map(card).collect()
}

fn question(shown: &Shown, calls: &[Value]) -> Result<Vec<Card>, Why> {
    let mut cards = Vec::new();
    for call in calls_that(shown, calls, |call| call["tool_name"] == "ask_user") {
        let asked = &call["tool_input"]["questions"];
        let Ok([mut question]) = <[Question; 1]>::try_from(describe::questions(asked).ok_or(DISAGREE)?) else {
            return Err(FORM);
        };
        if asked[0]["type"] == "yesno" {
            question.choices = ["Yes", "No"].map(|label| Choice { label: label.into(), detail: None }).to_vec();
        }
        if question.multiple || question.choices.is_empty() {
            return Err(FORM);
        }
        let plain = |text: &str| squeezed([text.replace(['*', '`', '_'], "")]);
        let rows = question
            .choices
            .iter()
            .map(|it| plain(&format!("{}{}", it.label, it.detail.as_deref().unwrap_or_default())));
        let listed =
            shown.list.entries.iter().filter(|entry| entry.label != OWN_WORDS).map(|entry| plain(&entry.label));
        if plain(&shown.subject.concat()) == plain(&question.text) && rows.eq(listed.take(question.choices.len())) {
            let card = Card::asking(vec![Question { free_text: false, ..question }]);
            cards.push(Card { tool: text(&call["tool_name"]), ..card });
        }
    }
    Ok(cards)
}

/// Keeps the options that the dialog has a row for. No route presses a digit, which would confirm unseen.
fn with_routes(mut card: Card, shown: &Shown, rows: &[String]) -> Result<Dialog, Why> {
    let (list, mut routes) = (&shown.list, Vec::new());
    let row =
        |labels: &[&str]| list.entries.iter().position(|entry| labels.iter().any(|it| entry.label.starts_with(it)));
    if shown.kind != Kind::Question && row(&[ONCE]).and(row(&[DENY])).is_none() {
        return Err("the dialog's rows are not those of an approval");
    }
    card.options.retain_mut(|offered| {
        let walk = |target: Option<usize>| target.map(|target| list.route(rows, shown.top, target));
        let route = match offered.id.as_str() {
            option::DENY if shown.kind == Kind::Question => {
                Some(vec![list.stroke(rows, shown.top, list.selected, "\x1b")])
            }
            option::DENY => walk(row(&[DENY])),
            option::ONCE => walk(row(&[ONCE])),
            option::SESSION => walk(row(&SESSION_ROWS)),
            number => walk(number.parse::<usize>().ok().and_then(|number| number.checked_sub(1))),
        };
        if offered.id == option::DENY && shown.kind != Kind::Question {
            offered.detail = Some(DENIAL.into());
        }
        route.map(|route| routes.push(route)).is_some()
    });
    let reasons: Vec<_> = shown.caution.iter().cloned().chain(card.reason.take()).collect();
    let reason = (!reasons.is_empty()).then(|| reasons.join("\n"));
    Ok(Dialog {
        card: Card { reason, desk_dialog: true, ..card },
        selected: list.selected + 1,
        seconds_left: None,
        routes,
    })
}
