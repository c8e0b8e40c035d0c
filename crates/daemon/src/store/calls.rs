//! The record of tool calls. The gate gives each its shape.

use anyhow::Result;
use rusqlite::{Row, params};
use sayso_protocol::{Ask, CallId, SessionId};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Claim, Store};

/// An ask about a call, open or settled.
pub struct CallAsk {
    pub ask: Ask,
    pub claim: Option<Claim>,
    pub note: Value,
}

impl Store {
    pub fn save_call(&self, session: &SessionId, id: &CallId, gist: &str, body: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO calls (id, session, gist, body) VALUES (?, ?, ?, ?4) ON CONFLICT (id) DO UPDATE SET gist = ?3, body = ?4";
        self.execute(sql, params![id.0, session.0, gist, serde_json::to_string(body)?]).map(drop)
    }

    pub fn call<T: DeserializeOwned>(&self, id: &CallId) -> Result<Option<T>> {
        Ok(self.bodies("SELECT body FROM calls WHERE id = ?", [&id.0])?.pop())
    }

    /// Gives the session's newest calls with this gist, newest first.
    pub fn calls_like<T: DeserializeOwned>(&self, session: &SessionId, gist: &str, limit: u32) -> Result<Vec<T>> {
        let sql = "SELECT body FROM calls WHERE session = ? AND gist = ? ORDER BY number DESC LIMIT ?";
        self.bodies(sql, params![session.0, gist, limit])
    }

    /// Gives the session's newest calls whose number is below `before`, newest first, each with its number.
    pub fn calls_before<T: DeserializeOwned>(
        &self,
        session: &SessionId,
        before: i64,
        limit: u32,
    ) -> Result<Vec<(i64, T)>> {
        let sql = "SELECT number, body FROM calls WHERE session = ? AND number < ? ORDER BY number DESC LIMIT ?";
        let read = |row: &Row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?));
        self.rows(sql, params![session.0, before, limit], read)
    }

    /// Gives the asks about a call, oldest first.
    pub fn asks_of_call(&self, id: &CallId) -> Result<Vec<CallAsk>> {
        self.rows("SELECT body, claim, note FROM asks WHERE call = ? ORDER BY number", [&id.0], |row| {
            Ok(CallAsk {
                ask: serde_json::from_str(row.get_ref(0)?.as_str()?)?,
                claim: row.get_ref(1)?.as_str_or_null()?.map(serde_json::from_str).transpose()?,
                note: serde_json::from_str(row.get_ref(2)?.as_str()?)?,
            })
        })
    }
}
