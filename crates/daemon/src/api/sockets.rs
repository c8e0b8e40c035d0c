//! Any event stream as a WebSocket, with each event's data in a text frame.
//!
//! Over HTTP/1.1 a browser opens only six connections to a server, for all its tabs together, and each event stream
//! keeps one. WebSockets are not counted, so with them an answer never waits for a free connection.

use axum::{
    RequestExt,
    body::BodyDataStream,
    extract::{
        Request,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    http::header,
    middleware::Next,
    response::Response,
};
use futures_util::StreamExt;

use super::{
    guard::route,
    hosts::streamed_type,
    wire::{Refused, Valid},
};

/// A host could send a line that never ends.
const MAX_EVENT_BYTES: usize = 256 << 20;
/// A client has nothing to say on such a socket.
const MAX_CLIENT_BYTES: usize = 1024;

/// Runs after the access check. The route, or the host that it is passed to, sees a plain request.
pub async fn carry_events(mut request: Request, next: Next) -> Result<Response, Refused> {
    let wants_socket = request.headers().get(header::UPGRADE).is_some_and(|it| it == "websocket");
    if !wants_socket || streamed_type(request.method(), route(&request)) != Some("text/event-stream") {
        return Ok(next.run(request).await);
    }
    let Valid::<WebSocketUpgrade>(upgrade) = request.extract_parts().await?;
    request.headers_mut().remove(header::UPGRADE);
    let response = next.run(request).await;
    if !response.status().is_success() {
        return Ok(response);
    }
    let upgrade = upgrade.max_message_size(MAX_CLIENT_BYTES).max_frame_size(MAX_CLIENT_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        pass_events(response.into_body().into_data_stream(), socket).await;
    }))
}

/// Returns when either side ends.
async fn pass_events(mut events: BodyDataStream, mut socket: WebSocket) -> Option<()> {
    let mut line = Vec::new();
    while line.len() <= MAX_EVENT_BYTES {
        let bytes = tokio::select! {
            bytes = events.next() => bytes?.ok()?,
            heard = socket.recv() => {
                heard?.ok()?;
                continue;
            }
        };
        for message in take_lines(&mut line, &bytes) {
            socket.send(message).await.ok()?;
        }
    }
    None
}

/// Gives a message for each line of data that the bytes complete, and keeps the unfinished line.
fn take_lines(line: &mut Vec<u8>, bytes: &[u8]) -> Vec<Message> {
    let mut messages = Vec::new();
    for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
        line.extend_from_slice(piece);
        if line.ends_with(b"\n") {
            let whole = std::mem::take(line);
            match whole.strip_prefix(b"data:") {
                Some(data) => messages.push(Message::text(String::from_utf8_lossy(data.trim_ascii()).into_owned())),
                // A comment is how a quiet stream finds out that its client has gone.
                None if whole.starts_with(b":") => messages.push(Message::Ping(Default::default())),
                None => {}
            }
        }
    }
    messages
}

#[test]
fn an_event_arrives_whole_however_its_bytes_are_cut() {
    let stream = "event: ask\ndata: {\"title\": \"é\"}\nid: 1\n\n:\n\ndata: {}\n\n".as_bytes();
    for size in 1..=stream.len() {
        let mut line = Vec::new();
        let messages: Vec<_> = stream.chunks(size).flat_map(|bytes| take_lines(&mut line, bytes)).collect();
        let ping = Message::Ping(Default::default());
        assert_eq!(messages, [Message::text("{\"title\": \"é\"}"), ping, Message::text("{}")]);
    }
}
