use axum::{Extension, Json};
use sayso_protocol::{ErrorCode, Explanation, HookCall, HookReply, NewSession, Refusal, Removal, Session, Text};

use super::{
    State,
    access::Caller,
    wire::{Body, Id, OptionalBody, Reply},
};

/// Every session, oldest first: this machine's, and then each host's.
#[utoipa::path(get, path = "/sessions", responses((status = 200, body = Vec<Session>)))]
pub async fn list_sessions(daemon: State, Extension(caller): Extension<Caller>) -> Json<Vec<Session>> {
    daemon.captions.refresh_branches().await;
    Json(daemon.board.sessions().into_iter().filter(|session| caller.sees(Some(&session.id))).collect())
}

/// Starts a session, or resumes one.
#[utoipa::path(post, path = "/sessions", request_body = NewSession, responses((status = 200, body = Session)))]
pub async fn start_session(daemon: State, Body(new): Body<NewSession>) -> Reply<Session> {
    let new = crate::sessions::complete(new).await?;
    // In a task of its own, so that a caller who hangs up cannot leave it half started.
    Ok(Json(tokio::spawn(daemon.sessions.clone().start(new)).await.map_err(Refusal::internal)??))
}

/// One session, by id, name or a unique prefix of an id.
#[utoipa::path(get, path = "/sessions/{id}", params(("id" = String, Path)), responses((status = 200, body = Session)))]
pub async fn show_session(daemon: State, id: Id) -> Reply<Session> {
    Ok(Json(daemon.sessions.roster.find(&id.0)?))
}

/// Forgets an ended session, with its recording and its worktree.
#[utoipa::path(
    delete, path = "/sessions/{id}", params(("id" = String, Path)), request_body = Option<Removal>,
    responses((status = 200, body = Session))
)]
pub async fn remove_session(daemon: State, id: Id, OptionalBody(removal): OptionalBody<Removal>) -> Reply<Session> {
    Ok(Json(tokio::spawn(daemon.sessions.clone().remove(id.0.0, removal)).await.map_err(Refusal::internal)??))
}

/// Ends the session's whole process tree, and returns when it is gone.
#[utoipa::path(post, path = "/sessions/{id}/kill", params(("id" = String, Path)), responses((status = 200, body = Session)))]
pub async fn kill_session(daemon: State, id: Id) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id.0)?;
    daemon.sessions.kill(&session).await?;
    Ok(Json(daemon.sessions.roster.find(&session.id.0)?))
}

/// The visible screen as plain text.
#[utoipa::path(get, path = "/sessions/{id}/screen", params(("id" = String, Path)), responses((status = 200, body = Text)))]
pub async fn read_screen(daemon: State, id: Id) -> Reply<Text> {
    let session = daemon.sessions.roster.find(&id.0)?;
    Ok(Json(Text { text: daemon.sessions.screen(&session.id).await?.join("\n").trim_end().into() }))
}

/// For the hooks that sayso gives an agent. The session is the one that the caller runs in.
#[utoipa::path(post, path = "/hooks", request_body = HookCall, responses((status = 200, body = HookReply)))]
pub async fn call_hook(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Body(call): Body<HookCall>,
) -> Reply<HookReply> {
    let Caller::Inside(session, pid) = caller else {
        return Err(Refusal::new(ErrorCode::Forbidden, "a hook must run inside its session").into());
    };
    let key = call.key.clone();
    let output = daemon.sessions.hook(&session, call, pid).await?;
    Ok(Json(HookReply { output, wants_receipt: daemon.asks.awaits_receipt(&session, &key) }))
}

/// What a one-shot run wrote to its standard output.
#[utoipa::path(get, path = "/sessions/{id}/output", params(("id" = String, Path)), responses((status = 200, body = Text)))]
pub async fn read_output(daemon: State, id: Id) -> Reply<Text> {
    let session = daemon.sessions.roster.find(&id.0)?;
    if !session.options.one_shot {
        return Err(Refusal::bad_request("only a one-shot run has an output of its own; read the log").into());
    }
    daemon.sessions.recording_folder(&session)?;
    Ok(Json(Text { text: daemon.sessions.replay(&session.id, sayso_holder::read_captured).await? }))
}

/// What the screen reader sees, or why there is no card.
#[utoipa::path(get, path = "/sessions/{id}/reading", params(("id" = String, Path)), responses((status = 200, body = Explanation)))]
pub async fn explain_screen(daemon: State, id: Id) -> Reply<Explanation> {
    let session = daemon.sessions.roster.find(&id.0)?;
    Ok(Json(daemon.sessions.supervisors.explain(&session.id).await?))
}

/// Ends the running turn. It does nothing to a session that is not working.
#[utoipa::path(post, path = "/sessions/{id}/interrupt", params(("id" = String, Path)), responses((status = 200, body = Session)))]
pub async fn interrupt_session(daemon: State, id: Id) -> Reply<Session> {
    let session = daemon.sessions.roster.find(&id.0)?;
    daemon.sessions.supervisors.interrupt(&session.id).await?;
    Ok(Json(session))
}
