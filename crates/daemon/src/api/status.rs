use axum::{
    Extension, Json,
    http::{Method, header},
    response::IntoResponse,
};
use sayso_protocol::{DaemonStatus, Health, Identity};

use super::{State, access::Caller, openapi_json};
use crate::Daemon;

pub fn daemon_status(daemon: &Daemon) -> DaemonStatus {
    let port = daemon.port.now();
    DaemonStatus {
        pid: std::process::id(),
        url: port.local_url(),
        page_error: port.error.clone(),
        socket: daemon.sessions.site.paths.daemon_socket().to_string_lossy().into(),
        version: env!("CARGO_PKG_VERSION").into(),
        config_error: daemon.settings.error(),
    }
}

/// Who the daemon takes the caller for.
#[utoipa::path(get, path = "/me", responses((status = 200, body = Identity)))]
pub async fn show_caller(Extension(caller): Extension<Caller>) -> Json<Identity> {
    Json(Identity { name: caller.name(), can_answer: caller.permit(&Method::POST, "/asks/{id}/answer").is_ok() })
}

/// The daemon's process and addresses.
#[utoipa::path(get, path = "/daemon", responses((status = 200, body = DaemonStatus)))]
pub async fn show_daemon(daemon: State) -> Json<DaemonStatus> {
    super::port::follow(&daemon).await;
    Json(daemon_status(&daemon))
}

/// Versions, and what this daemon can do.
#[utoipa::path(get, path = "/health", responses((status = 200, body = Health)))]
pub async fn show_health() -> Json<Health> {
    let routes = super::routes().into_openapi().paths.paths.into_keys();
    let last_word = |route: String| route.rsplit('/').find(|part| !part.starts_with('{')).map(String::from);
    Json(Health {
        version: env!("CARGO_PKG_VERSION").into(),
        api_version: 1,
        holder_protocol: sayso_protocol::holder::VERSION,
        capabilities: routes.filter_map(last_word).collect(),
    })
}

/// Stops the daemon, which may hang up before it replies. Sessions keep running. Unix socket only.
#[utoipa::path(post, path = "/daemon/stop", responses((status = 200, body = DaemonStatus)))]
pub async fn stop_daemon(daemon: State) -> Json<DaemonStatus> {
    daemon.stop.notify_one();
    Json(daemon_status(&daemon))
}

/// This document.
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, body = Object)))]
pub async fn show_openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], openapi_json())
}
