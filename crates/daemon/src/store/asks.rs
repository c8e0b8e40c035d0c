//! Asks, open and settled.

use std::ops::Range;

use anyhow::{Result, ensure};
use rusqlite::{Row, params};
use sayso_protocol::{Answer, Ask, AskId, CallId, Cancellation, Channel, CheckedAnswer, SessionId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Store;

#[derive(Clone, Debug)]
pub struct OpenAsk {
    pub ask: Ask,
    /// The asker's own name for the request.
    pub key: String,
    pub memo: Value,
    pub call: Option<CallId>,
    /// What the gate must know of it after a restart.
    pub note: Value,
    pub claim: Option<Claim>,
    /// sayso is about to settle it, so nobody is shown it yet.
    pub unseen: bool,
    /// Why its card is no longer true, once the gate has noticed that.
    pub outdated: Option<String>,
}

/// The answer that came first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub answer: Answer,
    #[serde(rename = "verdict")]
    pub checked: CheckedAnswer,
    pub by: String,
    pub device: Option<String>,
    /// Names this try at sending it.
    pub attempt: String,
    /// The outcome to record in place of the answer's own.
    pub outcome: Option<sayso_protocol::Outcome>,
}

/// Keys are the askers' to choose, so each session and channel has its own.
fn binding(session: Option<&SessionId>, channel: Channel, key: &str) -> String {
    format!("{} {channel} {key}", session.map_or("", |session| &session.0))
}

/// A condition on the first parameter. One that served both cases would use no index.
fn of(session: Option<&SessionId>) -> &'static str {
    if session.is_some() { "session = ?1" } else { "?1 IS NULL" }
}

impl Store {
    pub fn open_asks(&self) -> Result<Vec<OpenAsk>> {
        self.rows("SELECT body, binding, memo, claim, call, note FROM asks WHERE open ORDER BY number", [], |row| {
            Ok(OpenAsk {
                ask: serde_json::from_str(row.get_ref(0)?.as_str()?)?,
                key: row.get_ref(1)?.as_str()?.splitn(3, ' ').last().unwrap_or_default().into(),
                memo: serde_json::from_str(row.get_ref(2)?.as_str()?)?,
                claim: row.get_ref(3)?.as_str_or_null()?.map(serde_json::from_str).transpose()?,
                call: row.get::<_, Option<String>>(4)?.map(CallId),
                note: serde_json::from_str(row.get_ref(5)?.as_str()?)?,
                unseen: false,
                outdated: None,
            })
        })
    }

