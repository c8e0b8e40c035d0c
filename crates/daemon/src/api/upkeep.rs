use axum::Json;
use sayso_protocol::{Adoptable, AdoptableSearch, NewSession, Pruned, Pruning, Refusal, Session, TimelineItem};

use super::{
    State,
    wire::{Body, OptionalBody, Reply},
};

/// A folder's conversations that no session has, newest first. A new session's `adopt` goes on with one.
#[utoipa::path(
    post, path = "/adoptable", request_body = AdoptableSearch, responses((status = 200, body = Vec<Adoptable>))
)]
pub async fn list_adoptable(
    daemon: State,
    Body(AdoptableSearch { cwd, env }): Body<AdoptableSearch>,
) -> Reply<Vec<Adoptable>> {
    let new = crate::sessions::complete(NewSession { cwd, env, ..NewSession::default() }).await?;
    Ok(Json(tokio::task::block_in_place(|| daemon.sessions.adoptable(&new))?))
}

/// Forgets this machine's ended sessions that hold no work, and says why each other one is kept.
#[utoipa::path(post, path = "/prune", request_body = Option<Pruning>, responses((status = 200, body = Pruned)))]
pub async fn prune_sessions(daemon: State, OptionalBody(how): OptionalBody<Pruning>) -> Reply<Pruned> {
    let timelines = daemon.timelines.clone();
    let can_undo = move |session: Session| {
        let timelines = timelines.clone();
        async move {
            let is_undoable = |item: &TimelineItem| match item {
                TimelineItem::Call(call) => call.trace.undoable,
                TimelineItem::Undo(undo) => undo.trace.undoable,
                TimelineItem::Turn(_) => false,
            };
            Ok(timelines.items(&session, usize::MAX).await?.iter().any(is_undoable))
        }
    };
    // In a task of its own, so that a caller who hangs up cannot leave a worktree half removed.
    Ok(Json(tokio::spawn(daemon.sessions.clone().prune(how, can_undo)).await.map_err(Refusal::internal)?))
}
