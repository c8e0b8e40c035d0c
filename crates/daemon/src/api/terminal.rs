use std::time::Duration;

use axum::{
    Extension,
    extract::ws::{Message, WebSocket, WebSocketUpgrade},
    http::Method,
    response::Response,
};
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use sayso_protocol::{Size, limits::MAX_MESSAGE_BYTES};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::{OwnedReadHalf, OwnedWriteHalf},
    time::{Instant, interval_at, timeout},
};

use super::{
    State,
    access::Caller,
    revocations::Revocations,
    wire::{Id, Refused, Valid},
};
use crate::sessions::viewer::{Sizes, Viewer};

const OUTPUT_FRAME_BYTES: usize = 32 << 10;
const PING_EVERY: Duration = Duration::from_secs(15);
/// A phone that loses its network says nothing, and would keep its place at the holder.
const SILENCE_LIMIT: Duration = Duration::from_secs(45);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// A WebSocket. The server sends the session's size as a text frame, first and at each resize, and output as binary
/// frames that begin with a full repaint. The client's binary frames are keys, which count as keys at the desk; those
/// of observers and of callers inside a session are ignored. It never resizes the session.
#[utoipa::path(
    get, path = "/sessions/{id}/terminal", params(("id" = String, Path)),
    responses((status = 101, description = "A WebSocket, whose text frames hold this", body = Size))
)]
pub async fn open_terminal(
    daemon: State,
    id: Id,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
    Valid(upgrade): Valid<WebSocketUpgrade>,
) -> Result<Response, Refused> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let may_type = caller.permit(&Method::POST, "/sessions/{id}/terminal").is_ok();
    let Viewer { size, sizes, terminal } =
        Viewer::attach(&daemon.sessions.site.paths.holder_socket(&session.id.0)).await?;
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let ((mut to_client, from_client), (output, keys)) = (socket.split(), terminal.into_split());
        tokio::select! {
            biased;
            () = revocations.reach(caller) => {}
            _ = pass_keys(from_client, keys, may_type) => {}
            _ = pass_output(size, sizes, output, &mut to_client) => {}
        }
        let _ = timeout(CLOSE_TIMEOUT, to_client.close()).await;
    }))
}

async fn pass_keys(mut client: SplitStream<WebSocket>, mut keys: OwnedWriteHalf, may_type: bool) -> Option<()> {
    loop {
        match timeout(SILENCE_LIMIT, client.next()).await.ok()??.ok()? {
            Message::Binary(typed) if may_type => keys.write_all(&typed).await.ok()?,
            _ => {}
        }
    }
}

async fn pass_output(
    size: Size,
    mut sizes: Sizes,
    mut output: OwnedReadHalf,
    client: &mut SplitSink<WebSocket, Message>,
) -> Option<()> {
    let sized = |size: Size| serde_json::to_string(&size).ok().map(Message::text);
    let (mut buffer, mut pings) = (vec![0; OUTPUT_FRAME_BYTES], interval_at(Instant::now() + PING_EVERY, PING_EVERY));
    client.send(sized(size)?).await.ok()?;
    loop {
        let message = tokio::select! {
            biased;
            Some(size) = sizes.next() => {
                sizes.repaint().await;
                sized(size)?
            }
            _ = pings.tick() => Message::Ping(Default::default()),
            read = output.read(&mut buffer) => Message::binary(buffer[..read.ok().filter(|&length| length > 0)?].to_vec()),
        };
        client.send(message).await.ok()?;
    }
}
