//! The routes that look across all sessions, those of the hosts too.

use axum::{Extension, Json, extract::Query, http::HeaderMap};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sayso_protocol::{Mention, Refusal, SessionId, SessionUsage, UsageReport};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use super::{
    State,
    access::Caller,
    wire::{Reply, Valid},
};
use crate::{
    board::{claim, hosts::Speaker},
    usage,
};

const MAX_QUERY_BYTES: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// Milliseconds since the Unix epoch, counted in whole minutes. By default it is the last midnight of this machine.
    since: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Words {
    /// The words that one message or command must all hold, in any letter case.
    q: String,
}

/// Steps, tokens and dollars, by session and in total.
#[utoipa::path(get, path = "/usage", params(Period), responses((status = 200, body = UsageReport)))]
pub async fn read_usage(
    daemon: State,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    Valid(Query(period)): Valid<Query<Period>>,
) -> Reply<UsageReport> {
    let since = period.since.unwrap_or_else(sayso_system::clock::midnight_ms);
    let own = tokio::task::block_in_place(|| usage::of_sessions(&daemon.gate.store, since));
    let (mut sessions, mut missing) = (own.map_err(Refusal::internal)?, Vec::new());
    for (host, report) in ask_hosts::<UsageReport>(&daemon, &caller, &headers, &format!("/usage?since={since}")).await {
        let claimed = |it: SessionUsage| {
            Some(SessionUsage { id: SessionId(claim(&host, &it.id.0)?), name: format!("{host}:{}", it.name), ..it })
        };
        match report {
            Some(report) => sessions.extend(report.sessions.into_iter().filter_map(claimed)),
            None => missing.push(host),
        }
    }
    Ok(Json(usage::report(since, sessions, missing)))
}

/// The sessions whose conversation holds some words.
#[utoipa::path(get, path = "/search", params(Words), responses((status = 200, body = Vec<Mention>)))]
pub async fn search_chats(
    daemon: State,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    Valid(Query(Words { q })): Valid<Query<Words>>,
) -> Reply<Vec<Mention>> {
    if q.trim().is_empty() || q.len() > MAX_QUERY_BYTES {
        return Err(Refusal::bad_request(format!("search for some words, in at most {MAX_QUERY_BYTES} bytes")).into());
    }
    let path = format!("/search?q={}", utf8_percent_encode(&q, NON_ALPHANUMERIC));
    let (own, others) =
        tokio::join!(daemon.chats.search(&q), ask_hosts::<Vec<Mention>>(&daemon, &caller, &headers, &path));
    Ok(Json(own?.into_iter().chain(others.into_iter().filter_map(|(_, found)| found).flatten()).collect()))
}

/// Asks nobody on behalf of another machine, since the hosts of a host are not followed.
async fn ask_hosts<T: DeserializeOwned>(
    daemon: &State,
    caller: &Caller,
    headers: &HeaderMap,
    path: &str,
) -> Vec<(String, Option<T>)> {
    if Speaker::of(headers).is_some() { Vec::new() } else { daemon.hosts.gather(&caller.name(), path).await }
}
