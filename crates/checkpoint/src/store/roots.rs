//! The stored tree of each root, its journal, and the copy of it that this process keeps in memory.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rusqlite::{Connection, params};
use sayso_system::chaos;

use super::{
    Store,
    content::Hold,
    database::{lock_file, make_private_folder, tick},
    locked, rows,
};
use crate::{
    Limits,
    limits::PastLimit,
    survey::Survey,
    tree::{Edit, Node, fingerprint},
};

/// For so long a tree that is past a limit is refused without another walk.
const REFUSAL_TIME: Duration = Duration::from_secs(60);
const BATCH_NODES: usize = 5000;

/// One version of a root's tree.
#[derive(Clone)]
pub struct Version {
    pub tree_id: i64,
    pub number: i64,
    pub tree: Node,
}

#[derive(Default)]
pub struct Roots(Mutex<HashMap<PathBuf, Remembered>>);

#[derive(Default)]
struct Remembered {
    latest: Option<Version>,
    /// The last look that went into a deep target, whose stats spare reading that target again.
    deep_look: Option<Node>,
    refusal: Option<(Instant, Limits, PastLimit)>,
}

impl Roots {
    fn with<T>(&self, root: &Path, work: impl FnOnce(&mut Remembered) -> T) -> T {
        work(locked(&self.0).entry(root.into()).or_default())
    }

    pub fn deep_look(&self, root: &Path) -> Option<Node> {
        self.with(root, |remembered| remembered.deep_look.clone())
    }

    pub fn remember_deep_look(&self, root: &Path, tree: Node) {
        self.with(root, |remembered| remembered.deep_look.replace(tree));
    }

    pub fn repeat_refusal(&self, root: &Path, limits: &Limits) -> Result<(), PastLimit> {
        match self.with(root, |remembered| remembered.refusal.clone()) {
            Some((at, past, refusal)) if at.elapsed() < REFUSAL_TIME && past == *limits => Err(refusal),
            _ => Ok(()),
        }
    }

    pub fn forget_refusal(&self, root: &Path) {
        self.with(root, |remembered| remembered.refusal = None);
    }

    /// Frees the memory of all but the latest trees of these roots.
    pub fn keep_only(&self, roots: &[PathBuf]) {
        locked(&self.0).retain(|root, remembered| {
            remembered.deep_look = None;
            roots.contains(root)
        });
    }
}

impl Store {
    /// Waits until nobody else, in any process, is looking at a root.
    pub(super) fn lock_root(&self, root: &Path) -> Result<File> {
        make_private_folder(&self.folder.join("locks"))?;
        lock_file(&self.lock_path(root))
    }

    pub(super) fn lock_path(&self, root: &Path) -> PathBuf {
        self.folder.join(format!("locks/{:016x}", fingerprint(&[rows::bytes(root)])))
    }

    /// Brings the stored tree of a root up to date. The caller holds the root's lock.
    pub(super) fn refresh(&self, root: &Path, hold: &Hold, limits: &Limits) -> Result<Version> {
        let earlier = self.database.read(|sql| self.latest(sql, root))?;
        let look = || {
            let mut survey = Survey::new(Node::default(), limits, &self.bounds);
            let nothing = Node::default();
            survey.cover_root(root, earlier.as_ref().map_or(&nothing, |earlier| &earlier.tree), &self.indexes)?;
            self.save(survey, hold, limits)
        };
        let tree = look().inspect_err(|error| {
            let refusal = error.downcast_ref::<PastLimit>().map(|past| (Instant::now(), limits.clone(), past.clone()));
            self.roots.with(root, |remembered| remembered.refusal = refusal);
        })?;
        let version = match earlier {
            Some(earlier) => self.advance(&earlier, tree)?,
            None => self.plant(root, tree)?,
        };
        chaos::point("checkpoint-tree-saved");
        self.roots.with(root, |remembered| (remembered.latest, remembered.refusal) = (Some(version.clone()), None));
        Ok(version)
    }

