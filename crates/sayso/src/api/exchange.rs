//! One HTTP request on a Unix socket. A pooled client's thread and TLS setup would be a sixth of a command's time.

use std::{
    io::{self, Read},
    path::Path,
    time::Duration,
};

use anyhow::Result;
use http_body_util::BodyExt;
use hyper::{
    Request, Response,
    body::{Buf, Bytes, Incoming},
    client::conn::http1,
};
use hyper_util::rt::TokioIo;
use tokio::{net::UnixStream, runtime::Runtime};
use tokio_util::sync::CancellationToken;

/// A reply's body. Dropping it hangs up.
pub struct Body {
    runtime: Runtime,
    incoming: Incoming,
    unread: Bytes,
    stop: CancellationToken,
}

/// `patience` is for the reply's head.
pub fn exchange(socket: &Path, request: Request<String>, patience: Option<Duration>) -> Result<Response<Body>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let send = async {
        let (mut sender, connection) = http1::handshake(TokioIo::new(UnixStream::connect(socket).await?)).await?;
        tokio::spawn(connection);
        anyhow::Ok(sender.send_request(request).await?)
    };
    let response =
        runtime.block_on(async { tokio::time::timeout(patience.unwrap_or(Duration::MAX), send).await })??;
    Ok(response.map(|incoming| Body { runtime, incoming, unread: Bytes::new(), stop: CancellationToken::new() }))
}

impl Body {
    /// Has the body end as soon as another thread cancels the token.
    pub fn until(self, stop: CancellationToken) -> Self {
        Self { stop, ..self }
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            let frame = self.runtime.block_on(self.stop.run_until_cancelled(self.incoming.frame()));
            let Some(frame) = frame.flatten() else { return Ok(0) };
            self.unread = frame.map_err(io::Error::other)?.into_data().unwrap_or_default();
        }
        (&mut self.unread).reader().read(buffer)
    }
}
