//! Finishing a session's task.

use axum::{
    Json,
    extract::Query,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use sayso_protocol::{
    Committed, ErrorCode, MergeConflict, Merged, NewCommit, NewMerge, NewPullRequest, Progress, PullRequest, Refusal,
};

use super::{
    State,
    wire::{Id, OptionalBody, Refused, Reply, Valid},
};

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Shown {
    /// Accepts the changed hooks only as they were when the progress gave this `hooks_digest`. If they have changed
    /// since, the code is `prompt_changed`.
    accepted_hooks: Option<String>,
}

/// How far the session's work is from being finished, and what stands in the way of each act.
#[utoipa::path(get, path = "/sessions/{id}/progress", params(("id" = String, Path)), responses((status = 200, body = Progress)))]
pub async fn read_progress(daemon: State, id: Id) -> Reply<Progress> {
    Ok(Json(daemon.finishing.progress(daemon.sessions.roster.find(&id.0)?).await?))
}

/// Commits the session's changes, with the user's hooks and signing.
#[utoipa::path(post, path = "/sessions/{id}/commit", params(("id" = String, Path), Shown), request_body = NewCommit,
    responses((status = 200, body = Committed)))]
pub async fn commit(
    daemon: State,
    id: Id,
    Valid(Query(shown)): Valid<Query<Shown>>,
    OptionalBody(new): OptionalBody<NewCommit>,
) -> Reply<Committed> {
    Ok(Json(
        to_the_end(daemon.finishing.clone().commit(daemon.sessions.roster.find(&id.0)?, new, shown.accepted_hooks))
            .await?,
    ))
}

/// Merges the worktree's branch into the one that it came from, or changes nothing.
#[utoipa::path(post, path = "/sessions/{id}/merge", params(("id" = String, Path), Shown), request_body = NewMerge,
    responses((status = 200, body = Merged), (status = 409, body = MergeConflict, description = "With the code `conflict`")))]
pub async fn merge(
    daemon: State,
    id: Id,
    Valid(Query(shown)): Valid<Query<Shown>>,
    OptionalBody(new): OptionalBody<NewMerge>,
) -> Result<Response, Refused> {
    let merged =
        to_the_end(daemon.finishing.clone().merge(daemon.sessions.roster.find(&id.0)?, new, shown.accepted_hooks))
            .await?;
    if merged.conflicts.is_empty() {
        return Ok(Json(merged).into_response());
    }
    let Merged { branch, into, conflicts, .. } = &merged;
    let message = format!("nothing was merged: {branch} and {into} conflict in {}", conflicts.join(", "));
    let error = Refusal::new(ErrorCode::Conflict, message);
    Ok((StatusCode::CONFLICT, Json(MergeConflict { error, merged })).into_response())
}

/// Pushes the session's branch, opens its pull request or finds the open one, and watches its CI.
#[utoipa::path(post, path = "/sessions/{id}/pr", params(("id" = String, Path), Shown), request_body = NewPullRequest,
    responses((status = 200, body = PullRequest)))]
pub async fn open_pull_request(
    daemon: State,
    id: Id,
    Valid(Query(shown)): Valid<Query<Shown>>,
    OptionalBody(new): OptionalBody<NewPullRequest>,
) -> Reply<PullRequest> {
    let session = daemon.sessions.roster.find(&id.0)?;
    Ok(Json(to_the_end(daemon.finishing.clone().open_pull_request(session, new, shown.accepted_hooks)).await?))
}

/// Runs an act in a task of its own, so that a caller who hangs up cannot leave it half done.
pub async fn to_the_end<T: Send + 'static>(
    act: impl Future<Output = Result<T, Refusal>> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::spawn(act).await.map_err(Refusal::internal)?
}
