use anyhow::Result;
use rusqlite::params;
use sayso_protocol::SessionId;

use super::Store;

/// A message that waits for a session's next idle moment, and its place in line.
pub type Letter = (i64, String);

impl Store {
    /// Adds a message at that place in line, or with no number at the end.
    pub fn post(&self, session: &SessionId, number: Option<i64>, text: &str) -> Result<()> {
        let sql = "INSERT INTO mail (number, session, body) VALUES (?, ?, ?)";
        self.execute(sql, params![number, session.0, text]).map(drop)
    }

    /// Removes the oldest message, and gives it.
    pub fn take_letter(&self, session: &SessionId) -> Result<Option<Letter>> {
        let sql = "SELECT json_array(number, body) FROM mail WHERE session = ? ORDER BY number LIMIT 1";
        let letter: Option<Letter> = self.bodies(sql, [&session.0])?.pop();
        if let Some((number, _)) = &letter {
            self.execute("DELETE FROM mail WHERE number = ?", [number])?;
        }
        Ok(letter)
    }

    pub fn has_mail(&self, session: &SessionId) -> bool {
        self.bodies::<i64>("SELECT '1' FROM mail WHERE session = ? LIMIT 1", [&session.0])
            .is_ok_and(|it| !it.is_empty())
    }

    pub fn drop_mail(&self, session: &SessionId) -> Result<()> {
        self.execute("DELETE FROM mail WHERE session = ?", [&session.0]).map(drop)
    }
}
