//! Ending a span whose tree can no longer be saved, because it has grown past a limit or the disk is full.

use anyhow::Result;

use super::{Store, content::Hold};
use crate::{
    Change, Entry, Limits, Sight, Unsaved,
    attribution::Intent,
    survey::Survey,
    tree::{self, Node},
};

impl Store {
    /// Gives what has become of the start's paths and of the targets. New content is saved only if there is room.
    pub(super) fn salvage(&self, intent: &Intent, start: &Node, limits: &Limits) -> Result<(Node, Hold)> {
        let mut survey = Survey::new(Node::default(), limits, &self.bounds);
        survey.retrace(start)?;
        survey.cover_targets_again(&intent.targets, start)?;
        let (unread, hold) = (survey.tree.clone(), Hold::new()?);
        match self.save(survey, &hold, limits) {
            Ok(tree) => Ok((tree, hold)),
            Err(_) => {
                self.release(&hold);
                Ok((unread, Hold::new()?))
            }
        }
    }
}

/// Gives the changes up to a salvaged tree. One unsaved change at the root stands for all that was added unseen.
pub fn changes(intent: &Intent, start: &Node, end: &Node, sight: Sight) -> Vec<Change> {
    let mut changes = intent.own(tree::changes(start, end), sight);
    changes.retain(|Change { path, before, after, .. }| {
        let is_folder_still = matches!(before, Some(Entry::Folder { .. })) && end.at(path).folder().is_some();
        !(is_folder_still && matches!(after, Some(Entry::Unsaved { why: Unsaved::TooMany, .. })))
    });
    if let Some(root) = intent.root.as_ref().filter(|_| !intent.is_exact)
        && changes.iter().all(|change| change.path != *root)
    {
        let unseen = |stamp| Some(Entry::Unsaved { why: Unsaved::TooMany, bytes: 0, stamp });
        changes.push(Change { path: root.clone(), before: unseen(0), after: unseen(1), is_contested: false });
    }
    changes
}
