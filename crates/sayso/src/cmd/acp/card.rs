//! How an ask looks to the client.

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, ToolCall, ToolCallContent, ToolCallStatus, ToolKind,
};
use sayso_protocol::{
    Ask, AskKind, AskOption, Card, Outcome, option,
    text::{visible, visible_line},
};
use serde_json::json;

use super::markdown::{fenced, title};

pub fn waiting(ask: &Ask) -> String {
    let what = if ask.card.kind == AskKind::Approval { "An approval" } else { "A question" };
    let subject = fenced(&title(ask.card.subject()));
    format!("{what} is waiting on its card, ask {}. Answer it on sayso's page, or see `sayso asks`.\n{subject}", ask.id)
}

/// A call of its own, since nothing binds an ask to an entry of the chat. No part of the request is cut.
pub fn call(ask: &Ask) -> ToolCall {
    let card = &ask.card;
    let kind = match (&card.command, &card.diff) {
        (Some(_), _) => ToolKind::Execute,
        (None, Some(_)) => ToolKind::Edit,
        (None, None) => ToolKind::Other,
    };
    let status = match ask.outcome {
        None => ToolCallStatus::Pending,
        Some(Outcome::Rejected | Outcome::Cancelled | Outcome::Unavailable) => ToolCallStatus::Failed,
        Some(_) => ToolCallStatus::Completed,
    };
    let command = if card.exact { "Command" } else { "Command, as read from the screen" };
    let loss = ask.assessment.loss.as_ref().map(|loss| crate::output::loss_lines(loss).join("\n"));
    let parts = [
        (command, &card.command),
        ("At stake", &loss),
        ("Edit", &card.diff),
        ("Details", &card.details),
        ("Folder", &card.cwd),
        ("Reason", &card.reason),
    ];
    let content = parts.into_iter().filter_map(|(name, text)| {
        Some(ToolCallContent::from(format!("{name}:\n{}", fenced(&visible(text.as_ref()?)))))
    });
    ToolCall::new(format!("ask-{}", ask.id), format!("Approve: {}", title(card.subject())))
        .kind(kind)
        .status(status)
        .content(content.collect())
        .raw_input(card.command.as_ref().map(|command| json!({"command": command})))
}

/// A client may choose by kind alone, so no option grants more than its kind says. Lasting grants stay on the card.
pub fn options(card: &Card) -> Vec<PermissionOption> {
    let offered = |it: &AskOption| {
        let (kind, detail) = match it.id.as_str() {
            option::ONCE => (PermissionOptionKind::AllowOnce, None),
            option::SESSION => (PermissionOptionKind::AllowAlways, it.detail.as_ref()),
            option::DENY => (PermissionOptionKind::RejectOnce, None),
            _ => return None,
        };
        let name = detail.map_or(it.label.clone(), |detail| format!("{}: {detail}", it.label));
        Some(PermissionOption::new(it.id.clone(), visible_line(&name), kind))
    };
    // Without it, a client that approves everything would fall back on a wider grant.
    let allows_once = card.kind == AskKind::Approval && card.options.iter().any(|it| it.id == option::ONCE);
    card.options.iter().filter(|_| allows_once).filter_map(offered).collect()
}

#[test]
fn lasting_grants_and_questions_are_never_offered() {
    let ids = |card: &Card| options(card).iter().map(|it| it.option_id.to_string()).collect::<Vec<_>>();
    let mut card = Card::approval("Run");
    card.offer(AskOption::session("make"));
    card.offer(AskOption::always("make"));
    assert_eq!(ids(&card), ["once", "session", "deny"]);
    assert!(ids(&Card { kind: AskKind::Question, ..card.clone() }).is_empty());
    card.options.remove(0);
    assert!(ids(&card).is_empty());
}
