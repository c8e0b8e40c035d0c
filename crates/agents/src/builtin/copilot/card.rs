//! A card for the dialog on the screen, in the words of the request that the transcript has for it.
//!
//! The dialog shows no id. So the screen picks among the open requests, and there is no card unless that leaves one.

use std::path::Path;

use sayso_protocol::{Action, AskOption, Card, MessageUse, Reach, ToolCall};

use super::{
    dialog::{self, Shown},
    events::Request,
    tools,
};
use crate::{
    Grounds, Phase, Reading, Subject,
    screen::reading::Dialog,
    seam::{
        describe::{self, list, text},
        edits::Before,
    },
};

const UNKNOWN: &str = "the dialog fits no request that sayso can read in Copilot CLI's transcript";
const AMBIGUOUS: &str = "the dialog could be that of several calls, so only the terminal can answer it";
const DENIAL: &str = "Refuses this request, and ends the turn";

/// Reads the dialog, and gives the request that it is for.
pub fn read<'a>(rows: &[String], open: &[&'a Request]) -> (Reading, Option<&'a Request>) {
    let Some(shown) = dialog::find(rows) else { return (Reading::Clear("no approval is on the screen".into()), None) };
    let mut fitting = open.iter().filter(|it| shown.fits(&it.data["promptRequest"]));
    let Some((request, card)) = fitting.next().and_then(|&it| Some((it, card(it)?))) else {
        return (Reading::Refused(UNKNOWN.into()), None);
    };
    let gist =
        |it: &Request| (call(it).map(|call| ToolCall { id: None, ..call }), it.data["promptRequest"]["diff"].clone());
    if fitting.any(|other| gist(other) != gist(request)) {
        return (Reading::Refused(AMBIGUOUS.into()), None);
    }
    (Reading::Dialog(with_routes(card, &shown, rows).into()), Some(request))
}

/// Gives the call without a diff, as it is after the user's own hooks.
fn call(Request { data, started, .. }: &Request) -> Option<ToolCall> {
    let (asked, prompt, mut started) = (&data["permissionRequest"], &data["promptRequest"], started.clone());
    started.is_object().then_some(())?;
    let rewritten = [&prompt["args"], &prompt["toolArgs"]].into_iter().find(|it| !it.is_null());
    rewritten.into_iter().for_each(|arguments| started["arguments"] = arguments.clone());
    let mut call = tools::call(&started, Phase::After { failed: false })?;
    match (&mut call.action, text(&asked["fullCommandText"]), text(&asked["fileName"])) {
        (Action::Shell(shell), Some(text), _) => shell.text = text,
        (Action::Edit { paths, .. }, _, Some(file)) if call.tool != tools::PATCH => *paths = vec![file.into()],
        _ => {}
    }
    if call.reach == Reach::Inside {
        call.reach = tools::reach(asked);
    }
    Some(call)
}

/// The disk is not asked, because a card that changed would be a new request. The gate adds the subject's diff.
fn card(request: &Request) -> Option<Card> {
    let prompt = &request.data["promptRequest"];
    let paths = || list(&prompt["paths"]).iter().filter_map(text).collect::<Vec<_>>().join(", ");
    let cause = match prompt["kind"].as_str()? {
        "path" => Some(format!("It wants to use {}, outside the folders that it may use.", paths())),
        "url" => text(&prompt["url"]).map(|url| format!("It wants to reach {url}.")),
        _ => text(&prompt["warning"]).or(text(&prompt["hookMessage"])),
    };
    let reasons: Vec<_> = cause.into_iter().chain(text(&request.started["arguments"]["description"])).collect();
    let reason = (!reasons.is_empty()).then(|| reasons.join("\n"));
    let call = call(request)?;
    let mut card = Card { reason, desk_dialog: true, ..call.card() };
    if prompt["kind"] == "hook" {
        card.cwd = call.folder.map(|folder| folder.to_string_lossy().into());
        card.details = describe::arguments(&prompt["toolArgs"]).or(text(&prompt["toolArgs"]));
    }
    Some(card)
}

fn with_routes(mut card: Card, shown: &Shown, rows: &[String]) -> Dialog {
    let (list, top) = (&shown.list, shown.top.unwrap_or(0));
    let mut routes = vec![list.route(rows, top, 0)];
    let row = |start: &str, end: &str| {
        list.entries.iter().position(|entry| entry.label.starts_with(start) && entry.label.ends_with(end))
    };
    let grants = |row: usize| list.entries[row].label.clone();
    // "Don't ask again" is saved for the folder, and so outlasts the session.
    let session = row("Yes, and ", " session").map(|row| (row, AskOption::session(grants(row))));
    let always = row("Yes, and don't ask again ", ")").map(|row| (row, AskOption::always(grants(row))));
    for (row, option) in session.into_iter().chain(always) {
        card.offer(option);
        routes.push(list.route(rows, top, row));
    }
    // The row for no wants words before it takes Enter.
    routes.push(vec![list.stroke(rows, top, list.selected, "\x1b")]);
    if let Some(deny) = card.options.last_mut() {
        (deny.detail, deny.message) = (Some(DENIAL.into()), MessageUse::None);
    }
    Dialog { card, selected: list.selected + 1, seconds_left: None, routes }
}

/// Gives the call with its diff from the files as they are now, and why Copilot CLI asks.
pub fn subject(request: &Request) -> Option<Subject> {
    let (mut call, asked, prompt) =
        (call(request)?, &request.data["permissionRequest"], &request.data["promptRequest"]);
    if let Action::Edit { diff: diff @ None, .. } = &mut call.action {
        // It writes what it worked out before it asked, whatever the file holds by then.
        let written = text(&asked["fileName"]).zip(asked["newFileContents"].as_str());
        let whole = written.and_then(|(name, new)| Before::of(None, Path::new(&name)).overwriting(&name, new));
        let hooks = || match tools::call(&request.started, Phase::Before)?.action {
            Action::Edit { diff, .. } => diff,
            _ => None,
        };
        *diff = whole.or_else(hooks).or_else(|| text(&asked["diff"]));
    }
    let is_set = |name: &str| !prompt[name].is_null() && prompt[name] != false;
    let grounds = match prompt["kind"].as_str()? {
        _ if is_set("warning") => Grounds::Warns("it has a warning".into()),
        _ if is_set("redirectedFrom") => Grounds::Warns("the address leads to another".into()),
        _ if is_set("managedApprovalRequired") => Grounds::Warns("your organisation wants it to".into()),
        // A hook of the user's asks before sayso's has run, so the gate meets the call only after a person's yes.
        "hook" => return None,
        "path" => Grounds::Insists("the path is outside the folders that it may use".into()),
        "url" if call.shell().is_some() => {
            Grounds::Insists("the command names an address that it may not reach".into())
        }
        _ if request.data["agentMode"] == "plan" => Grounds::Insists("it is in plan mode".into()),
        _ => Grounds::Routine,
    };
    Some(Subject { call, grounds })
}
