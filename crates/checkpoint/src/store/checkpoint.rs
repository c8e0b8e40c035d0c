//! Beginning and ending a span, each of which takes a look at its root and its targets.

use std::{
    ffi::OsString,
    fs::File,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, params};
use sayso_system::{chaos, clock::unix_ms};

use super::{
    Store,
    content::{self, Hold},
    database::{last_tick, tick},
    roots::{Version, trim_journals},
    rows, salvage, spans,
};
use crate::{
    Limits, Moved, NewSpan, Sight, SpanId, Unsaved,
    attribution::Intent,
    git::Position,
    survey::{Survey, refuse_broad},
    tree::{self, Known, Node},
};

/// A span's tree and targets as they were at one moment.
pub struct Look {
    /// The store's clock just before the look.
    tick: i64,
    at: i64,
    version: Option<Version>,
    /// The root's tree with the targets added.
    tree: Node,
    position: Option<Position>,
    hold: Hold,
}

/// What an open span began with.
struct Start {
    tree: Node,
    position: Option<Position>,
}

/// The nodes that add a span's targets to its root's tree, by path.
pub type TargetEdits = Vec<(OsString, Option<Node>)>;

impl Store {
    /// Takes a first look at a tree, so that its first span begins quickly.
    pub fn prepare(&self, root: &Path, limits: &Limits) -> Result<()> {
        self.check_root(root)?;
        let _lock = self.lock_root(root)?;
        self.roots.repeat_refusal(root, limits)?;
        let hold = Hold::new()?;
        let refreshed = self.refresh(root, &hold, limits);
        self.release(&hold);
        refreshed.map(drop)
    }

    /// Saves the tree and the targets as they are now. The error says, for a user, why that cannot be done.
    pub fn begin(&self, span: &NewSpan, limits: &Limits) -> Result<SpanId> {
        let NewSpan { owner, root, targets, is_exact, .. } = span.clone();
        let mut intent = Intent { owner, root, targets, is_exact, is_certain: false, began: 0 };
        intent.targets.iter().try_for_each(|target| check_plain(&target.path))?;
        intent.root.iter().try_for_each(|root| self.check_root(root))?;
        let _lock = self.lock_for(&intent)?;
        walked_root(&intent).iter().try_for_each(|root| self.roots.repeat_refusal(root, limits))?;
        let look = self.take_look(&intent, None, limits)?;
        intent.began = look.tick;
        let begun = self.database.write(|sql| {
            let id = spans::insert(sql, &intent, &span.label, None, look.at)?;
            write_start(sql, id, &look)?;
            chaos::point("checkpoint-beginning");
            Ok(id)
        });
        begun.inspect(|_| chaos::point("checkpoint-begun")).inspect_err(|_| self.release(&look.hold))
    }

    /// Begins a span that goes on from another, with the same owner, root and targets. With `only_targets` it is exact,
    /// and there is none if it has no targets.
    pub fn follow(&self, span: SpanId, label: &str, only_targets: bool, limits: &Limits) -> Result<Option<SpanId>> {
        let Intent { owner, root, targets, is_exact, .. } = self.database.read(|sql| spans::intent(sql, span))?;
        let next = NewSpan { owner, label: label.into(), root, targets, is_exact: is_exact || only_targets };
        (!only_targets || !next.targets.is_empty()).then(|| self.begin(&next, limits)).transpose()
    }

    /// Looks at an open span's tree and targets again. It gives `None` if nothing has changed since the span began.
    pub fn look(&self, span: SpanId, limits: &Limits) -> Result<Option<Look>> {
        let intent = self.database.read(|sql| spans::intent(sql, span))?;
        let _lock = self.lock_for(&intent)?;
        let start = self.start(span, &intent)?.context(ENDED)?;
        // This look may become the span's start, so it covers what a start does.
        let look = self.take_look(&intent, None, limits)?;
        if start.tree.is_same_as(&look.tree) && moves(&start, &look).is_empty() {
            self.release(&look.hold);
            return Ok(None);
        }
        Ok(Some(look))
    }

