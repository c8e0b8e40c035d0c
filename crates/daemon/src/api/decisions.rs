use axum::{Extension, Json, extract::Query};
use sayso_protocol::{Ask, Refusal, SessionId, limits::MAX_DECISIONS_PER_PAGE};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    access::Caller,
    wire::{Reply, Valid},
};
use crate::asks::read_decisions;

const DEFAULT_LIMIT: u32 = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// 100 unless given, and never more than 1000.
    limit: Option<u32>,
    /// For the next page: the `settled_at` and the `id` of this one's last ask, with a comma between them.
    before: Option<String>,
    /// Only those of the session with this id.
    session: Option<String>,
}

/// A page of the settled asks, the one that was decided last first.
#[utoipa::path(get, path = "/decisions", params(Paging), responses((status = 200, body = Vec<Ask>)))]
pub async fn list_decisions(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Valid(Query(paging)): Valid<Query<Paging>>,
) -> Reply<Vec<Ask>> {
    let session = paging.session.map(SessionId).or(caller.session().cloned());
    if !caller.sees(session.as_ref()) {
        return Ok(Json(Vec::new()));
    }
    let (at, id) = paging.before.as_deref().map(read_place).transpose()?.unwrap_or((i64::MAX, String::new()));
    let limit = paging.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_DECISIONS_PER_PAGE);
    let read = move || {
        daemon.gate.take_in_offline_calls();
        let database = daemon.sessions.site.paths.database();
        read_decisions(&database, daemon.board.asks_of_hosts(), session.as_ref(), (at, &id), limit)
    };
    Ok(Json(tokio::task::spawn_blocking(read).await.map_err(Refusal::internal)??))
}

fn read_place(text: &str) -> Result<(i64, String), Refusal> {
    let place = text.split_once(',').and_then(|(at, id)| Some((at.parse().ok()?, id.into())));
    place.ok_or_else(|| Refusal::bad_request("write \"before\" as SETTLED_AT,ID of the last ask that you have"))
}
