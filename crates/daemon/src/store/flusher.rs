//! Moving the write-ahead log into the database on a thread of its own, so that few requests wait for the disk.

use std::{
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
};

use rusqlite::{Connection, Result};

/// The first write after a flush still waits for the disk once, so flushes are rare. An ask takes some twenty writes.
const WRITES_BETWEEN_FLUSHES: u32 = 3000;
/// If writes never pause, the thread cannot catch up. At this length the writer flushes the rest itself.
const MAX_LOG_PAGES: u32 = 16_384;

pub struct Flusher {
    connection: Mutex<Connection>,
    writes: AtomicU32,
}

impl Flusher {
    pub fn new(writer: &Connection, database: &Path) -> Result<Arc<Self>> {
        writer.pragma_update(None, "wal_autocheckpoint", MAX_LOG_PAGES)?;
        let connection = Connection::open(database)?;
        // This also opens the log now, while it is sure to be this database's.
        connection.execute_batch("PRAGMA synchronous = NORMAL; SELECT 1 FROM sqlite_schema WHERE 0")?;
        Ok(Arc::new(Self { connection: connection.into(), writes: 0.into() }))
    }

    pub fn note_write(self: &Arc<Self>) {
        if self.writes.fetch_add(1, Ordering::Relaxed) % WRITES_BETWEEN_FLUSHES == WRITES_BETWEEN_FLUSHES - 1 {
            let flusher = self.clone();
            // If no thread can be made, the writer flushes at its limit.
            let _ = std::thread::Builder::new().spawn(move || flusher.flush());
        }
    }

    /// The second pass takes what was written during the first, so that the log can begin again.
    fn flush(&self) {
        let Ok(connection) = self.connection.try_lock() else { return };
        let pass = |_| connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
        if let Err(error) = (0..2).try_for_each(pass) {
            tracing::info!("the database's log was not flushed: {error}");
        }
    }
}

#[test]
fn the_log_begins_again_without_the_writers_help_and_nothing_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let (path, log) = (folder.path().join("db"), folder.path().join("db-wal"));
    let store = super::Store::open(&path).unwrap();
    let round = || {
        for _ in 0..WRITES_BETWEEN_FLUSHES {
            store.execute("INSERT INTO numbers VALUES (1)", []).unwrap();
        }
        while store.flusher.iter().any(|flusher| Arc::strong_count(flusher) > 1) {
            std::thread::yield_now();
        }
        log.metadata().unwrap().len()
    };
    crate::lock(&store.connection).execute_batch("CREATE TABLE numbers (n)").unwrap();
    assert_eq!(round(), round());
    let stored = super::Store::open_to_read(&path).unwrap().rows("SELECT n FROM numbers", [], |_| Ok(()));
    assert_eq!(stored.unwrap().len(), 2 * WRITES_BETWEEN_FLUSHES as usize);
}
