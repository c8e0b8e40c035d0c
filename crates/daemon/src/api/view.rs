use std::future::ready;

use axum::{
    Extension,
    body::{Body, Bytes},
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use tokio_util::io::ReaderStream;

use super::{
    State,
    access::Caller,
    revocations::Revocations,
    streaming::UNBUFFERED,
    wire::{Id, Refused},
};
use crate::sessions::viewer::Viewer;

const PIECE_BYTES: usize = 32 << 10;

/// A running session's terminal, to be watched only. The first line is its size as JSON. Then comes its output, which
/// begins with a full repaint. The stream ends when the session does or is resized. It also crosses to a host.
#[utoipa::path(
    get, path = "/sessions/{id}/view", params(("id" = String, Path)),
    responses((status = 200, body = String, content_type = "application/octet-stream"))
)]
pub async fn view_terminal(
    daemon: State,
    id: Id,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
) -> Result<Response, Refused> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let Viewer { size, mut sizes, terminal } =
        Viewer::attach(&daemon.sessions.site.paths.holder_socket(&session.id.0)).await?;
    let first = stream::once(ready(Ok(Bytes::from(sayso_protocol::holder::line(&size)))));
    let output = ReaderStream::with_capacity(terminal, PIECE_BYTES).take_until(async move { sizes.next().await });
    let body = Body::from_stream(first.chain(output).take_until(revocations.reach(caller)));
    Ok((UNBUFFERED, [(header::CONTENT_TYPE, "application/octet-stream")], body).into_response())
}
