use axum::{
    Extension, Json,
    extract::Query,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use sayso_protocol::{Answer, Ask, ErrorCode, Event, NewAsk, Refusal, SessionId, limits::DEFAULT_HISTORY_ASKS};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    access::Caller,
    events,
    streaming::{produce, respond},
    wire::{Body, Id, Refused, Reply, Valid},
};
use crate::{
    Daemon,
    asks::{Given, Waiting, read_history},
    notify,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Settled asks too.
    #[serde(default)]
    all: bool,
    /// With `all`, how many of the newest. 1000 by default.
    limit: Option<u32>,
    /// Only those of the session with this id.
    session: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Place {
    /// The answer was typed in an attached terminal. It counts only on the Unix socket.
    #[serde(default)]
    desk: bool,
    /// The answer was given on a notification. It is refused unless a notification of the ask would offer it now.
    #[serde(default)]
    notification: bool,
}

/// The open asks, oldest first. With `all`, each is on a line of its own, so a long list can be read as it comes.
#[utoipa::path(get, path = "/asks", params(Filter), responses((status = 200, body = Vec<Ask>)))]
pub async fn list_asks(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Valid(Query(filter)): Valid<Query<Filter>>,
) -> Response {
    let session = filter.session.map(SessionId).or(caller.session().cloned());
    if !caller.sees(session.as_ref()) {
        return Json([(); 0]).into_response();
    }
    if !filter.all {
        let mut open = daemon.board.open_asks();
        open.retain(|ask| session.is_none() || ask.session == session);
        return Json(open).into_response();
    }
    let body = produce(move |client| {
        daemon.gate.take_in_offline_calls();
        let mut before = "[";
        let (database, limit) = (daemon.sessions.site.paths.database(), filter.limit.unwrap_or(DEFAULT_HISTORY_ASKS));
        let sent = read_history(&database, daemon.board.asks_of_hosts(), session.as_ref(), limit, |asks| {
            let mut piece = String::new();
            for ask in asks {
                piece.extend([std::mem::replace(&mut before, ","), &serde_json::to_string(ask)?, "\n"]);
            }
            Ok(client.send(piece)?)
        });
        sent.map_err(std::io::Error::other)?;
        client.send(if before == "[" { "[]" } else { "]" }.into())
    });
    respond("application/json", body)
}

/// Raises an ask, and streams it as an `ask` event now and again when it settles. Hanging up cancels it.
#[utoipa::path(
    post, path = "/asks", request_body = NewAsk,
    responses((status = 200, body = Event, content_type = "text/event-stream"))
)]
pub async fn raise_ask(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Body(new): Body<NewAsk>,
) -> Result<Response, Refused> {
    let Waiting { ask, outcome } = daemon.gate.raise_for_program(caller.session(), new).await?;
    let settled = stream::iter(outcome).filter_map(async |outcome| outcome.await.ok());
    Ok(events::respond(stream::iter([ask]).chain(settled).map(|ask| Event::Ask { ask: ask.into() }.into())))
}

/// One ask, by id or a unique prefix of one.
#[utoipa::path(get, path = "/asks/{id}", params(("id" = String, Path)), responses((status = 200, body = Ask)))]
pub async fn show_ask(daemon: State, id: Id) -> Reply<Ask> {
    Ok(Json(daemon.asks.ledger().find_ask(&id.0)?))
}

/// Settles an ask. The first answer wins, and each later one gets `already_settled` with the outcome.
#[utoipa::path(
    post, path = "/asks/{id}/answer", params(("id" = String, Path), Place), request_body = Answer,
    responses((status = 200, body = Ask))
)]
pub async fn answer_ask(
    daemon: State,
    Extension(caller): Extension<Caller>,
    current: super::devices::Current,
    id: Id,
    Valid(Query(place)): Valid<Query<Place>>,
    Body(answer): Body<Answer>,
) -> Reply<Ask> {
    if place.notification {
        check_button(&daemon, &id.0, &answer)?;
    }
    let by = if place.desk && caller == Caller::User { "desk".into() } else { caller.name() };
    let given = Given { device: current.map(|device| device.0.name), ..Given::new(answer, by) };
    Ok(Json(daemon.gate.answer(&id.0, given).await?))
}

/// A card is kept up to date, but a notification stays as it was sent.
fn check_button(daemon: &Daemon, id: &str, answer: &Answer) -> Result<(), Refusal> {
    let ask = daemon.asks.ledger().find_ask(id)?;
    let folder = ask.session.as_ref().and_then(|id| daemon.board.session(id)).map(|session| session.cwd);
    if ask.outcome.is_none() && !notify::buttons(&ask, folder.as_deref()).contains(&answer.option.as_str()) {
        let message = "there is more to this ask than its notification showed; open its card to answer";
        return Err(Refusal::new(ErrorCode::PromptChanged, message));
    }
    Ok(())
}
