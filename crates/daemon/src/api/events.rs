use std::{future::ready, sync::Arc, time::Duration};

use axum::{
    Extension,
    http::HeaderMap,
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures_util::{Stream, StreamExt, stream};
use sayso_protocol::Event;

use super::{State, access::Caller, revocations::Revocations, sight, streaming::UNBUFFERED};
use crate::board::{Subscription, hosts::Speaker};

const PING_AFTER: Duration = Duration::from_secs(15);

/// A snapshot, and then every change. When the stream ends, connect again: with `Last-Event-ID`, what was missed
/// comes in place of the snapshot, if this daemon still has it. As a WebSocket, it gives each event in a text frame.
#[utoipa::path(get, path = "/events", responses((status = 200, body = Event, content_type = "text/event-stream")))]
pub async fn follow_events(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
    headers: HeaderMap,
) -> Response {
    let is_distant = Speaker::of(&headers).is_some();
    let page =
        matches!(caller, Caller::Remote { observe: false, .. }).then(|| daemon.board.presence.open_page(is_distant));
    let own = caller.session().cloned();
    let revoked = async move {
        let _open_while_streaming = page;
        revocations.reach(caller).await;
    };
    let run = daemon.port.event_prefix.clone();
    let last_seen = headers
        .get("last-event-id")
        .and_then(|id| id.to_str().ok()?.strip_prefix(&run)?.strip_prefix('-')?.parse().ok());
    let Subscription { first, number, changes } = daemon.board.subscribe(last_seen);
    let ids = (number + 1 - first.len() as u64..).map(move |number| Some(format!("{run}-{number}")));
    let changes = stream::unfold(changes, async |mut changes| Some((changes.recv().await.ok()?, changes)));
    let seen = move |(event, id)| match &own {
        Some(own) => ready(sight::narrow(event, own).map(|event| (event, id))),
        None => ready(Some((event, id))),
    };
    respond_with_ids(stream::iter(first).chain(changes).zip(stream::iter(ids)).filter_map(seen).take_until(revoked))
}

pub fn respond(events: impl Stream<Item = Arc<Event>> + Send + 'static) -> Response {
    respond_with_ids(events.map(|event| (event, None)))
}

fn respond_with_ids(events: impl Stream<Item = (Arc<Event>, Option<String>)> + Send + 'static) -> Response {
    let encode = |event: &Event| sse::Event::default().event(event.name()).json_data(event);
    let ping = KeepAlive::new().interval(PING_AFTER).event(encode(&Event::Ping).unwrap_or_default());
    let events = events.map(move |(event, id)| encode(&event).map(|it| id.into_iter().fold(it, sse::Event::id)));
    (UNBUFFERED, Sse::new(events).keep_alive(ping)).into_response()
}