    /// How many there are of the newest `limit`, and their numbers.
    pub fn newest_asks(&self, session: Option<&SessionId>, limit: u32) -> Result<(u32, Range<i64>)> {
        let newest = format!("SELECT number FROM asks WHERE {} ORDER BY number DESC LIMIT ?2", of(session));
        let sql = format!("SELECT count(*), coalesce(min(number), 0), coalesce(max(number) + 1, 0) FROM ({newest})");
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?..row.get(2)?));
        Ok(self.rows(&sql, (session.map(|id| &id.0), limit), read)?.pop().unwrap_or_default())
    }

    /// The first asks among `numbers`, which then starts after them.
    pub fn take_asks(&self, session: Option<&SessionId>, numbers: &mut Range<i64>, limit: u32) -> Result<Vec<Ask>> {
        let wanted = format!("{} AND number >= ?2 AND number < ?3", of(session));
        let sql = format!("SELECT number, body FROM asks WHERE {wanted} ORDER BY number LIMIT ?4");
        let values = (session.map(|id| &id.0), numbers.start, numbers.end, limit);
        self.rows(&sql, values, |row| {
            numbers.start = row.get::<_, i64>(0)? + 1;
            Ok(serde_json::from_str(row.get_ref(1)?.as_str()?)?)
        })
    }

    /// Gives the asks that were decided last before this place in the log, newest first. Those of one millisecond are in
    /// the order of asking, and come before any ask that is not stored here.
    pub fn decisions(&self, session: Option<&SessionId>, (at, id): (i64, &str), limit: u32) -> Result<Vec<Ask>> {
        let is_earlier = "settled_at < ?2 OR number < coalesce((SELECT number FROM asks WHERE id = ?3), number + 1)";
        let wanted = format!("{} AND NOT open AND settled_at <= ?2 AND ({is_earlier})", of(session));
        let sql = format!("SELECT body FROM asks WHERE {wanted} ORDER BY settled_at DESC, number DESC LIMIT ?4");
        self.bodies(&sql, (session.map(|id| &id.0), at, id, limit))
    }

    pub fn asks_starting_with(&self, prefix: &str) -> Result<Vec<Ask>> {
        self.bodies("SELECT body FROM asks WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 6", [prefix])
    }

    /// The ask that already exists for the request.
    pub fn bound_ask(&self, session: Option<&SessionId>, channel: Channel, key: &str) -> Result<Option<Ask>> {
        Ok(self.bodies("SELECT body FROM asks WHERE binding = ?", [binding(session, channel, key)])?.pop())
    }

    pub fn insert_ask(&self, OpenAsk { ask, key, memo, call, note, .. }: &OpenAsk) -> Result<()> {
        let sql =
            "INSERT INTO asks (id, session, binding, open, body, memo, call, note) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let (session, body) = (ask.session.as_ref().map(|session| &session.0), serde_json::to_string(ask)?);
        let (binding, call) = (binding(ask.session.as_ref(), ask.channel, key), call.as_ref().map(|call| &call.0));
        let is_open = ask.outcome.is_none();
        self.execute(sql, params![ask.id.0, session, binding, is_open, body, memo.to_string(), call, note.to_string()])
            .map(drop)
    }

    pub fn link_ask(&self, id: &AskId, call: Option<&CallId>, note: &Value) -> Result<()> {
        let sql = "UPDATE asks SET call = ?, note = ? WHERE id = ?";
        self.execute(sql, params![call.map(|call| &call.0), note.to_string(), id.0]).map(drop)
    }

    pub fn set_claim(&self, id: &AskId, claim: Option<&Claim>) -> Result<()> {
        let claim = claim.map(serde_json::to_string).transpose()?;
        self.execute("UPDATE asks SET claim = ? WHERE id = ? AND open", params![claim, id.0]).map(drop)
    }

    /// A resumed agent counts its requests from the start again.
    pub fn unbind_asks(&self, session: &SessionId) -> Result<()> {
        self.execute("UPDATE asks SET binding = id WHERE session = ? AND NOT open", [&session.0]).map(drop)
    }

    pub fn update_ask(&self, ask: &Ask) -> Result<()> {
        self.execute("UPDATE asks SET body = ? WHERE id = ? AND open", params![serde_json::to_string(ask)?, ask.id.0])
            .map(drop)
    }

    /// Stores an ask's outcome. One that was replaced frees its request for the next ask in the same step.
    pub fn settle_ask(&self, ask: &Ask) -> Result<()> {
        let sql =
            "UPDATE asks SET open = 0, claim = NULL, body = ?, binding = iif(?, id, binding) WHERE id = ? AND open";
        let is_replaced = ask.cancelled_because == Some(Cancellation::Replaced);
        let changed = self.execute(sql, params![serde_json::to_string(ask)?, is_replaced, ask.id.0])?;
        ensure!(changed == 1, "ask {} is not open", ask.id);
        Ok(())
    }

    /// Frees a settled ask's request for another ask.
    pub fn unbind_ask(&self, id: &AskId) -> Result<()> {
        self.execute("UPDATE asks SET binding = id WHERE id = ? AND NOT open", [&id.0]).map(drop)
    }

    pub fn amend_settled_ask(&self, ask: &Ask) -> Result<()> {
        let sql = "UPDATE asks SET body = ? WHERE id = ? AND NOT open";
        self.execute(sql, params![serde_json::to_string(ask)?, ask.id.0]).map(drop)
    }

    /// Gives those of the session's newest asks that are settled.
    pub fn newest_settled_asks(&self, session: &SessionId, limit: u32) -> Result<Vec<Ask>> {
        let sql = "SELECT body FROM asks WHERE session = ? AND NOT open ORDER BY number DESC LIMIT ?";
        self.bodies(sql, params![session.0, limit])
    }

    /// Gives the session's name to those of its asks that format 1 stored without one.
    pub fn name_asks(&self, session: &SessionId, name: &str) -> Result<()> {
        let sql = "UPDATE asks SET body = json_set(body, '$.session_name', ?) \
                   WHERE session = ? AND body ->> 'session_name' IS NULL";
        self.execute(sql, params![name, session.0]).map(drop)
    }
}
