//! The routes of a session's outbox.

use axum::{Json, extract::Path};
use sayso_protocol::{MessageEdit, NewMessage, Session};

use super::{
    State,
    wire::{Body, Id, Reply, Valid},
};

/// Returns once the agent has taken the message, or with `queue` once it is stored. After any refusal but `unconfirmed`
/// it has not arrived and never will.
#[utoipa::path(
    post, path = "/sessions/{id}/messages", params(("id" = String, Path)), request_body = NewMessage,
    responses((status = 200, body = Session))
)]
pub async fn send_message(daemon: State, id: Id, Body(message): Body<NewMessage>) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id.0)?;
    daemon.sessions.send(&session, message).await?;
    Ok(Json(daemon.sessions.roster.find(&session.id.0)?))
}

/// Gives a queued message a new text. Refused with `already_settled` once it is being sent.
#[utoipa::path(
    put, path = "/sessions/{id}/messages/{message}", params(("id" = String, Path), ("message" = String, Path)),
    request_body = MessageEdit, responses((status = 200, body = Session))
)]
pub async fn edit_message(
    daemon: State,
    Valid(Path((id, message))): Valid<Path<(String, String)>>,
    Body(edit): Body<MessageEdit>,
) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id)?;
    daemon.sessions.edit_message(&session, &message, edit.text).await?;
    Ok(Json(daemon.sessions.roster.find(&session.id.0)?))
}

/// Withdraws a queued message. Refused with `already_settled` once it is being sent.
#[utoipa::path(
    delete, path = "/sessions/{id}/messages/{message}", params(("id" = String, Path), ("message" = String, Path)),
    responses((status = 200, body = Session))
)]
pub async fn withdraw_message(
    daemon: State,
    Valid(Path((id, message))): Valid<Path<(String, String)>>,
) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id)?;
    daemon.sessions.withdraw_message(&session, &message).await?;
    Ok(Json(daemon.sessions.roster.find(&session.id.0)?))
}
