//! Recordings, sent as they are read.

use std::{io, time::Duration};

use axum::{Extension, extract::Query, response::Response};
use futures_util::StreamExt;
use sayso_holder::{Frames, Log, Pace};
use sayso_protocol::{Refusal, Session, Text, limits::SPEEDS};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    State,
    access::Caller,
    revocations::Revocations,
    streaming::{produce, respond},
    wire::{Id, Refused, Valid},
};
use crate::Daemon;

const FOLLOW_EVERY: Duration = Duration::from_millis(100);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Following {
    /// Goes on until the session ends.
    #[serde(default)]
    follow: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Pacing {
    /// From 0.01 to 1000.
    speed: Option<f64>,
    /// Longer pauses are cut to this, before the speed applies.
    idle_limit_ms: Option<u64>,
}

/// Past output as plain text.
#[utoipa::path(get, path = "/sessions/{id}/log", params(("id" = String, Path)), responses((status = 200, body = Text)))]
pub async fn read_log(daemon: State, id: Id) -> Result<Response, Refused> {
    let (_, frames) = open(&daemon, &id.0)?;
    let body = produce(|client| {
        client.send("{\"text\":\"".into())?;
        let send_escaped = |text: String| {
            let quoted = serde_json::to_string(&text)?;
            client.send(quoted[1..quoted.len() - 1].into())
        };
        write_log(frames, || false, send_escaped)?;
        client.send("\"}".into())
    });
    Ok(respond("application/json", body))
}

/// The same text, bare, and if wanted each new line as it comes.
#[utoipa::path(
    get, path = "/sessions/{id}/lines", params(("id" = String, Path), Following),
    responses((status = 200, body = String, content_type = "text/plain"))
)]
pub async fn read_lines(
    daemon: State,
    Extension(caller): Extension<Caller>,
    Extension(revocations): Extension<Revocations>,
    id: Id,
    Valid(Query(Following { follow })): Valid<Query<Following>>,
) -> Result<Response, Refused> {
    let (session, frames) = open(&daemon, &id.0)?;
    let runs = move || daemon.sessions.roster.find(&session.id.0).is_ok_and(|now| !now.state.has_ended());
    let body =
        produce(move |client| write_log(frames, || follow && !client.has_left() && runs(), |text| client.send(text)));
    Ok(respond("text/plain; charset=utf-8", body.take_until(revocations.reach(caller))))
}

/// The recording as asciicast, version 2. It only draws: queries, clipboard writes and input modes are left out.
#[utoipa::path(
    get, path = "/sessions/{id}/cast", params(("id" = String, Path), Pacing),
    responses((status = 200, body = String, content_type = "application/x-asciicast"))
)]
pub async fn read_cast(daemon: State, id: Id, Valid(Query(pacing)): Valid<Query<Pacing>>) -> Result<Response, Refused> {
    let idle_limit = pacing.idle_limit_ms.map_or(Duration::MAX, Duration::from_millis);
    let pace = Pace { speed: pacing.speed.unwrap_or(1.0), idle_limit };
    if !SPEEDS.contains(&pace.speed) {
        return Err(Refusal::bad_request(format!("a speed is from {} to {}", SPEEDS.start(), SPEEDS.end())).into());
    }
    let (session, frames) = open(&daemon, &id.0)?;
    let body =
        produce(move |client| sayso_holder::cast(frames, &session.name, pace).try_for_each(|it| client.send(it)));
    Ok(respond("application/x-asciicast", body))
}

fn open(daemon: &Daemon, reference: &str) -> Result<(Session, Frames), Refusal> {
    let session = daemon.sessions.roster.find(reference)?;
    let frames = Frames::open(&daemon.sessions.recording_folder(&session)?).map_err(Refusal::internal)?;
    Ok((session, frames))
}

fn write_log(frames: Frames, follows: impl Fn() -> bool, send: impl Fn(String) -> io::Result<()>) -> io::Result<()> {
    let mut log = Log::new(frames);
    loop {
        // Asked before reading, so that a session's last words are not missed.
        let (goes_on, mut changed) = (follows(), false);
        log.catch_up()?;
        while let Some(text) = log.read() {
            changed = true;
            send(text)?;
        }
        if !goes_on {
            return send(log.finish());
        }
        if changed {
            send(log.read_screen())?;
        }
        std::thread::sleep(FOLLOW_EVERY);
    }
}
