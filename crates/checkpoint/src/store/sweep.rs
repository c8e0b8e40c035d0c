//! Deleting what nothing needs any more, and checking that all that is needed is there.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, ensure};
use rusqlite::Connection;
use sayso_system::{chaos, clock::unix_ms};

use super::{Store, checkpoint::TargetEdits, content, roots::trim_journals, rows, spans};
use crate::{Digest, Entry, Limits, SpanId, limits::PastLimit, tree::Node};

/// A span that has been open for so long, and for longer than spans are kept, has lost its owner.
const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);
/// Making room frees one part in so many of the store, so that it is not needed again at once.
const SLACK_PARTS: u64 = 10;
/// About what a blob's row and its place in the index take, beyond its data.
const ROW_BYTES: u64 = 90;

impl Store {
    /// Expires spans that are older than `keep`, and then the oldest until the store is within its cap, and deletes
    /// all that nothing holds. It also forgets the trees that are not among `roots` and have no open span.
    pub fn sweep(&self, keep: Duration, roots: &[PathBuf], limits: &Limits) -> Result<()> {
        let ago = |time: Duration| unix_ms().saturating_sub(time.as_millis().try_into().unwrap_or(i64::MAX));
        self.database.write(|sql| {
            rows::execute(sql, "UPDATE spans SET is_expired = 1 WHERE NOT is_expired AND ended_at <= ?", [ago(keep)])?;
            let abandon = "UPDATE spans SET is_expired = 1, ended = began, ended_at = began_at
                WHERE ended IS NULL AND began_at < ?";
            rows::execute(sql, abandon, [ago(keep.max(ABANDONED_AFTER))])?;
            rows::execute(sql, "DELETE FROM starts WHERE (SELECT is_expired FROM spans WHERE id = span)", [])?;
            trim_journals(sql)
        })?;
        chaos::point("checkpoint-sweeping");
        self.forget_trees(roots)?;
        self.database.write(|sql| {
            let is_full = used_bytes(sql)? > limits.store_bytes;
            collect(sql, None)?;
            if is_full && used_bytes(sql)? > limits.store_bytes {
                collect(sql, Some(with_slack(limits)))?;
            }
            Ok(())
        })?;
        self.database.shrink()
    }

    /// Checks that the store is sound and has all the content that it refers to.
    pub fn verify(&self) -> Result<()> {
        self.database.read(|sql| {
            let found: String = sql.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
            ensure!(found == "ok", "the checkpoints are damaged: {found}");
            let mut needed = in_use(sql)?;
            for span in unexpired(sql)? {
                needed.extend(content_of(sql, span)?);
            }
            needed.into_iter().try_for_each(|digest| content::load(sql, digest).map(drop))
        })
    }

    fn forget_trees(&self, kept: &[PathBuf]) -> Result<()> {
        self.roots.keep_only(kept);
        self.indexes.clear();
        let stored =
            |sql: &Connection| rows::all(sql, "SELECT root FROM trees", [], |row| Ok(rows::path(row, 0)?.to_owned()));
        for root in self.database.read(stored)?.iter().filter(|root| !kept.contains(root)) {
            // A tree that somebody is looking at is in use.
            let lock = File::open(self.lock_path(root));
            if lock.as_ref().is_ok_and(|lock| lock.try_lock().is_err()) {
                continue;
            }
            let delete = "DELETE FROM trees WHERE root = ? AND NOT EXISTS (SELECT 1 FROM starts WHERE tree = id)";
            if self.database.write(|sql| rows::execute(sql, delete, [rows::bytes(root)]))? > 0 && lock.is_ok() {
                std::fs::remove_file(self.lock_path(root))?;
            }
        }
        Ok(())
    }
}