    /// Lets an open span begin at a later look, because its owner had changed nothing until then.
    pub fn rebase(&self, span: SpanId, look: Look) -> Result<()> {
        self.database.write(|sql| {
            let update = "UPDATE spans SET began = ?1, began_at = ?2 WHERE id = ?3 AND ended IS NULL AND began <= ?1";
            if rows::execute(sql, update, [look.tick, look.at, span.0])? == 0 {
                look.hold.release(sql)?;
                // A span that already begins at a later look stays as it is.
                ensure!(spans::is_open(sql, span)?, ENDED);
                return Ok(());
            }
            write_start(sql, span, &look)?;
            trim_journals(sql)
        })
    }

    /// Ends a span, and keeps what changed in it. Ending it again does nothing.
    ///
    /// If the tree can no longer be saved, it keeps what has become of the paths that the span began with.
    pub fn end(&self, span: SpanId, sight: Sight, limits: &Limits) -> Result<()> {
        let intent = self.database.read(|sql| spans::intent(sql, span))?;
        let _lock = self.lock_for(&intent)?;
        let Some(start) = self.start(span, &intent)? else { return Ok(()) };
        let (changes, look) = match self.take_look(&intent, Some(&start.tree), limits) {
            Ok(look) => (intent.own(tree::changes(&start.tree, &look.tree), sight), look),
            Err(error) => {
                let look = self.take_lesser_look(&intent, &start.tree, limits).map_err(|_| error)?;
                (salvage::changes(&intent, &start.tree, &look.tree, sight), look)
            }
        };
        let moved = rows::encode(&moves(&start, &look))?;
        let ended = self.database.write(|sql| {
            ensure!(look.hold.release(sql)?, SWEPT);
            if rows::execute(sql, "DELETE FROM starts WHERE span = ?", [span.0])? == 0 {
                return Ok(());
            }
            spans::write_changes(sql, span, &intent, changes)?;
            let update = "UPDATE spans SET ended = ?, ended_at = ?, moved = ? WHERE id = ?";
            rows::execute(sql, update, params![tick(sql)?, unix_ms(), moved, span.0])?;
            chaos::point("checkpoint-ending");
            trim_journals(sql)
        });
        ended.inspect(|()| chaos::point("checkpoint-ended")).inspect_err(|_| self.release(&look.hold))
    }

    /// Gives those of these paths that the start of an open span does not hold.
    ///
    /// A path at which there was nothing counts as held. What is in a folder is not considered.
    pub fn unsaved(&self, span: SpanId, paths: &[PathBuf]) -> Result<Vec<(PathBuf, Unsaved)>> {
        let intent = self.database.read(|sql| spans::intent(sql, span))?;
        let start = self.start(span, &intent)?.context(ENDED)?;
        let why = |path: &Path| match start.tree.at(path) {
            _ if check_plain(path).is_err() => Some(Unsaved::NotCovered),
            Known::Present(node) => node.unsaved(),
            // Nothing is known of where a link on the way leads.
            Known::Absent => {
                let nearest = path.ancestors().find_map(|above| start.tree.at(above).node());
                nearest.filter(|node| node.folder().is_none()).map(|_| Unsaved::NotCovered)
            }
            Known::Unknown(why) => Some(why),
        };
        Ok(paths.iter().filter_map(|path| Some((path.clone(), why(path)?))).collect())
    }

    fn check_root(&self, root: &Path) -> Result<()> {
        refuse_broad(root)?;
        let is_real = root.canonicalize().is_ok_and(|real| real == root) && root.is_dir();
        ensure!(is_real, "{} is not the real path of a folder", root.display());
        ensure!(root.read_dir().is_ok(), "{} cannot be read; check its permissions", root.display());
        ensure!(!self.bounds.exclude(root), "{} is sayso's own folder, which it does not save", root.display());
        Ok(())
    }

    fn lock_for(&self, intent: &Intent) -> Result<Option<File>> {
        walked_root(intent).map(|root| self.lock_root(root)).transpose()
    }

