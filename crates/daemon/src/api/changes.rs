use axum::Json;
use sayso_protocol::Changes;

use super::{
    State,
    wire::{Id, Reply},
};

/// How the session's checkout differs from HEAD, or a worktree from where it branched, with untracked files.
#[utoipa::path(get, path = "/sessions/{id}/changes", params(("id" = String, Path)), responses((status = 200, body = Changes)))]
pub async fn read_changes(daemon: State, id: Id) -> Reply<Changes> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let mut changes = crate::workspace::changes::of(&session).await?;
    tokio::task::block_in_place(|| daemon.timelines.conceal_secrets(&session, &mut changes))?;
    Ok(Json(changes))
}