    /// Gives the stored tree of a root, from memory unless another process has changed it.
    fn latest(&self, sql: &Connection, root: &Path) -> Result<Option<Version>> {
        let query = "SELECT id, version FROM trees WHERE root = ? AND version IS NOT NULL";
        let stored = rows::one(sql, query, [rows::bytes(root)], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let Some((tree_id, number)) = stored else { return Ok(None) };
        let remembered = self.roots.with(root, |remembered| remembered.latest.clone());
        if let Some(version) = remembered.filter(|version| version.number == number) {
            return Ok(Some(version));
        }
        let mut tree = Node::default();
        rows::each(sql, "SELECT path, node FROM nodes WHERE tree = ? ORDER BY path", [tree_id], |row| {
            tree.put(rows::path(row, 0)?, Some(rows::value(row, 1)?));
            Ok(())
        })?;
        let version = Version { tree_id, number, tree };
        self.roots.with(root, |remembered| remembered.latest = Some(version.clone()));
        Ok(Some(version))
    }

    /// Gives a root's tree as it was at the version at which some open span began.
    pub(super) fn tree_at(&self, sql: &Connection, root: &Path, number: i64) -> Result<Node> {
        let Some(Version { tree_id, mut tree, .. }) = self.latest(sql, root)? else { return Ok(Node::default()) };
        let mut oldest = BTreeMap::new();
        let query = "SELECT path, node FROM journal WHERE tree = ? AND version > ? ORDER BY version DESC";
        rows::each(sql, query, [tree_id, number], |row| {
            oldest.insert(rows::path(row, 0)?.as_os_str().to_owned(), rows::optional_value(row, 1)?);
            Ok(())
        })?;
        for (path, node) in oldest {
            tree.apply(Path::new(&path), node);
        }
        Ok(tree)
    }

    /// Stores the first tree of a root.
    fn plant(&self, root: &Path, tree: Node) -> Result<Version> {
        let tree_id = self.database.write(|sql| {
            rows::execute(sql, "DELETE FROM trees WHERE root = ?", [rows::bytes(root)])?;
            let id = tick(sql)?;
            rows::execute(sql, "INSERT INTO trees (id, root) VALUES (?, ?)", params![id, rows::bytes(root)])?;
            Ok(id)
        })?;
        for batch in Node::default().edits_to(&tree).chunks(BATCH_NODES) {
            self.database.write(|sql| batch.iter().try_for_each(|edit| write_node(sql, tree_id, edit)))?;
            chaos::point("checkpoint-tree-half-saved");
        }
        let number = self.database.write(|sql| next_version(sql, tree_id, None))?;
        Ok(Version { tree_id, number, tree })
    }

    /// Stores how a tree has changed, and journals what it was if an open span needs that.
    fn advance(&self, earlier: &Version, tree: Node) -> Result<Version> {
        let (tree_id, edits) = (earlier.tree_id, earlier.tree.edits_to(&tree));
        let store = |sql: &Connection| {
            let number = next_version(sql, tree_id, Some(earlier.number))?;
            let is_needed = sql.prepare_cached("SELECT 1 FROM starts WHERE tree = ?")?.exists([tree_id])?;
            for edit in &edits {
                write_node(sql, tree_id, edit)?;
                if is_needed {
                    let (path, old) = (rows::bytes(&edit.path), edit.old.map(rows::encode).transpose()?);
                    rows::execute(sql, "INSERT INTO journal VALUES (?, ?, ?, ?)", params![tree_id, number, path, old])?;
                }
            }
            Ok(number)
        };
        let number = if edits.is_empty() { earlier.number } else { self.database.write(store)? };
        Ok(Version { tree_id, number, tree })
    }
}

fn next_version(sql: &Connection, tree_id: i64, earlier: Option<i64>) -> Result<i64> {
    let number = tick(sql)?;
    let update = "UPDATE trees SET version = ? WHERE id = ? AND version IS ?";
    ensure!(rows::execute(sql, update, params![number, tree_id, earlier])? == 1, "the checkpoints have been replaced");
    Ok(number)
}

fn write_node(sql: &Connection, tree_id: i64, edit: &Edit) -> Result<()> {
    let path = rows::bytes(&edit.path);
    match edit.new {
        Some(node) => {
            rows::execute(sql, "REPLACE INTO nodes VALUES (?, ?, ?)", params![tree_id, path, rows::encode(node)?])
        }
        None => rows::execute(sql, "DELETE FROM nodes WHERE tree = ? AND path = ?", params![tree_id, path]),
    }
    .map(drop)
}

/// Deletes what no open span needs of the journals.
pub fn trim_journals(sql: &Connection) -> Result<()> {
    let query = "SELECT id, coalesce((SELECT min(version) FROM starts WHERE tree = id), version) FROM trees
        WHERE version IS NOT NULL";
    for needed in rows::all(sql, query, [], |row| Ok([row.get::<_, i64>(0)?, row.get(1)?]))? {
        rows::execute(sql, "DELETE FROM journal WHERE tree = ? AND version <= ?", needed)?;
    }
    Ok(())
}