    /// Looks at a span's root and targets. With the tree at its `start`, this is the look that ends it.
    fn take_look(&self, intent: &Intent, start: Option<&Node>, limits: &Limits) -> Result<Look> {
        let (tick, at, hold) = (self.database.read(last_tick)?, unix_ms(), Hold::new()?);
        let root = walked_root(intent);
        let look = || -> Result<_> {
            let version = root.map(|root| self.refresh(root, &hold, limits)).transpose()?;
            let base = version.as_ref().map(|version| version.tree.clone()).unwrap_or_default();
            let mut survey = Survey::new(base, limits, &self.bounds);
            let earlier = root.and_then(|root| self.roots.deep_look(root)).unwrap_or_default();
            match start {
                Some(start) => survey.cover_targets_again(&intent.targets, start)?,
                None => survey.cover_targets(&intent.targets, &earlier)?,
            }
            let is_deep = start.is_none() && survey.unread.len() > intent.targets.len();
            let tree = self.save(survey, &hold, limits)?;
            if let Some(root) = root.filter(|_| is_deep) {
                self.roots.remember_deep_look(root, tree.clone());
            }
            Ok((version, tree))
        };
        let (version, tree) = look().inspect_err(|_| self.release(&hold))?;
        Ok(Look { tick, at, version, tree, position: self.position(intent), hold })
    }

    /// Takes the look that ends a span when the full one has failed.
    fn take_lesser_look(&self, intent: &Intent, start: &Node, limits: &Limits) -> Result<Look> {
        let (tick, at) = (self.database.read(last_tick)?, unix_ms());
        let (tree, hold) = self.salvage(intent, start, limits)?;
        Ok(Look { tick, at, version: None, tree, position: self.position(intent), hold })
    }

    fn position(&self, intent: &Intent) -> Option<Position> {
        Position::read(intent.root.as_deref().filter(|_| !intent.is_exact)?, &self.indexes)
    }

    /// Gives what a span began with, unless it has ended.
    fn start(&self, span: SpanId, intent: &Intent) -> Result<Option<Start>> {
        self.database.read(|sql| {
            rows::one(sql, "SELECT version, position, edits FROM starts WHERE span = ?", [span.0], |row| {
                let version = walked_root(intent).zip(row.get(0)?);
                let tree = version.map(|(root, number)| self.tree_at(sql, root, number)).transpose()?;
                let mut tree = tree.unwrap_or_default();
                for (path, node) in rows::value::<TargetEdits>(row, 2)? {
                    tree.apply(Path::new(&path), node);
                }
                let position = rows::optional_value(row, 1)?.map(|digest| rows::decode(&content::load(sql, digest)?));
                Ok(Start { tree, position: position.transpose()? })
            })
        })
    }

    pub(super) fn release(&self, hold: &Hold) {
        if hold.is_used() {
            // A hold that cannot be released lapses by itself.
            let _ = self.database.write(|sql| hold.release(sql));
        }
    }
}

const ENDED: &str = "that checkpoint has ended already";
const SWEPT: &str = "the saved files were swept before they were used";

/// Gives the root that a look at this span has to walk. One that changes only a few named files needs none.
fn walked_root(intent: &Intent) -> Option<&Path> {
    intent.root.as_deref().filter(|_| !intent.is_exact || intent.targets.iter().any(|target| target.is_deep))
}

fn check_plain(path: &Path) -> Result<()> {
    let is_plain = path.is_absolute() && path.components().all(|part| part != Component::ParentDir);
    ensure!(is_plain, "cannot save {}, which is not a plain absolute path", path.display());
    Ok(())
}

fn moves(start: &Start, look: &Look) -> Vec<Moved> {
    start
        .position
        .as_ref()
        .zip(look.position.as_ref())
        .map(|(before, after)| before.moves_to(after))
        .unwrap_or_default()
}

fn write_start(sql: &Connection, span: SpanId, look: &Look) -> Result<()> {
    ensure!(look.hold.release(sql)?, SWEPT);
    let base = look.version.as_ref().map(|version| version.tree.clone()).unwrap_or_default();
    let edits = base.edits_to(&look.tree);
    let edits: TargetEdits = edits.into_iter().map(|edit| (edit.path.into(), edit.new.cloned())).collect();
    let save = |position| rows::encode(&content::put(sql, &rows::encode(position)?)?);
    let position = look.position.as_ref().map(save).transpose()?;
    let (tree_id, number) = look.version.as_ref().map(|version| (version.tree_id, version.number)).unzip();
    let row = params![span.0, tree_id, number, position, rows::encode(&edits)?];
    rows::execute(sql, "REPLACE INTO starts VALUES (?, ?, ?, ?, ?)", row).map(drop)
}
