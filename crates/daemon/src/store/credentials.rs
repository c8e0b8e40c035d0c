use anyhow::Result;
use rusqlite::{Row, params};
use sayso_protocol::Token;
use sha2::{Digest, Sha256};

use super::Store;

/// The secrets are long and random, so a fast hash is enough.
pub(super) fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

fn token(row: &Row) -> Result<Token> {
    Ok(Token { name: row.get(0)?, observe: row.get(1)?, created_at: row.get(2)?, token: None })
}

impl Store {
    /// Returns false if the name is taken.
    pub fn add_token(&self, secret: &str, token: &Token) -> Result<bool> {
        let values = params![hash(secret), token.name, token.observe, token.created_at];
        Ok(self
            .execute("INSERT OR IGNORE INTO tokens (hash, name, observe, created_at) VALUES (?, ?, ?, ?)", values)?
            == 1)
    }

    pub fn token_with_secret(&self, secret: &str) -> Result<Option<Token>> {
        Ok(self.rows("SELECT name, observe, created_at FROM tokens WHERE hash = ?", [hash(secret)], token)?.pop())
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.rows("SELECT name, observe, created_at FROM tokens ORDER BY rowid", [], token)
    }

    /// Returns whether there was one to remove.
    pub fn remove_token(&self, name: &str) -> Result<bool> {
        Ok(self.execute("DELETE FROM tokens WHERE name = ?", [name])? > 0)
    }
}
