//! The asks that were allowed and refused, from which rules are suggested.

use anyhow::Result;
use rusqlite::{Params, Row};
use sayso_protocol::{Ask, TimelineEntry};
use serde_json::Value;

use super::Store;

/// Leaves out most of what no person decided.
const NOT_BY_A_SETTING: &str =
    "body ->> 'decided_by' NOT GLOB 'rule: *' AND body ->> 'decided_by' NOT GLOB 'policy: *'";

impl Store {
    /// Gives the newest `limit` asks that were allowed by no rule or class, newest first.
    pub fn allowed_asks<T>(&self, limit: u32, keep: impl FnMut(Ask, Value) -> Option<T>) -> Result<Vec<T>> {
        let is_allowed = "(body ->> 'outcome' GLOB 'allowed-*' OR body ->> 'accepted' = 1)";
        self.noted_asks(&format!("{NOT_BY_A_SETTING} AND {is_allowed} ORDER BY number DESC LIMIT ?"), [limit], keep)
    }

    /// Gives every ask that was refused by no rule or class.
    pub fn refused_asks<T>(&self, keep: impl FnMut(Ask, Value) -> Option<T>) -> Result<Vec<T>> {
        let is_refused = "(body ->> 'outcome' = 'rejected' OR body ->> 'accepted' = 0)";
        self.noted_asks(&format!("{is_refused} AND {NOT_BY_A_SETTING}"), [], keep)
    }

    /// Gives the calls that were refused at an agent's own dialog, of which there may be no ask.
    pub fn calls_refused_at_desk(&self) -> Result<Vec<TimelineEntry>> {
        let which = "body ->> '$.entry.state' = 'refused' AND body ->> '$.entry.decided_by' = 'desk'";
        self.bodies(&format!("SELECT body -> 'entry' FROM calls WHERE {which}"), [])
    }

    /// `keep` gets each ask with its note, and takes from it what is to stay in memory.
    fn noted_asks<T>(
        &self,
        which: &str,
        params: impl Params,
        mut keep: impl FnMut(Ask, Value) -> Option<T>,
    ) -> Result<Vec<T>> {
        let read = |row: &Row| {
            Ok(keep(serde_json::from_str(row.get_ref(0)?.as_str()?)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
        };
        Ok(self
            .rows(&format!("SELECT body, note FROM asks WHERE {which}"), params, read)?
            .into_iter()
            .flatten()
            .collect())
    }
}
