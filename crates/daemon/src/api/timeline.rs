//! What a session's agent did, and taking it back.

use axum::{
    Extension, Json,
    extract::Query,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use sayso_protocol::{Changes, ErrorCode, NewUndo, Recap, Refusal, Session, TimelineItem, Undo, UndoConflict};

use super::{
    State,
    access::Caller,
    wire::{Id, OptionalBody, Refused, Reply, Valid},
};
use crate::timeline::Extent;

/// How many of the files in conflict an error's message names.
const NAMED_CONFLICTS: usize = 5;

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Newest {
    /// Only this many of the newest calls and undos. The default is all.
    limit: Option<u32>,
}

/// A session's turns, its tool calls, asked or not, and its undos, oldest first.
#[utoipa::path(get, path = "/sessions/{id}/timeline", params(("id" = String, Path), Newest), responses((status = 200, body = Vec<TimelineItem>)))]
pub async fn read_timeline(
    daemon: State,
    id: Id,
    Valid(Query(newest)): Valid<Query<Newest>>,
) -> Reply<Vec<TimelineItem>> {
    let (session, limit) = (daemon.sessions.roster.find(&id.0)?, newest.limit.map_or(usize::MAX, |it| it as usize));
    Ok(Json(daemon.timelines.items(&session, limit).await?))
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// The id of a call, a turn or an undo.
    call: Option<String>,
    /// The last turn in which files changed.
    turn: Option<bool>,
}

/// What the whole session, a turn or a call has changed, by its checkpoints. A secret file has no diff.
#[utoipa::path(get, path = "/sessions/{id}/diff", params(("id" = String, Path), Whose), responses((status = 200, body = Changes)))]
pub async fn read_diff(daemon: State, id: Id, Valid(Query(whose)): Valid<Query<Whose>>) -> Reply<Changes> {
    let extent = match (whose.call, whose.turn.unwrap_or(false)) {
        (Some(_), true) => {
            return Err(Refusal::bad_request("name a call or ask for the last turn, but not both").into());
        }
        (Some(call), false) => Extent::Named(call),
        (None, true) => Extent::LastTurn,
        (None, false) => Extent::Session,
    };
    Ok(Json(daemon.timelines.diff(&daemon.sessions.roster.find(&id.0)?, extent).await?))
}

/// Takes back a call, a turn or everything since one. It changes all of the files or none.
#[utoipa::path(post, path = "/sessions/{id}/undo", params(("id" = String, Path)), request_body = NewUndo,
    responses((status = 200, body = Undo), (status = 409, body = UndoConflict, description = "With the code `conflict`")))]
pub async fn undo(
    daemon: State,
    id: Id,
    Extension(caller): Extension<Caller>,
    OptionalBody(new): OptionalBody<NewUndo>,
) -> Result<Response, Refused> {
    let (session, is_dry_run, is_forced) = (daemon.sessions.roster.find(&id.0)?, new.dry_run, new.force);
    let undo = daemon.timelines.clone().undo(session, new, caller.name()).await?;
    if is_dry_run || undo.conflicts.is_empty() {
        return Ok(Json(undo).into_response());
    }
    let more = if undo.conflicts.len() > NAMED_CONFLICTS { " and more" } else { "" };
    let named = undo.conflicts.iter().take(NAMED_CONFLICTS).cloned().collect::<Vec<_>>().join(", ");
    let fix = if is_forced { "move them away first" } else { "--force saves them as they are and puts them back" };
    let error = Refusal::new(ErrorCode::Conflict, format!("nothing was changed, because of {named}{more}; {fix}"));
    Ok((StatusCode::CONFLICT, Json(UndoConflict { error, undo })).into_response())
}

/// What has happened in a session since the user last looked at it.
#[utoipa::path(get, path = "/sessions/{id}/recap", params(("id" = String, Path)), responses((status = 200, body = Recap)))]
pub async fn read_recap(daemon: State, id: Id) -> Reply<Recap> {
    Ok(Json(daemon.timelines.recap(&daemon.sessions.roster.find(&id.0)?).await?))
}

/// Notes that the user has seen what has happened in a session until now. Leaving its desk does the same.
#[utoipa::path(post, path = "/sessions/{id}/looked", params(("id" = String, Path)), responses((status = 200, body = Session)))]
pub async fn note_visit(daemon: State, id: Id) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id.0)?;
    daemon.timelines.note_visit(&session)?;
    Ok(Json(session))
}
