//! Rules, feeds and CI watches.

use axum::{Extension, Json};
use sayso_protocol::{FeedEntry, Refusal, RuleEntry, Session, ci::NewCiWatch};

use super::{
    State,
    access::Caller,
    wire::{Body, Id, Reply},
};
use crate::config::edit::{self, Change};

/// The rules in force.
#[utoipa::path(get, path = "/rules", responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn list_rules(daemon: State) -> Json<Vec<RuleEntry>> {
    Json(edit::rules(&daemon.settings.now()))
}

/// Saves rules in the config, and returns all.
#[utoipa::path(post, path = "/rules", request_body = Vec<RuleEntry>, responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn add_rules(daemon: State, Body(rules): Body<Vec<RuleEntry>>) -> Reply<Vec<RuleEntry>> {
    daemon.settings.edit_rules(Change::Add, &rules)?;
    Ok(list_rules(daemon).await)
}

/// Removes rules from the config, and returns those that remain.
#[utoipa::path(post, path = "/rules/remove", request_body = Vec<RuleEntry>, responses((status = 200, body = Vec<RuleEntry>)))]
pub async fn remove_rules(daemon: State, Body(rules): Body<Vec<RuleEntry>>) -> Reply<Vec<RuleEntry>> {
    daemon.settings.edit_rules(Change::Remove, &rules)?;
    Ok(list_rules(daemon).await)
}

/// A session's newest tool calls, decisions, hints, budget notes and CI verdicts, oldest first.
#[utoipa::path(get, path = "/sessions/{id}/feed", params(("id" = String, Path)), responses((status = 200, body = Vec<FeedEntry>)))]
pub async fn read_feed(daemon: State, id: Id) -> Reply<Vec<FeedEntry>> {
    Ok(Json(daemon.board.feed(&daemon.sessions.roster.find(&id.0)?.id)?))
}

/// Watches CI for the session that the caller runs in. The verdict wakes its agent with one message.
#[utoipa::path(post, path = "/ci-watches", request_body = NewCiWatch, responses((status = 200, body = Session)))]
pub async fn watch_ci(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Body(new): Body<NewCiWatch>,
) -> Reply<Session> {
    let outside = || {
        Refusal::bad_request("a detached watch wakes the session that started it, and this is none; leave --detach out")
    };
    Ok(Json(daemon.watches.start(caller.session().ok_or_else(outside)?, new).await?))
}
