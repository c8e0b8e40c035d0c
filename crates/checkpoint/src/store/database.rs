//! The connections to the database, its transactions, and what happens when it is damaged or the disk is full.

use std::{
    fmt,
    fs::{self, DirBuilder, File, Permissions},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Mutex,
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::locked;

const FILE: &str = "store.db";
const DAMAGED_FILE: &str = "damaged.db";
const FORMAT: u32 = 1;
/// How long a write waits for that of another process.
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_IDLE_READERS: usize = 2;
const SETTINGS: &str = "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 8388608";

/// Something in the store is not as it was written.
#[derive(Debug)]
pub struct Damage(pub String);

impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Damage {}

pub struct Database {
    folder: PathBuf,
    writer: Mutex<Option<Link>>,
    readers: Mutex<Vec<Link>>,
}

/// A connection, and the inode of its file, by which it notices that the database has been replaced.
struct Link {
    connection: Connection,
    inode: u64,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        let database = Self { folder: folder.into(), writer: Mutex::default(), readers: Mutex::default() };
        *locked(&database.writer) = Some(database.current(None)?);
        Ok(database)
    }

    /// Runs queries on one consistent view. It waits for no writer.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = locked(&self.readers).pop();
        let mut link = self.current(idle)?;
        let result = self.transact(&mut link, TransactionBehavior::Deferred, work);
        let mut readers = locked(&self.readers);
        if readers.len() < MAX_IDLE_READERS {
            readers.push(link);
        }
        result
    }

    /// Makes all of some changes, or none.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut writer = locked(&self.writer);
        let link = self.current(writer.take())?;
        self.transact(writer.insert(link), TransactionBehavior::Immediate, work)
    }

    /// Writes so that these changes, and all before them, outlast a power cut.
    pub fn write_durably<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut link = self.current(None)?;
        link.connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        let _turn = locked(&self.writer);
        self.transact(&mut link, TransactionBehavior::Immediate, work)
    }

    pub fn log_bytes(&self) -> u64 {
        self.folder.join(format!("{FILE}-wal")).metadata().map_or(0, |log| log.len())
    }

    /// Gives the room that deleted rows took back to the disk.
    pub fn shrink(&self) -> Result<()> {
        /// So many pages are moved at a time, which keeps other writers waiting only briefly.
        const PAGES: usize = 2000;
        let step = |sql: &Connection| {
            let mut vacuum = sql.prepare(&format!("PRAGMA incremental_vacuum({PAGES})"))?;
            Ok(vacuum.query_map([], |_| Ok(()))?.collect::<Result<Vec<_>, _>>()?.len())
        };
        while self.write(step)? == PAGES {}
        if let Some(Link { connection, .. }) = &*locked(&self.writer) {
            // If anybody is reading, the log is left for a later sweep.
            connection.busy_timeout(Duration::ZERO)?;
            let emptied = connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            connection.busy_timeout(PATIENCE)?;
            emptied.map_err(|error| self.plainly(error.into()))?;
        }
        Ok(())
    }

    fn transact<T>(
        &self,
        link: &mut Link,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let attempt = || -> Result<T> {
            let transaction = link.connection.transaction_with_behavior(behavior)?;
            let value = work(&transaction)?;
            transaction.commit()?;
            Ok(value)
        };
        attempt().or_else(|error| {
            if !is_damage(&error) {
                return Err(self.plainly(error));
            }
            let _opening = lock_file(&self.folder.join("open.lock"))?;
            if self.inode() == Some(link.inode) {
                self.set_aside()?;
            }
            Err(anyhow!("the checkpoints were damaged ({error}), so they have been set aside and begin afresh"))
        })
    }

    /// Gives this link if it is still to the file that has the database's name, and otherwise a new one.
    fn current(&self, link: Option<Link>) -> Result<Link> {
        if let Some(link) = link.filter(|link| self.inode() == Some(link.inode)) {
            return Ok(link);
        }
        make_private_folder(&self.folder)?;
        let _opening = lock_file(&self.folder.join("open.lock"))?;
        let link = match self.connect() {
            Err(error) if is_damage(&error) => self.set_aside().and_then(|()| self.connect()),
            link => link,
        };
        link.map_err(|error| self.plainly(error))
    }

    fn connect(&self) -> Result<Link> {
        let path = self.folder.join(FILE);
        if self.inode().is_none() {
            // A log that outlived its database must not be applied to a new one.
            for ending in ["-wal", "-shm"] {
                let _ = fs::remove_file(self.folder.join(format!("{FILE}{ending}")));
            }
            // SQLite gives its other files the mode of this one.
            File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        }
        let connection = Connection::open(&path)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(SETTINGS)?;
        let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(format <= FORMAT, "a newer sayso wrote the checkpoints; upgrade sayso");
        if format == 0 {
            // The clock starts from the time, so that no id of a store that was set aside is used again.
            let (schema, tick) = (include_str!("schema.sql"), sayso_system::clock::unix_ms() * 1000);
            connection.execute_batch(&format!(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                 BEGIN; {schema} INSERT INTO clock VALUES ({tick}); PRAGMA user_version = {FORMAT}; COMMIT"
            ))?;
        }
        Ok(Link { connection, inode: path.metadata()?.ino() })
    }

    fn inode(&self) -> Option<u64> {
        Some(self.folder.join(FILE).metadata().ok()?.ino())
    }

    fn set_aside(&self) -> Result<()> {
        Ok(fs::rename(self.folder.join(FILE), self.folder.join(DAMAGED_FILE))?)
    }

    fn plainly(&self, error: anyhow::Error) -> anyhow::Error {
        let folder = self.folder.display();
        match code(&error) {
            Some(ErrorCode::DiskFull) => anyhow!("the disk that holds {folder} is full; free some room on it"),
            Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
                anyhow!("cannot use {folder} ({error}); check that its disk has room and can be written to")
            }
            Some(ErrorCode::DatabaseBusy) => anyhow!("another process keeps the checkpoints in {folder} locked"),
            _ => error,
        }
    }
}

fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

fn is_damage(error: &anyhow::Error) -> bool {
    error.is::<Damage>() || matches!(code(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

pub fn make_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if folder.metadata()?.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Waits for a lock that all processes respect. It is given up when the file is dropped or its process dies.
pub fn lock_file(path: &Path) -> Result<File> {
    loop {
        let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
        file.lock()?;
        // Whoever held the lock may have deleted its file.
        if file.metadata()?.nlink() > 0 {
            return Ok(file);
        }
    }
}

/// Moves the clock on, and gives a number that has never been given before.
pub fn tick(sql: &Connection) -> Result<i64> {
    Ok(sql.prepare_cached("UPDATE clock SET tick = tick + 1 RETURNING tick")?.query_row([], |row| row.get(0))?)
}

pub fn last_tick(sql: &Connection) -> Result<i64> {
    Ok(sql.prepare_cached("SELECT tick FROM clock")?.query_row([], |row| row.get(0))?)
}
