//! SQLite. Sessions and asks are stored as the JSON that the API gives, beside the columns that find them.

mod answered;
mod asks;
mod calls;
mod credentials;
mod devices;
mod feed;
mod flusher;
mod hosts;
mod mail;
mod notices;
mod promised_rules;
mod trouble;
mod turns;
mod usage;
mod watches;

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
pub use asks::{Claim, OpenAsk};
pub use calls::CallAsk;
pub use devices::DEVICE_LIFE;
use flusher::Flusher;
pub use mail::{KeyFate, Letter, LetterKind, Stage};
use rusqlite::{Connection, OpenFlags, Params, Row, params};
use rusqlite_migration::{M, Migrations};
use sayso_protocol::{Session, SessionId};
use serde::de::DeserializeOwned;
pub use trouble::{Damage, damage_note};
pub use turns::{TurnMark, Visit};

use crate::lock;

const MIGRATIONS: &[M] = &[M::up(include_str!("1.sql")), M::up(include_str!("2.sql"))];

/// Each part of the daemon keeps a copy of this handle to itself. They share one connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    flusher: Option<Arc<Flusher>>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            let mut connection = Connection::open(path)?;
            let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            anyhow::ensure!(version as usize <= MIGRATIONS.len(), "a newer sayso wrote it; upgrade sayso");
            // A commit survives the daemon's death at once. Only a power cut, which ends the agents too, can lose it.
            connection
                .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
            Migrations::from_slice(MIGRATIONS).to_latest(&mut connection)?;
            let flusher = Some(Flusher::new(&connection, path)?);
            Ok(Self { connection: Arc::new(connection.into()), flusher })
        };
        open()
            .map_err(|error| trouble::plainly(error, path))
            .with_context(|| format!("cannot open the database {}", path.display()))
    }

    pub fn open_to_read(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Self { connection: Arc::new(connection.into()), flusher: None })
    }

    pub fn sessions(&self) -> Result<Vec<Session>> {
        self.bodies("SELECT body FROM sessions ORDER BY rowid", [])
    }

    pub fn save_session(&self, session: &Session) -> Result<()> {
        let sql = "INSERT INTO sessions (id, body) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET body = ?2";
        self.execute(sql, params![session.id.0, serde_json::to_string(session)?]).map(drop)
    }

    pub fn remove_session(&self, id: &SessionId) -> Result<()> {
        self.execute("DELETE FROM sessions WHERE id = ?", [&id.0]).map(drop)
    }

    /// Reads every page, so it takes seconds when there are a million asks.
    pub fn check(&self) -> Result<()> {
        match self.rows("PRAGMA quick_check(1)", [], |row| Ok(row.get::<_, String>(0)?))?.pop() {
            Some(found) if found != "ok" => Err(self.explain(Damage("its pages do not fit together".into()).into())),
            _ => Ok(()),
        }
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.write(|connection| connection.prepare_cached(sql)?.execute(params))
    }

    /// Lets nothing else use the connection meanwhile.
    fn write<T>(&self, write: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let written = write(&mut lock(&self.connection));
        self.flusher.iter().for_each(Flusher::note_write);
        written.map_err(|error| self.explain(error.into())).context("nothing was stored")
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        let rows = || lock(&self.connection).prepare_cached(sql)?.query_and_then(params, read)?.collect::<Result<_>>();
        rows().map_err(|error| self.explain(error))
    }

    fn bodies<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))
    }

    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        trouble::in_use(error, Path::new(lock(&self.connection).path().unwrap_or_default()))
    }
}
