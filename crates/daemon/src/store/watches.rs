use anyhow::Result;
use rusqlite::params;
use sayso_ci::Watch;
use sayso_protocol::SessionId;

use super::{Letter, Store, mail::put_letter};

impl Store {
    pub fn watches(&self) -> Result<Vec<(i64, SessionId, Watch)>> {
        self.bodies("SELECT json_array(number, session, json(body)) FROM watches", [])
    }

    /// Returns the new watch's number.
    pub fn replace_watch(&self, session: &SessionId, watch: &Watch) -> Result<i64> {
        let body = serde_json::to_string(watch)?;
        self.write(|connection| {
            connection.execute("REPLACE INTO watches (session, body) VALUES (?, ?)", params![session.0, body])?;
            Ok(connection.last_insert_rowid())
        })
    }

    /// Returns false for a watch that has been replaced.
    pub fn update_watch(&self, number: i64, watch: &Watch) -> Result<bool> {
        Ok(self
            .execute("UPDATE watches SET body = ? WHERE number = ?", params![serde_json::to_string(watch)?, number])?
            == 1)
    }

    /// Swaps the watch for its message in one step, so that a crash neither loses nor doubles that.
    pub fn finish_watch(&self, number: i64, session: &SessionId, message: Option<&Letter>) -> Result<bool> {
        self.write(|connection| {
            let transaction = connection.transaction()?;
            let current = transaction.execute("DELETE FROM watches WHERE number = ?", [number])? == 1;
            if let Some(message) = message.filter(|_| current) {
                put_letter(&transaction, session, message)?;
            }
            transaction.commit().map(|()| current)
        })
    }
}
