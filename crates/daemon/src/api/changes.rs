use std::path::PathBuf;

use axum::Json;
use sayso_protocol::Changes;

use super::{
    State,
    wire::{Id, Reply},
};
use crate::foresight::is_secret;

/// How the session's checkout differs from HEAD, or a worktree from where it branched, with untracked files.
#[utoipa::path(get, path = "/sessions/{id}/changes", params(("id" = String, Path)), responses((status = 200, body = Changes)))]
pub async fn read_changes(daemon: State, id: Id) -> Reply<Changes> {
    let session = daemon.sessions.roster.find(&id.0)?;
    let mut changes = crate::workspace::changes::of(&session).await?;
    let top = PathBuf::from(changes.repository.clone().unwrap_or_default());
    for file in changes.files.iter_mut().filter(|file| is_secret(&top.join(&file.path), &daemon.gate.disk)) {
        file.diff = None;
    }
    Ok(Json(changes))
}
