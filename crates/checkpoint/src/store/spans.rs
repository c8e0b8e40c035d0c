//! The record of spans and of what changed in them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rusqlite::{Connection, Params, params};
use sayso_system::clock::unix_ms;

use super::{
    Store,
    database::{last_tick, tick},
    roots::trim_journals,
    rows,
};
use crate::{
    Change, Span, SpanId,
    attribution::{Account, Intent, settle},
};

const GONE: &str = "that checkpoint is no longer in the store";

impl Store {
    /// Forgets a span whose owner did nothing in it, or whose end could not be saved.
    pub fn discard(&self, span: SpanId) -> Result<()> {
        self.database.write(|sql| {
            rows::execute(sql, "DELETE FROM spans WHERE id = ?", [span.0])?;
            trim_journals(sql)
        })
    }

    /// Forgets an owner's spans. The next sweep deletes what only they held.
    pub fn forget(&self, owner: &str) -> Result<()> {
        self.database.write(|sql| {
            rows::execute(sql, "DELETE FROM spans WHERE owner = ?", [owner])?;
            trim_journals(sql)
        })
    }

    pub fn relabel(&self, span: SpanId, label: &str) -> Result<()> {
        let update = "UPDATE spans SET label = ? WHERE id = ?";
        self.database.write(|sql| rows::execute(sql, update, params![label, span.0]).map(drop))
    }

    pub fn span(&self, id: SpanId) -> Result<Span> {
        self.spans_where("id = ?", [id.0])?.pop().context(GONE)
    }

    /// Gives an owner's spans in the order in which their changes were made, and the open ones last.
    pub fn spans(&self, owner: &str) -> Result<Vec<Span>> {
        self.spans_where("owner = ?", [owner])
    }

    pub fn open_spans(&self, owner: &str) -> Result<Vec<Span>> {
        self.spans_where("owner = ? AND ended IS NULL", [owner])
    }

    /// Gives what changed in a span that has ended, by path.
    pub fn changes(&self, span: SpanId) -> Result<Vec<Change>> {
        self.database.read(|sql| if is_open(sql, span)? { Ok(Vec::new()) } else { read_changes(sql, span) })
    }

    /// Stores a span that has ended, with these changes, which its owner is known to have made.
    pub(crate) fn record(
        &self,
        owner: &str,
        label: &str,
        root: Option<&Path>,
        note: &str,
        changes: &[Change],
    ) -> Result<SpanId> {
        // These changes may have brought the tree back within the limits.
        root.into_iter().for_each(|root| self.roots.forget_refusal(root));
        self.database.write_durably(|sql| {
            let (owner, root, began) = (owner.into(), root.map(PathBuf::from), last_tick(sql)?);
            let intent = Intent { owner, root, targets: Vec::new(), is_exact: true, is_certain: true, began };
            let span = insert(sql, &intent, label, Some(note), unix_ms())?;
            changes.iter().try_for_each(|change| write_change(sql, span, change))?;
            rows::execute(sql, "UPDATE spans SET ended = id, ended_at = began_at WHERE id = ?", [span.0])?;
            Ok(span)
        })
    }

    fn spans_where(&self, condition: &str, params: impl Params) -> Result<Vec<Span>> {
        let query = format!(
            "SELECT id, label, root, began_at, ended_at, note, is_expired, moved FROM spans WHERE {condition}
             ORDER BY ended NULLS LAST, id"
        );
        self.database.read(|sql| {
            rows::all(sql, &query, params, |row| {
                Ok(Span {
                    id: SpanId(row.get(0)?),
                    label: row.get(1)?,
                    root: rows::optional_path(row, 2)?,
                    began_at: row.get(3)?,
                    ended_at: row.get(4)?,
                    note: row.get(5)?,
                    is_expired: row.get(6)?,
                    moved: rows::optional_value(row, 7)?.unwrap_or_default(),
                })
            })
        })
    }
}

pub fn insert(sql: &Connection, intent: &Intent, label: &str, note: Option<&str>, at: i64) -> Result<SpanId> {
    let (id, root, targets) = (tick(sql)?, intent.root.as_deref().map(rows::bytes), rows::encode(&intent.targets)?);
    let insert = "INSERT INTO spans (id, owner, label, root, targets, is_exact, note, began, began_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
    rows::execute(
        sql,
        insert,
        params![id, intent.owner, label, root, targets, intent.is_exact, note, intent.began, at],
    )?;
    Ok(SpanId(id))
}

pub fn is_open(sql: &Connection, span: SpanId) -> Result<bool> {
    rows::one(sql, "SELECT ended IS NULL FROM spans WHERE id = ?", [span.0], |row| Ok(row.get(0)?))?.context(GONE)
}

pub fn intent(sql: &Connection, span: SpanId) -> Result<Intent> {
    let query = "SELECT owner, root, targets, is_exact, note IS NOT NULL, began FROM spans WHERE id = ?";
    let found = rows::one(sql, query, [span.0], |row| {
        Ok(Intent {
            owner: row.get(0)?,
            root: rows::optional_path(row, 1)?,
            targets: rows::value(row, 2)?,
            is_exact: row.get(3)?,
            is_certain: row.get(4)?,
            began: row.get(5)?,
        })
    });
    found?.context(GONE)
}

/// Stores what a span saw change, once that is settled with each span that ended while it was open.
pub fn write_changes(sql: &Connection, span: SpanId, own: &Intent, changes: Vec<Change>) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut changes: BTreeMap<_, _> = changes.into_iter().map(|change| (change.path.clone(), change)).collect();
    let query = "SELECT id FROM spans WHERE ended > ? ORDER BY ended";
    for other in rows::all(sql, query, [own.began], |row| Ok(SpanId(row.get(0)?)))? {
        let others = intent(sql, other)?;
        for theirs in read_changes(sql, other)? {
            let Some((path, ours)) = changes.remove_entry(&theirs.path) else { continue };
            let mut first = Account { intent: &others, change: Some(theirs) };
            let mut second = Account { intent: own, change: Some(ours) };
            settle(&mut first, &mut second);
            rows::execute(
                sql,
                "DELETE FROM changes WHERE span = ? AND path = ?",
                params![other.0, rows::bytes(&path)],
            )?;
            first.change.iter().try_for_each(|change| write_change(sql, other, change))?;
            changes.extend(second.change.map(|change| (path, change)));
        }
    }
    changes.values().try_for_each(|change| write_change(sql, span, change))
}

fn write_change(sql: &Connection, span: SpanId, change: &Change) -> Result<()> {
    let entries = rows::encode(&(&change.before, &change.after))?;
    let row = params![span.0, rows::bytes(&change.path), entries, change.is_contested];
    rows::execute(sql, "REPLACE INTO changes VALUES (?, ?, ?, ?)", row).map(drop)
}

pub fn read_changes(sql: &Connection, span: SpanId) -> Result<Vec<Change>> {
    let mut changes =
        rows::all(sql, "SELECT path, entries, is_contested FROM changes WHERE span = ?", [span.0], |row| {
            let (before, after) = rows::value(row, 1)?;
            Ok(Change { path: rows::path(row, 0)?.into(), before, after, is_contested: row.get(2)? })
        })?;
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(changes)
}
