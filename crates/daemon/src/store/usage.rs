//! What each session had used, minute by minute.

use anyhow::Result;
use rusqlite::params;
use sayso_protocol::{Session, SessionId, SessionUsage, Usage};

use super::Store;

const MINUTE_MS: i64 = 60_000;

impl Store {
    pub fn mark_usage(&self, session: &Session, at: i64) -> Result<()> {
        let Session { id, name, agent, usage, .. } = session.clone();
        let body = serde_json::to_string(&SessionUsage { id, name, agent, usage })?;
        let sql = "INSERT OR REPLACE INTO usage_marks (session, minute, body) VALUES (?, ?, ?)";
        self.execute(sql, params![session.id.0, at / MINUTE_MS, body]).map(drop)
    }

    /// Gives the newest mark of each session that has one in the minute of `since` or later.
    pub fn usage_marked_since(&self, since: i64) -> Result<Vec<SessionUsage>> {
        self.bodies("SELECT body, max(minute) FROM usage_marks WHERE minute >= ? GROUP BY session", [since / MINUTE_MS])
    }

    /// Gives what a session had used before the minute of `since`, with the last dollars that were known by then.
    pub fn usage_before(&self, session: &SessionId, since: i64) -> Result<Usage> {
        let newest = |condition: &str| -> Result<Usage> {
            let sql = format!(
                "SELECT body FROM usage_marks WHERE session = ? AND minute < ? {condition} ORDER BY minute DESC LIMIT 1"
            );
            Ok(self
                .bodies::<SessionUsage>(&sql, params![session.0, since / MINUTE_MS])?
                .pop()
                .map(|it| it.usage)
                .unwrap_or_default())
        };
        Ok(Usage { cost_usd: newest("AND body ->> 'cost_usd' IS NOT NULL")?.cost_usd, ..newest("")? })
    }
}
