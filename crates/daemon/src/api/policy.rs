//! Checks, feeds and CI watches.

use axum::{Extension, Json};
use sayso_protocol::{Checked, FeedEntry, NewCheck, Refusal, Session, ci::NewCiWatch};

use super::{
    State,
    access::Caller,
    wire::{Body, Id, Reply},
};
use crate::gate;

/// What the gate would do with a call. Nothing is run or recorded.
#[utoipa::path(post, path = "/check", request_body = NewCheck, responses((status = 200, body = Checked)))]
pub async fn check_call(daemon: State, Body(new): Body<NewCheck>) -> Reply<Checked> {
    Ok(Json(gate::check(&*daemon.settings.settled().await, &new.call()?, &daemon.gate.disk)))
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
