//! Passing one request on to a host. Of the reply, only the body comes back, and never as anything but data.

use axum::{
    Json,
    body::{Body, Bytes},
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;
use sayso_protocol::{ErrorBody, ErrorCode, Refusal};

use super::{Hosts, MAX_HOST_BYTES, Speaker, link::Link, no_host};
use crate::{board::claim_reply, lock};

pub struct Relayed {
    pub speaker: Speaker,
    pub method: Method,
    /// As the host knows it, below the API's base and with the query.
    pub path: String,
    pub content_type: Option<HeaderValue>,
    pub body: Bytes,
    /// The type that this machine's own route would reply with, if that is not JSON.
    pub streams: Option<&'static str>,
}

impl Hosts {
    pub async fn relay(&self, host: &str, relayed: Relayed) -> Result<Response, Refusal> {
        let reads = relayed.method.is_safe();
        if reads {
            self.after_first_try(host).await?;
        }
        let link = self.link_to(host)?;
        let busy = |_| Refusal::new(ErrorCode::TooMany, format!("too many requests to {host} are open; end some"));
        let turn = if reads { &link.reads } else { &link.changes }.clone().try_acquire_owned().map_err(busy)?;
        let mut request = relayed.speaker.request(&relayed.path).method(relayed.method);
        if let Some(content_type) = relayed.content_type {
            request = request.header(header::CONTENT_TYPE, content_type);
        }
        let request = request.body(Body::from(relayed.body)).map_err(Refusal::internal)?;
        let (head, body) = link.send(request).await.map_err(|_| lost_reply(host, reads))?.into_parts();
        if let Some(kind) = relayed.streams.filter(|_| head.status.is_success()) {
            let pieces = body.into_data_stream().inspect(move |_| {
                let _held_while_streaming = &turn;
            });
            return Ok(([(header::CONTENT_TYPE, kind)], Body::from_stream(pieces)).into_response());
        }
        let body = axum::body::to_bytes(body, MAX_HOST_BYTES).await.map_err(|_| lost_reply(host, reads))?;
        if head.status == StatusCode::NO_CONTENT {
            return Ok(head.status.into_response());
        }
        let unreadable = || Refusal::internal(format!("{host} sent a reply that sayso cannot use; check its version"));
        if head.status.is_success() {
            let reply = serde_json::from_slice(&body).ok().and_then(|reply| claim_reply(host, reply));
            return Ok(Json(reply.ok_or_else(unreadable)?).into_response());
        }
        // The page would take a 401 for its own, and sign out.
        let refusal = serde_json::from_slice::<ErrorBody>(&body).ok().map(|body| body.error);
        let refusal = refusal.filter(|it| it.code != ErrorCode::Unauthorized).ok_or_else(unreadable)?;
        let refusal = Refusal { message: format!("on {host}: {}", refusal.message), ..refusal };
        // A conflict comes with the files that it is about.
        let details = serde_json::from_slice(&body).ok().filter(|_| refusal.code == ErrorCode::Conflict);
        let Some(serde_json::Value::Object(mut details)) = details.and_then(|it| claim_reply(host, it)) else {
            return Err(refusal);
        };
        details.insert("error".into(), serde_json::json!(refusal));
        Ok((StatusCode::CONFLICT, Json(details)).into_response())
    }

    fn link_to(&self, host: &str) -> Result<Link, Refusal> {
        let link = lock(&self.followed).get(host).ok_or_else(|| no_host(host))?.link.clone();
        link.filter(|link| !link.is_closed()).ok_or_else(|| {
            let why = self.board.host(host).and_then(|host| host.problem).unwrap_or("the link is not up".into());
            let message = format!("{host} is unreachable ({why}); nothing was sent, so try again when it is back");
            Refusal::new(ErrorCode::Unreachable, message)
        })
    }
}

fn lost_reply(host: &str, reads: bool) -> Refusal {
    if reads {
        let message = format!("the reply from {host} broke off, or passed {} MiB", MAX_HOST_BYTES >> 20);
        return Refusal::new(ErrorCode::Unreachable, message);
    }
    let message = format!(
        "the link to {host} broke before its reply, so this may or may not have taken effect; \
         it is not sent again, so look when {host} is back"
    );
    Refusal::new(ErrorCode::Timeout, message)
}
