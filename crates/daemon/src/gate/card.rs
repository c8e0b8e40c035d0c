//! What a card says of its call.

use std::path::PathBuf;

use sayso_protocol::{Action, AskId, AskOption, Card, Form, ProposedRules, Reach, ToolCall, option};

use crate::asks::Draft;

/// Makes the card for a call that sayso holds, of which the agent shows no dialog.
pub fn for_call(call: &ToolCall) -> Card {
    let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into()).collect::<Vec<_>>();
    let (title, details) = match &call.action {
        Action::Shell(_) => ("Run a command".into(), None),
        Action::Edit { paths: edited, .. } => listing("Edit", "files", paths(edited), call),
        Action::Read { paths: read } if read.len() > 1 && paths(read).iter().any(|path| path.contains('*')) => {
            ("Search files".into(), Some(paths(read).join("\n")))
        }
        Action::Read { paths: read } => listing("Read", "files", paths(read), call),
        Action::Fetch { urls } => listing("Fetch", "addresses", urls.clone(), call),
        Action::Mcp { server, tool, .. } => {
            (format!("Use {tool} of {server}"), call.action.arguments().map(Into::into))
        }
        Action::Converse { .. } | Action::Other { .. } => {
            (format!("Use {}", call.tool), call.action.arguments().map(Into::into))
        }
    };
    let exact = call.shell().is_none_or(|shell| shell.form != Form::Screen);
    let command = call.command().map(Into::into);
    let mut card = Card { tool: Some(call.tool.clone()), command, exact, details, ..Card::approval(title) };
    complete(&mut card, call);
    card
}

/// Puts on a card the call's real folder, its diff, and whether it leaves the sandbox.
pub fn complete(card: &mut Card, call: &ToolCall) {
    card.cwd = call.folder.as_ref().map(|folder| folder.to_string_lossy().into());
    if let (None, Action::Edit { diff, .. }) = (&card.diff, &call.action) {
        card.diff.clone_from(diff);
    }
    match &call.reach {
        Reach::Inside => {}
        Reach::Unsandboxed => card.title.push_str(" outside the sandbox"),
        Reach::Wider(what) => card.title = format!("{}, reaching outside the sandbox: {what}", card.title),
    }
}

/// Gives a card the options that save these rules, in place of any that it had.
pub fn offer_rules(card: &mut Card, rules: Option<&ProposedRules>) {
    card.options.retain(|it| ![option::RULE_PROJECT, option::RULE_GLOBAL].contains(&it.id.as_str()));
    let Some(rules) = rules else { return };
    if !rules.project.is_empty() {
        card.offer(AskOption::rule_for_project(rules));
    }
    card.offer(AskOption::rule_everywhere(rules));
}

/// Makes a request the successor of an ask, and says on its card what has changed.
pub fn replace(draft: &mut Draft, old: &AskId, why: String) {
    draft.replaces = Some(old.clone());
    draft.card.reason = Some(draft.card.reason.take().map_or(why.clone(), |reason| format!("{why} {reason}")));
}

/// Shows an edit as it would now be, on a card that was read from a dialog which the agent does not draw again.
pub fn redraw(card: &mut Card, call: &ToolCall) {
    if let Action::Edit { diff: Some(diff), .. } = &call.action {
        card.title = for_call(&ToolCall { reach: Reach::Inside, ..call.clone() }).title;
        card.diff = Some(diff.clone());
    }
}

/// Gives a title that names one thing, or a title that counts several and the details that list them.
fn listing(verb: &str, plural: &str, things: Vec<String>, call: &ToolCall) -> (String, Option<String>) {
    match things.as_slice() {
        [] => (format!("Use {}", call.tool), None),
        [only] => (format!("{verb} {only}"), None),
        several => (format!("{verb} {} {plural}", several.len()), Some(several.join("\n"))),
    }
}
