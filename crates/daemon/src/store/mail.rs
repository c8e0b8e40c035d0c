//! The messages in each session's outbox, and the keys by which their senders know them.

use anyhow::Result;
use rusqlite::{Connection, params};
use sayso_agents::Attempt;
use sayso_protocol::{SessionId, limits::REMEMBERED_MESSAGE_KEYS};
use serde::{Deserialize, Serialize};

use super::Store;

const KEY_IS_DONE: &str = "UPDATE message_keys SET is_done = 1 WHERE session = ? AND key = ?";

/// A message in an outbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Letter {
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub text: String,
    pub kind: LetterKind,
    pub is_command: bool,
    pub key: Option<String>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LetterKind {
    /// Its sender waits for it, and it is sent only while somebody does.
    Awaited,
    Queued,
    /// It is the prompt that the session was started with.
    FirstPrompt,
    /// It is news from sayso, such as a CI verdict. It waits until the agent is idle, and other messages may pass it.
    #[default]
    News,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Waiting,
    Sending(Box<Attempt>),
    /// The session ended in mid-attempt. The agent's record settles it when the session is resumed.
    Stranded(Box<Attempt>),
    /// The agent has taken it into a queue that ends with the agent. It is kept, unlisted, until it has left that queue.
    Lodged(Box<Attempt>),
    Refused(String),
    Unconfirmed(String),
}

/// What is remembered under a sender's key.
#[derive(Debug, PartialEq)]
pub struct KeyUse {
    /// A digest of the text that came with the key.
    pub digest: String,
    /// The message was delivered, or it was withdrawn on purpose.
    pub is_done: bool,
}

/// What becomes of a letter's key when the letter is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyFate {
    Done,
    InDoubt,
    /// Nothing was sent, so the key may be used again.
    Freed,
}

impl Store {
    /// Gives every letter, oldest first.
    pub fn letters(&self) -> Result<Vec<(SessionId, Letter)>> {
        self.rows("SELECT session, id, body, note FROM mail ORDER BY number", [], |row| {
            let note: Letter = serde_json::from_str(row.get_ref(3)?.as_str()?)?;
            Ok((SessionId(row.get(0)?), Letter { id: row.get(1)?, text: row.get(2)?, ..note }))
        })
    }

    /// Stores a new letter together with its key, and forgets the session's oldest keys.
    pub fn add_letter(&self, session: &SessionId, letter: &Letter, digest: &str) -> Result<()> {
        self.write(|connection| {
            let transaction = connection.transaction()?;
            put_letter(&transaction, session, letter)?;
            if let Some(key) = &letter.key {
                let add = "INSERT INTO message_keys (session, key, digest) VALUES (?, ?, ?)";
                transaction.execute(add, params![session.0, key, digest])?;
                let prune = "DELETE FROM message_keys WHERE number IN \
                    (SELECT number FROM message_keys WHERE session = ? ORDER BY number DESC LIMIT -1 OFFSET ?)";
                transaction.execute(prune, params![session.0, REMEMBERED_MESSAGE_KEYS])?;
            }
            transaction.commit()
        })
    }

    pub fn save_letter(&self, session: &SessionId, letter: &Letter) -> Result<()> {
        self.write(|connection| put_letter(connection, session, letter))
    }

    /// Saves a letter that the agent has taken, and notes under the key that it had that it was delivered.
    pub fn lodge_letter(&self, session: &SessionId, letter: &Letter, key: Option<&str>) -> Result<()> {
        self.write(|connection| {
            let transaction = connection.transaction()?;
            put_letter(&transaction, session, letter)?;
            transaction.execute(KEY_IS_DONE, params![session.0, key])?;
            transaction.commit()
        })
    }

    pub fn remove_letter(&self, session: &SessionId, letter: &Letter, fate: KeyFate) -> Result<()> {
        self.write(|connection| {
            let transaction = connection.transaction()?;
            transaction.execute("DELETE FROM mail WHERE session = ? AND id = ?", params![session.0, letter.id])?;
            let change = match fate {
                KeyFate::Done => KEY_IS_DONE,
                KeyFate::InDoubt => "UPDATE message_keys SET is_done = 0 WHERE session = ? AND key = ?",
                KeyFate::Freed => "DELETE FROM message_keys WHERE session = ? AND key = ?",
            };
            transaction.execute(change, params![session.0, letter.key])?;
            transaction.commit()
        })
    }

    pub fn key_use(&self, session: &SessionId, key: &str) -> Result<Option<KeyUse>> {
        let sql = "SELECT digest, is_done FROM message_keys WHERE session = ? AND key = ?";
        let read = |row: &rusqlite::Row| Ok(KeyUse { digest: row.get(0)?, is_done: row.get(1)? });
        Ok(self.rows(sql, params![session.0, key], read)?.pop())
    }
}

/// Writes a letter. One that is stored already keeps its place in line.
pub(super) fn put_letter(connection: &Connection, session: &SessionId, letter: &Letter) -> rusqlite::Result<()> {
    let note = serde_json::to_string(letter).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    let sql = "INSERT INTO mail (session, id, body, note) VALUES (?1, ?2, ?3, ?4) \
               ON CONFLICT (session, id) DO UPDATE SET body = ?3, note = ?4";
    connection.prepare_cached(sql)?.execute(params![session.0, letter.id, letter.text, note]).map(drop)
}

#[test]
fn mail_of_format_1_waits_in_order_for_an_idle_moment() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sayso.db");
    let rows = "PRAGMA user_version = 1; INSERT INTO sessions (id, body) VALUES ('s', '{}'); \
                INSERT INTO mail (session, body) VALUES ('s', 'CI is red'), ('s', 'CI is green');";
    Connection::open(&path).unwrap().execute_batch(&[include_str!("1.sql"), rows].concat()).unwrap();
    let letters = Store::open(&path).unwrap().letters().unwrap();
    let read: Vec<_> = letters.iter().map(|(_, it)| (it.text.as_str(), it.kind, &it.stage)).collect();
    assert_eq!(read, ["CI is red", "CI is green"].map(|text| (text, LetterKind::News, &Stage::Waiting)));
    assert_ne!(letters[0].1.id, letters[1].1.id);
}
