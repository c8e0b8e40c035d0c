use axum::Json;
use sayso_agents::{Adapter, Catalogue};
use sayso_protocol::Agent;

use super::State;

/// The agents that a session can run: the built-in ones, then the user's own.
#[utoipa::path(get, path = "/agents", responses((status = 200, body = Vec<Agent>)))]
pub async fn list_agents(daemon: State) -> Json<Vec<Agent>> {
    Json(Catalogue::load(&daemon.sessions.site.paths.manifests()).listed().map(Adapter::summary).collect())
}
