//! The list of hosts, and the turn that any route of a session or an ask takes when its id names one.

use std::sync::LazyLock;

use axum::{
    Extension, Json, RequestExt,
    body::Bytes,
    extract::{MatchedPath, Request},
    http::{Method, header},
    middleware::Next,
    response::Response,
};
use futures_util::StreamExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sayso_protocol::{ErrorCode, Host, HostSettings, Refusal, split_host};
use serde_json::Value;

use super::{
    BASE, State,
    access::Caller,
    guard::id_in_path,
    openapi_json,
    revocations::Revocations,
    wire::{Body, Id, Refused, Reply},
};
use crate::board::hosts::{Relayed, Speaker};

/// The other machines, and whether each is reachable.
#[utoipa::path(get, path = "/hosts", responses((status = 200, body = Vec<Host>)))]
pub async fn list_hosts(daemon: State) -> Json<Vec<Host>> {
    Json(daemon.board.hosts())
}

/// Adds a host if it answers, or renews its settings. Unix socket only.
#[utoipa::path(post, path = "/hosts", request_body = HostSettings, responses((status = 200, body = Host)))]
pub async fn add_host(daemon: State, Body(settings): Body<HostSettings>) -> Reply<Host> {
    Ok(Json(daemon.hosts.add(settings).await?))
}

/// How a host is reached. Unix socket only.
#[utoipa::path(get, path = "/hosts/{name}", params(("name" = String, Path)), responses((status = 200, body = HostSettings)))]
pub async fn show_host(daemon: State, name: Id) -> Reply<HostSettings> {
    Ok(Json(daemon.hosts.settings(&name.0)?))
}

/// Stops following a host, whose sessions go on, and returns the hosts that remain. Unix socket only.
#[utoipa::path(delete, path = "/hosts/{name}", params(("name" = String, Path)), responses((status = 200, body = Vec<Host>)))]
pub async fn remove_host(daemon: State, name: Id) -> Reply<Vec<Host>> {
    daemon.hosts.remove(&name.0)?;
    Ok(list_hosts(daemon).await)
}

/// Runs after the access check, in place of the route.
pub async fn relay(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refused> {
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let route = route.trim_start_matches(BASE).to_string();
    let reference = reference_in(&route, &mut request).await.unwrap_or_default();
    let Some((host, id)) = split_host(&reference) else { return Ok(next.run(request).await) };
    if id.is_empty() || split_host(id).is_some() {
        return Err(Refusal::bad_request("write it as HOST:ID; the hosts of a host are not followed").into());
    }
    if request.headers().contains_key(header::UPGRADE) {
        let message = format!("a live terminal does not cross to a host; use \"sayso attach {reference}\"");
        return Err(Refusal::bad_request(message).into());
    }
    let streams = streamed_type(request.method(), &route);
    let observe = caller.permit(&Method::POST, "/asks/{id}/answer").is_err();
    let speaker = Speaker { name: caller.name(), observe };
    let revoked = revocations.reach(caller);
    let (method, path) = (request.method().clone(), path_with_id(&request, id));
    let content_type = request.headers().get(header::CONTENT_TYPE).cloned();
    let too_large = |_| Refusal::new(ErrorCode::TooLarge, "the body is too large, or broke off");
    let body: Bytes = request.extract().await.map_err(too_large)?;
    let response = daemon.hosts.relay(host, Relayed { speaker, method, path, content_type, body, streams }).await?;
    Ok(match streams {
        Some(_) => response.map(|body| axum::body::Body::from_stream(body.into_data_stream().take_until(revoked))),
        None => response,
    })
}

async fn reference_in(route: &str, request: &mut Request) -> Option<String> {
    ["/sessions/{id}", "/asks/{id}"].into_iter().find(|start| route.starts_with(start))?;
    id_in_path(request).await
}

fn path_with_id(request: &Request, id: &str) -> String {
    let id = utf8_percent_encode(id, NON_ALPHANUMERIC).to_string();
    let segments = request.uri().path().split('/').enumerate();
    let path: Vec<_> = segments.map(|(at, segment)| if at == 2 { id.as_str() } else { segment }).collect();
    path.join("/") + &request.uri().query().map(|query| format!("?{query}")).unwrap_or_default()
}

/// From this machine's own document. A host that could choose the type could serve a script from the page's origin.
pub fn streamed_type(method: &Method, route: &str) -> Option<&'static str> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(&openapi_json()).unwrap_or_default());
    let types = DOCUMENT["paths"][route][method.as_str().to_lowercase()]["responses"]["200"]["content"].as_object()?;
    types.keys().map(String::as_str).find(|kind| *kind != "application/json")
}
