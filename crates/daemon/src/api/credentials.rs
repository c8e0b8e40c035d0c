//! Bearer tokens, and the single-use links that give a browser its cookie.

use axum::{
    Json,
    extract::Query,
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use sayso_protocol::{NewToken, SignInLink, Token};
use serde::Deserialize;

use super::{
    State, devices, port,
    wire::{Body, Id, Refused, Reply, Valid},
};

/// The tokens, without their secrets. Unix socket only.
#[utoipa::path(get, path = "/tokens", responses((status = 200, body = Vec<Token>)))]
pub async fn list_tokens(daemon: State) -> Reply<Vec<Token>> {
    Ok(Json(daemon.access.tokens()?))
}

/// Creates a bearer token. Unix socket only.
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = 200, body = Token)))]
pub async fn create_token(daemon: State, Body(new): Body<NewToken>) -> Reply<Token> {
    Ok(Json(daemon.access.create_token(new)?))
}

/// Revokes a token, and returns those that remain. Unix socket only.
#[utoipa::path(delete, path = "/tokens/{name}", params(("name" = String, Path)), responses((status = 200, body = Vec<Token>)))]
pub async fn revoke_token(daemon: State, Valid(name): Id) -> Reply<Vec<Token>> {
    daemon.access.revoke_token(&name)?;
    list_tokens(daemon).await
}

/// Makes a link that signs one browser in, within five minutes. Unix socket only.
#[utoipa::path(post, path = "/sign-ins", responses((status = 200, body = SignInLink)))]
pub async fn create_sign_in(daemon: State) -> Reply<SignInLink> {
    let port = port::follow(&daemon).await;
    let url = port.local_url().ok_or_else(|| port.why_closed(&daemon.sessions.site.paths.config_file()))?;
    let code = daemon.access.offer_sign_in()?;
    Ok(Json(SignInLink { url: format!("{url}/sign-in?code={code}") }))
}

/// Signs every browser out. Unix socket only.
#[utoipa::path(delete, path = "/sign-ins", responses((status = 200, body = Object)))]
pub async fn sign_out_browsers(daemon: State) -> Reply<serde_json::Value> {
    daemon.access.revoke_all_devices()?;
    Ok(Json(serde_json::json!({})))
}

#[derive(Deserialize)]
pub struct Link {
    code: String,
}

pub async fn sign_in(
    daemon: State,
    headers: HeaderMap,
    Valid(Query(link)): Valid<Query<Link>>,
) -> Result<Response, Refused> {
    if !daemon.access.redeem_sign_in(&link.code) {
        return Ok(Redirect::to("/?link=expired").into_response());
    }
    let known = devices::recognise(&daemon, &headers)?;
    let name = known.as_ref().map_or("Browser (sayso open)", |device| &device.name);
    let (cookie, _) = devices::enrol(&daemon, &headers, known.as_ref(), name, false)?;
    Ok((cookie, Redirect::to("/")).into_response())
}