/// Expires the oldest spans if the store has no room for so many more bytes.
///
/// If even that does not help it fails, and so its transaction expires nothing.
pub fn make_room(sql: &Connection, needed: u64, limits: &Limits) -> Result<()> {
    let fits = || Ok::<_, anyhow::Error>(used_bytes(sql)? + needed <= limits.store_bytes);
    // Room is freed in whole pages, so the estimate may fall short.
    for goal in [with_slack(limits), limits.store_bytes / 2, 0] {
        if fits()? {
            return Ok(());
        }
        collect(sql, Some(goal.saturating_sub(needed)))?;
    }
    if fits()? { Ok(()) } else { Err(PastLimit::store(limits).into()) }
}

fn with_slack(limits: &Limits) -> u64 {
    limits.store_bytes - limits.store_bytes / SLACK_PARTS
}

fn used_bytes(sql: &Connection) -> Result<u64> {
    let count = |name: &str| sql.prepare_cached(name)?.query_row([], |row| row.get::<_, i64>(0));
    Ok(((count("PRAGMA page_count")? - count("PRAGMA freelist_count")?) * count("PRAGMA page_size")?) as u64)
}

/// Deletes the content that nothing needs. With a goal, it keeps only the newest spans that fit in so many bytes.
fn collect(sql: &Connection, goal: Option<u64>) -> Result<()> {
    rows::execute(sql, "DELETE FROM holds WHERE until < ?", [unix_ms()])?;
    let size = |row: &rusqlite::Row| Ok((Digest(row.get(0)?), row.get::<_, i64>(1)? as u64 + ROW_BYTES));
    let mut unneeded: HashMap<_, _> =
        rows::all(sql, "SELECT digest, length(data) FROM blobs", [], size)?.into_iter().collect();
    let held = rows::all(sql, "SELECT digests FROM holds", [], |row| rows::value::<Vec<Digest>>(row, 0))?;
    for digest in in_use(sql)?.iter().chain(held.iter().flatten()) {
        unneeded.remove(digest);
    }
    let mut bytes = used_bytes(sql)?.saturating_sub(unneeded.values().sum());
    for span in unexpired(sql)? {
        let content = content_of(sql, span)?;
        bytes += content.iter().filter_map(|digest| unneeded.get(digest)).sum::<u64>();
        if goal.is_some_and(|goal| bytes > goal) {
            let expire = "UPDATE spans SET is_expired = 1 WHERE ended <= (SELECT ended FROM spans WHERE id = ?)";
            rows::execute(sql, expire, [span.0])?;
            break;
        }
        for digest in &content {
            unneeded.remove(digest);
        }
    }
    unneeded
        .keys()
        .try_for_each(|digest| rows::execute(sql, "DELETE FROM blobs WHERE digest = ?", [digest.0]).map(drop))
}

/// Gives the content of the trees, and of the starts of open spans.
fn in_use(sql: &Connection) -> Result<HashSet<Digest>> {
    let mut digests = HashSet::new();
    rows::each(sql, "SELECT node FROM nodes UNION ALL SELECT node FROM journal", [], |row| {
        digests.extend(rows::optional_value::<Node>(row, 0)?.and_then(|node| node.content()));
        Ok(())
    })?;
    rows::each(sql, "SELECT position, edits FROM starts", [], |row| {
        digests.extend(rows::optional_value::<Digest>(row, 0)?);
        digests.extend(rows::value::<TargetEdits>(row, 1)?.into_iter().filter_map(|(_, node)| node?.content()));
        Ok(())
    })?;
    Ok(digests)
}

/// Gives the spans that can still be taken back, the newest first.
fn unexpired(sql: &Connection) -> Result<Vec<SpanId>> {
    let query = "SELECT id FROM spans WHERE ended IS NOT NULL AND NOT is_expired ORDER BY ended DESC";
    rows::all(sql, query, [], |row| Ok(SpanId(row.get(0)?)))
}

fn content_of(sql: &Connection, span: SpanId) -> Result<HashSet<Digest>> {
    let entries = spans::read_changes(sql, span)?.into_iter().flat_map(|change| [change.before, change.after]);
    let content = |entry| if let Some(Entry::File { content, .. }) = entry { Some(content) } else { None };
    Ok(entries.filter_map(content).collect())
}
