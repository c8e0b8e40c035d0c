use axum::{
    Extension, Json,
    extract::Query,
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures_util::StreamExt;
use sayso_protocol::{Chat, ChatChange, Refusal};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    access::Caller,
    revocations::Revocations,
    streaming::UNBUFFERED,
    wire::{Id, Refused, Reply, Valid},
};
use crate::sessions::Page;

const DEFAULT_LIMIT: usize = 50;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The newest entries below this index.
    before: Option<usize>,
    /// The entries from this index on.
    from: Option<usize>,
    /// 50 unless given, and never more than 500.
    limit: Option<usize>,
}

/// A page of the conversation, from the agent's own transcript: by default the newest. A plain command has none.
#[utoipa::path(
    get, path = "/sessions/{id}/chat", params(("id" = String, Path), Paging), responses((status = 200, body = Chat))
)]
pub async fn read_chat(daemon: State, id: Id, Valid(Query(paging)): Valid<Query<Paging>>) -> Reply<Chat> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let page = match (paging.from, paging.before) {
        (Some(_), Some(_)) => return Err(Refusal::bad_request("give \"from\" or \"before\", not both").into()),
        (Some(from), None) => Page::From(from),
        (None, before) => Page::Before(before.unwrap_or(usize::MAX)),
    };
    Ok(Json(daemon.chats.page(&session, page, paging.limit.unwrap_or(DEFAULT_LIMIT)).await?))
}

/// An event `chat` at once, and whenever anything in the conversation has changed. When the stream ends, connect again.
#[utoipa::path(
    get, path = "/sessions/{id}/chat/changes", params(("id" = String, Path)),
    responses((status = 200, body = ChatChange, content_type = "text/event-stream"))
)]
pub async fn follow_chat(
    daemon: State,
    id: Id,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
) -> Result<Response, Refused> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let changes = daemon.chats.clone().changes(session.id).take_until(revocations.reach(caller));
    let events = changes.map(|change| sse::Event::default().event("chat").json_data(change));
    Ok((UNBUFFERED, Sse::new(events).keep_alive(KeepAlive::new())).into_response())
}
