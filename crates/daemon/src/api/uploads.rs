use axum::{
    Json,
    extract::{Path, Query},
    http::header,
    response::{IntoResponse, Response},
};
use sayso_protocol::{Refusal, Upload};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    wire::{Id, RawBody, Refused, Reply, Valid},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Naming {
    /// Its letters, digits and extension are kept, after a random start.
    name: Option<String>,
}

/// Saves the body, of at most 16 MiB, under a name of sayso's choosing. A message can then name the path.
#[utoipa::path(
    post, path = "/sessions/{id}/uploads", params(("id" = String, Path), Naming),
    request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Upload))
)]
pub async fn upload_file(
    daemon: State,
    id: Id,
    Valid(Query(naming)): Valid<Query<Naming>>,
    RawBody(bytes): RawBody,
) -> Reply<Upload> {
    let folder = daemon.sessions.site.paths.session_folder(&daemon.sessions.roster.find(&id.0)?.id.0);
    let save = move || crate::sessions::uploads::save(&folder, &naming.name.unwrap_or_default(), &bytes);
    let path = tokio::task::spawn_blocking(save).await.map_err(Refusal::internal)??;
    Ok(Json(Upload { path: path.to_string_lossy().into() }))
}

/// One of the session's uploads, by the last part of its path. It is sent only as bytes to save, never as a document.
#[utoipa::path(
    get, path = "/sessions/{id}/uploads/{name}", params(("id" = String, Path), ("name" = String, Path)),
    responses((status = 200, body = String, content_type = "application/octet-stream"))
)]
pub async fn read_upload(
    daemon: State,
    Valid(Path((id, name))): Valid<Path<(String, String)>>,
) -> Result<Response, Refused> {
    let folder = daemon.sessions.site.paths.session_folder(&daemon.sessions.roster.find(&id)?.id.0);
    let read = move || crate::sessions::uploads::read(&folder, &name);
    let bytes = tokio::task::spawn_blocking(read).await.map_err(Refusal::internal)??;
    let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, "attachment")];
    Ok((headers, bytes).into_response())
}
