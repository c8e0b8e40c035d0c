use anyhow::{Context, Result};
use rusqlite::params;

use super::Store;

impl Store {
    pub fn was_sent(&self, tag: &str) -> Result<bool> {
        Ok(!self.rows("SELECT 1 FROM sent_notices WHERE tag = ?", [tag], |_| Ok(()))?.is_empty())
    }

    /// Stores a notice for each address and gives their numbers. In the same step it notes whether its tag `stands`.
    pub fn add_pending_notices(&self, tag: &str, stands: bool, body: &str, addresses: &[String]) -> Result<Vec<i64>> {
        let note = match stands {
            true => "INSERT OR IGNORE INTO sent_notices (tag) VALUES (?)",
            false => "DELETE FROM sent_notices WHERE tag = ?",
        };
        self.write(|connection| {
            let step = connection.transaction()?;
            step.execute(note, [tag])?;
            let sql = "INSERT INTO pending_notices (address, body) VALUES (?, ?) RETURNING number";
            let add = |address| step.query_row(sql, params![address, body], |row| row.get(0));
            let numbers = addresses.iter().map(add).collect::<rusqlite::Result<_>>()?;
            step.commit().map(|()| numbers)
        })
    }

    /// Gives each one's number, address and body, oldest first.
    pub fn pending_notices(&self) -> Result<Vec<(i64, String, String)>> {
        let sql = "SELECT number, address, body FROM pending_notices ORDER BY number";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }

    pub fn remove_pending_notice(&self, number: i64) -> Result<()> {
        self.execute("DELETE FROM pending_notices WHERE number = ?", [number]).map(drop)
    }

    /// Gives the key that signs pushes, which `make` makes the first time.
    pub fn push_key(&self, make: impl FnOnce() -> Vec<u8>) -> Result<Vec<u8>> {
        let stored = || anyhow::Ok(self.rows("SELECT secret FROM push_key", [], |row| Ok(row.get(0)?))?.pop());
        if let Some(secret) = stored()? {
            return Ok(secret);
        }
        self.execute("INSERT INTO push_key (secret) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM push_key)", [make()])?;
        stored()?.context("the push key was not stored")
    }
}
