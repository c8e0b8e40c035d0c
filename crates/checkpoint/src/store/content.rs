//! Saved bytes, and the holds that keep a sweep from taking them before anything refers to them.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, params};
use sayso_system::clock::unix_ms;

use super::{Store, rows};
use crate::{Digest, limits::MIB, tree::fingerprint};

const HOLD_TIME: Duration = Duration::from_secs(3600);
const COMPRESSION_LEVEL: i32 = 1;
/// The store leaves this much of the disk free, or a twentieth of a small disk.
const SPARE_DISK_BYTES: u64 = 512 * MIB;

impl Store {
    /// Gives saved bytes, once they are checked against their digest.
    pub fn content(&self, digest: Digest) -> Result<Vec<u8>> {
        self.database.read(|sql| load(sql, digest))
    }

    /// Saves bytes. No sweep takes them for the next hour.
    pub fn keep(&self, bytes: &[u8]) -> Result<Digest> {
        let (digest, data) = (Digest::of(bytes), compress(bytes)?);
        self.database.write(|sql| {
            insert(sql, digest, &data)?;
            add_hold(sql, 0, &[digest])
        })?;
        Ok(digest)
    }

    /// Fails unless the disk has room for so many more bytes.
    pub(super) fn check_disk(&self, bytes: u64) -> Result<()> {
        // They go to the log first. If the log could not then be copied to the database, not even a sweep would work.
        let needed = 2 * bytes + self.database.log_bytes();
        let disk = rustix::fs::statvfs(&self.folder)?;
        let spare = SPARE_DISK_BYTES.min(disk.f_blocks.saturating_mul(disk.f_frsize) / 20);
        let has_room = disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= needed + spare;
        ensure!(has_room, "the disk that holds {} is nearly full; free some room on it", self.folder.display());
        Ok(())
    }
}

/// Keeps content from being swept while a look is under way. If its process dies, it lapses after an hour.
pub struct Hold {
    id: i64,
    rows: AtomicUsize,
}

impl Hold {
    pub fn new() -> Result<Self> {
        let id = fingerprint(&[sayso_system::random_hex(8)?.as_bytes()]) as i64;
        Ok(Self { id, rows: AtomicUsize::new(0) })
    }

    pub fn add(&self, sql: &Connection, digests: &[Digest]) -> Result<()> {
        self.rows.fetch_add(1, Relaxed);
        add_hold(sql, self.id, digests)
    }

    pub fn is_used(&self) -> bool {
        self.rows.load(Relaxed) > 0
    }

    /// Ends the hold, and says whether all of it had lasted until now.
    pub fn release(&self, sql: &Connection) -> Result<bool> {
        Ok(!self.is_used()
            || rows::execute(sql, "DELETE FROM holds WHERE holder = ?", [self.id])? == self.rows.load(Relaxed))
    }
}

fn add_hold(sql: &Connection, holder: i64, digests: &[Digest]) -> Result<()> {
    let until = unix_ms() + HOLD_TIME.as_millis() as i64;
    rows::execute(sql, "INSERT INTO holds VALUES (?, ?, ?)", params![holder, until, rows::encode(&digests)?]).map(drop)
}

pub fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(compressor()?.compress(bytes)?)
}

pub fn compressor() -> Result<zstd::bulk::Compressor<'static>> {
    Ok(zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?)
}

pub fn has(sql: &Connection, digest: Digest) -> Result<bool> {
    Ok(sql.prepare_cached("SELECT 1 FROM blobs WHERE digest = ?")?.exists([digest.0])?)
}

pub fn insert(sql: &Connection, digest: Digest, compressed: &[u8]) -> Result<()> {
    rows::execute(sql, "INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![digest.0, compressed]).map(drop)
}

/// Saves bytes to which the same transaction will refer.
pub fn put(sql: &Connection, bytes: &[u8]) -> Result<Digest> {
    let digest = Digest::of(bytes);
    if !has(sql, digest)? {
        insert(sql, digest, &compress(bytes)?)?;
    }
    Ok(digest)
}

pub fn load(sql: &Connection, digest: Digest) -> Result<Vec<u8>> {
    let unpack = |row: &rusqlite::Row| Ok(zstd::decode_all(row.get_ref(0)?.as_blob()?).ok());
    let found = rows::one(sql, "SELECT data FROM blobs WHERE digest = ?", [digest.0], unpack)?;
    let bytes = found.context("the saved copy of a file has expired")?;
    bytes.filter(|bytes| Digest::of(bytes) == digest).context("the saved copy of a file is damaged")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_needs_room_for_both_the_log_and_the_database() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let disk = rustix::fs::statvfs(folder.path()).unwrap();
        let refusal = store.check_disk(disk.f_bavail * disk.f_frsize / 5 * 3).unwrap_err();
        assert!(refusal.to_string().contains("nearly full"));
        store.check_disk(1).unwrap();
    }
}
