use anyhow::{Context, Result};

use super::Store;

impl Store {
    /// Returns false if it was noted before.
    pub fn note_sent(&self, tag: &str) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO sent_notices (tag) VALUES (?)", [tag])? == 1)
    }

    /// Returns whether it had been noted.
    pub fn forget_sent(&self, tag: &str) -> Result<bool> {
        Ok(self.execute("DELETE FROM sent_notices WHERE tag = ?", [tag])? == 1)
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
