//! Reviewing a session's changes.

use axum::{Extension, Json, extract::Query};
use sayso_protocol::{ChangeScope, Changes, NewPutBack, Undo};

use super::{
    State,
    access::Caller,
    finish::to_the_end,
    wire::{Body, Id, Reply, Valid},
};

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// The default is `session` for a worktree, and else `uncommitted`. The reply says which it shows.
    #[param(inline)]
    scope: Option<ChangeScope>,
}

/// The whole session's work, the last turn's, or what is uncommitted, with untracked files. A secret file has no diff.
#[utoipa::path(get, path = "/sessions/{id}/changes", params(("id" = String, Path), Which), responses((status = 200, body = Changes)))]
pub async fn read_changes(daemon: State, id: Id, Valid(Query(which)): Valid<Query<Which>>) -> Reply<Changes> {
    Ok(Json(daemon.finishing.changes(&daemon.sessions.roster.find(&id.0)?, which.scope).await?))
}

/// Restores one file to how a scope began, as an undo that can itself be undone. If the file has changed since it was
/// shown, the code is `prompt_changed`.
#[utoipa::path(post, path = "/sessions/{id}/put-back", params(("id" = String, Path)), request_body = NewPutBack,
    responses((status = 200, body = Undo)))]
pub async fn put_back(
    daemon: State,
    id: Id,
    Extension(caller): Extension<Caller>,
    Body(new): Body<NewPutBack>,
) -> Reply<Undo> {
    let session = daemon.sessions.roster.find(&id.0)?;
    Ok(Json(to_the_end(daemon.finishing.clone().put_back(session, new, caller.name())).await?))
}
