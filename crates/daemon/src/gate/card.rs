//! What a card says of its call.

use sayso_protocol::{Action, AskId, AskOption, Card, ProposedRules, Reach, ToolCall, option};

use crate::asks::Draft;

/// Makes the card for a call that sayso holds, of which the agent shows no dialog.
pub fn for_call(call: &ToolCall) -> Card {
    let mut card = call.card();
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
