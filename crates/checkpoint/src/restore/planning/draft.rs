//! A copy of the present in memory, in which changes are taken back before any file is touched.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    Present, Texts,
    rewind::{Rewound, rewind},
};
use crate::{Change, Conflict, Entry, Plan, Step, Unsaved};

pub struct Draft<'a> {
    pub present: &'a mut dyn Present,
    /// Every folder on the way to a node has a node too.
    pub nodes: BTreeMap<PathBuf, Node>,
    pub unsaved: BTreeMap<PathBuf, Unsaved>,
}

/// One path of the draft.
#[derive(Default)]
pub struct Node {
    pub now: Option<Entry>,
    pub wanted: Option<Entry>,
    /// The unsaved thing that was here at the time that the draft has reached. `wanted` is the nearest saved state.
    pub lost: Option<Entry>,
    /// Why the newest change left this unsaved, if it did.
    pub left_unsaved: Option<Unsaved>,
    /// The mode that this last had as a folder.
    pub folder_mode: Option<u32>,
    /// Nothing has this very name, but this other spelling of it is in its way.
    pub rival: Option<PathBuf>,
    pub is_merged: bool,
    pub conflict: Option<Conflict>,
    /// The conflict is with an edit that a later span destroyed, so it stands even if the path is not to change.
    pub is_conflict_past: bool,
}

impl Node {
    pub fn take_back(&mut self, change: &Change, texts: &dyn Texts) -> Result<()> {
        if let Some(Entry::Folder { mode }) = change.before.as_ref().or(change.after.as_ref()) {
            self.folder_mode = Some(*mode);
        }
        if matches!(change.before, Some(Entry::Unsaved { .. })) {
            self.lost = change.before.clone();
            return Ok(());
        }
        if let Some(Entry::Unsaved { why, .. }) = change.after {
            self.left_unsaved.get_or_insert(why);
        }
        let current = self.lost.take().or_else(|| self.wanted.clone());
        // It can be saved now, but it may have been moved here from an unsaved place, and be the only copy.
        if change.before.is_none()
            && matches!(change.after, Some(Entry::Unsaved { .. }))
            && matches!(current, Some(Entry::File { .. } | Entry::Link(_)))
        {
            self.lost = change.after.clone();
            return Ok(());
        }
        self.wanted = match rewind(&current, change, texts)? {
            Rewound::Exactly => {
                self.is_merged = false;
                change.before.clone()
            }
            Rewound::Merged(entry) => {
                self.is_merged = true;
                Some(entry)
            }
            Rewound::Clash => {
                self.is_merged = false;
                self.is_conflict_past |=
                    current != self.now && matches!(current, Some(Entry::File { .. } | Entry::Link(_)));
                self.conflict = Some(Conflict::Changed);
                change.before.clone()
            }
        };
        if change.is_contested && self.wanted != current {
            self.conflict.get_or_insert(Conflict::Contested);
        }
        Ok(())
    }

    /// Leaves the path as it is now.
    pub fn leave(&mut self, conflict: Option<Conflict>) {
        self.wanted = self.now.clone();
        self.is_merged = false;
        self.conflict = conflict;
    }
}

impl<'a> Draft<'a> {
    pub fn new(present: &'a mut dyn Present) -> Self {
        Self { present, nodes: BTreeMap::new(), unsaved: BTreeMap::new() }
    }

    /// Gives a path's node, after a look at the present if it has none yet.
    pub fn node(&mut self, path: &Path) -> Result<&mut Node> {
        if !self.nodes.contains_key(path) {
            let is_reachable = match path.parent() {
                Some(parent) => matches!(self.node(parent)?.now, Some(Entry::Folder { .. } | Entry::Unsaved { .. })),
                None => true,
            };
            let rival = if is_reachable { self.present.other_spelling(path) } else { None };
            let now = if is_reachable && rival.is_none() { self.present.entry(path)? } else { None };
            self.nodes.insert(path.to_owned(), Node { wanted: now.clone(), now, rival, ..Node::default() });
        }
        Ok(self.nodes.entry(path.to_owned()).or_default())
    }

    /// Fills in what a change wrote over a saved file and could not save, if that is untouched and can be saved now.
    pub fn recognize(&mut self, change: &mut Change) -> Result<()> {
        if let (Some(Entry::File { .. }), Some(Entry::Unsaved { why: Unsaved::Unreadable, stamp, .. })) =
            (&change.before, &change.after)
            && self.present.stamp(&change.path) == Some(*stamp)
            && let now @ Some(Entry::File { .. }) = &self.node(&change.path)?.now
        {
            change.after = now.clone();
        }
        Ok(())
    }

    pub fn into_plan(self) -> Plan {
        let is_step = |node: &Node| match node.conflict {
            Some(Conflict::Unsaveable | Conflict::Blocked) => true,
            Some(_) if node.is_conflict_past => true,
            _ => node.now != node.wanted,
        };
        let step =
            |(path, Node { now, wanted, is_merged, conflict, .. })| Step { path, now, wanted, is_merged, conflict };
        Plan {
            steps: self.nodes.into_iter().filter(|(_, node)| is_step(node)).map(step).collect(),
            unsaved: self.unsaved.into_iter().collect(),
        }
    }
}
