use axum::{Json, extract::Query};
use sayso_protocol::{Refusal, Upload};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    wire::{Id, RawBody, Reply, Valid},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Naming {
    /// Only its extension is kept.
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
