//! A card for the dialog on the screen, in the words of the request that the transcript has for it.
//!
//! The dialog shows no id. So the screen picks among the open requests, and there is no card unless that leaves one.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use sayso_protocol::{
    Action, AskOption, Card, MessageUse, Reach, Shell, ToolCall,
    text::{shortened, visible_line},
};
use sayso_system::normalized;
use serde_json::Value;

use super::{
    dialog::{self, Shown},
    events::Request,
    tools,
};
use crate::{
    Grounds, Phase, Reading, Subject,
    screen::reading::{Dialog, squeezed},
    seam::{
        describe::{self, list, text},
        edits::Before,
    },
};

const UNKNOWN: &str = "the dialog fits no request that sayso can read in Copilot CLI's transcript";
const AMBIGUOUS: &str = "the dialog could be that of several calls, so only the terminal can answer it";
const DENIAL: &str = "Refuses this request, and ends the turn";
const MAX_QUOTED_CHARS: usize = 200;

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
    request.denial.get_or_init(|| denial(request, open));
    (Reading::Dialog(with_routes(card, request, &shown, rows).into()), Some(request))
}

/// Says what a denial does. The other requests have no cards yet, so the daemon cannot name them.
fn denial(request: &Request, open: &[&Request]) -> String {
    let quoted = |card: Card| format!("\"{}\"", visible_line(&shortened(card.subject(), MAX_QUOTED_CHARS)));
    let others = open.iter().filter(|it| it.number != request.number);
    let others: Vec<_> = others.filter_map(|it| card(it)).map(quoted).collect();
    if others.is_empty() { DENIAL.into() } else { format!("{DENIAL}. It also drops {}", others.join(", ")) }
}

/// Gives the call without a diff, as it is after the user's own hooks.
fn call(Request { data, started, .. }: &Request) -> Option<ToolCall> {
    let (asked, prompt, mut started) = (&data["permissionRequest"], &data["promptRequest"], started.clone());
    started.is_object().then_some(())?;
    let rewritten = [&prompt["args"], &prompt["toolArgs"]].into_iter().find(|it| !it.is_null());
    rewritten.into_iter().for_each(|arguments| started["arguments"] = arguments.clone());
    let mut call = tools::call(&started, Phase::After { failed: false })?;
    call.action = as_requested(&call, asked, prompt).unwrap_or(call.action);
    if call.reach == Reach::Inside {
        call.reach = tools::reach(asked);
    }
    Some(call)
}

/// Gives what the request says that the call does, where that may differ from what the model wrote.
fn as_requested(call: &ToolCall, asked: &Value, prompt: &Value) -> Option<Action> {
    let whole = |path: &Path| normalized(call.folder.as_deref().unwrap_or(Path::new("")).join(path));
    let file = |name: &str| text(&asked[name]).map(|file| whole(file.as_ref()));
    match &call.action {
        Action::Shell(shell) => Some(Action::Shell(Shell { text: text(&asked["fullCommandText"])?, ..shell.clone() })),
        Action::Edit { paths, diff } if call.tool == tools::PATCH => {
            let (file, changes) = (file("fileName")?, text(&asked["diff"]));
            let is_its = paths.iter().any(|path| whole(path) == file)
                && diff.as_deref().zip(changes.as_deref()).is_some_and(|(patch, changes)| makes(patch, changes));
            (!is_its).then(|| Action::Edit { paths: vec![file], diff: None })
        }
        Action::Edit { .. } => Some(Action::Edit { paths: vec![file("fileName")?], diff: None }),
        Action::Read { paths } => {
            // A search's paths may end with its patterns.
            let file = file("path")?;
            let is_its = |path: &PathBuf| whole(path) == file || call.tool != "view" && path.parent() == Some(&file);
            (!paths.iter().any(is_its)).then(|| Action::Read { paths: vec![file] })
        }
        Action::Fetch { urls } => {
            // After a redirect the card's reason has the new address, and only a person may answer.
            let url = text(&prompt["url"]).filter(|_| prompt["redirectedFrom"].is_null())?;
            let is_its = urls.iter().any(|it| it.trim_end_matches('/') == url.trim_end_matches('/'));
            (!is_its).then(|| Action::Fetch { urls: vec![url] })
        }
        _ => None,
    }
}

/// Says whether a patch has each line that a request's diff adds or removes. It lists none for a file that it moves,
/// and none that go with a whole file.
fn makes(patch: &str, changes: &str) -> bool {
    let lines: HashSet<_> = patch.lines().map(|line| squeezed([line.get(1..).unwrap_or_default()])).collect();
    let has_row = |rows: &[&str]| patch.lines().any(|line| rows.iter().any(|row| line.starts_with(row)));
    let signs: &[char] = if has_row(&["--- /dev/null", "+++ /dev/null"]) { &['+'] } else { &['+', '-'] };
    let changed =
        changes.lines().skip_while(|line| !line.starts_with("@@")).filter_map(|line| line.strip_prefix(signs));
    has_row(&["rename to "]) || changed.map(|line| squeezed([line])).all(|it| it.is_empty() || lines.contains(&it))
}

/// Takes out of a row's label the spaces that wrapping has put inside the folder or the address that it names.
fn unwrapped(label: &str, request: &Request) -> String {
    let folder = Path::new(request.started["cwd"].as_str().unwrap_or_default());
    let url = request.data["promptRequest"]["url"].as_str().unwrap_or_default();
    let origin = format!("\"{}\"", url.split('/').take(3).collect::<Vec<_>>().join("/"));
    let mend = |whole: String| {
        let (first, last, wanted) = (whole.chars().next()?, whole.chars().last()?, squeezed([&whole]));
        let end = label.rfind(last)? + 1;
        let (start, _) = label[..end].match_indices(first).find(|(at, _)| squeezed([&label[*at..end]]) == wanted)?;
        Some(format!("{}{whole}{}", &label[..start], &label[end..]))
    };
    folder.ancestors().map(|it| format!("({})", it.display())).chain([origin]).find_map(mend).unwrap_or(label.into())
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

fn with_routes(mut card: Card, request: &Request, shown: &Shown, rows: &[String]) -> Dialog {
    let (list, top) = (&shown.list, shown.top.unwrap_or(0));
    let mut routes = vec![list.route(rows, top, 0)];
    let row = |start: &str, end: &str| {
        list.entries.iter().position(|entry| entry.label.starts_with(start) && entry.label.ends_with(end))
    };
    let grants = |row: usize| unwrapped(&list.entries[row].label, request);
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
        (deny.detail, deny.message) = (request.denial.get().cloned(), MessageUse::None);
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
        // The call's own arguments are the last resort, since a hook of the user's may have changed them.
        let hooks = || match tools::call(&request.started, Phase::Before)?.action {
            Action::Edit { diff, .. } => diff,
            _ => None,
        };
        *diff = whole.or_else(|| text(&asked["diff"])).or_else(hooks);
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
