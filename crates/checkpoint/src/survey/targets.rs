//! Looking at what a span names, where the look at its root has left gaps.

use std::{collections::VecDeque, path::Path};

use anyhow::Result;

use super::{
    Survey,
    bounds::{is_broad, is_made_up},
    walk::{Stop, Walk},
};
use crate::{
    Limits, Target, Unsaved,
    limits::MIB,
    tree::{GIT, Kind, Known, Node, lost_from_sight},
};

/// The most files that one look saves for its targets, beyond those that its root covers.
const MAX_TARGET_FILES: u64 = 50_000;
const MAX_TARGET_BYTES: u64 = 512 * MIB;
/// One look's targets may take no more than one part in so many of the store.
const STORE_PARTS: u64 = 4;

/// What the targets of one look may still take.
pub(super) struct Allowance {
    files: u64,
    bytes: u64,
}

impl Allowance {
    pub fn new(limits: &Limits) -> Self {
        Self {
            files: MAX_TARGET_FILES.min(limits.files),
            bytes: MAX_TARGET_BYTES.min(limits.store_bytes / STORE_PARTS),
        }
    }
}

impl Survey<'_> {
    /// Looks at the targets as a span begins. `earlier` spares reading what has not changed since.
    pub fn cover_targets(&mut self, targets: &[Target], earlier: &Node) -> Result<()> {
        self.cover(targets, earlier, |_| true)
    }

    /// Looks at the targets again, and at all else that the span's start has saved.
    pub fn cover_targets_again(&mut self, targets: &[Target], start: &Node) -> Result<()> {
        // A target that was missing is all new, and so is any folder that was made for it.
        let all_new = |target: &Target| {
            let missing = target.path.ancestors().take_while(|path| matches!(start.at(path), Known::Absent));
            missing.last().map(|path| Target { path: path.into(), is_deep: true })
        };
        let targets: Vec<_> =
            targets.iter().flat_map(|target| [all_new(target), Some(target.clone())]).flatten().collect();
        // What had a gap at the start cannot be compared, and no change inside a `.git` is kept.
        let is_comparable =
            |path: &Path| start.at(path).folder().is_none_or(|folder| folder.gap.is_none() && !path.ends_with(GIT));
        self.cover(&targets, start, is_comparable)?;
        self.cover(&lost_from_sight(start, &self.tree), start, is_comparable)
    }

    fn cover(&mut self, targets: &[Target], earlier: &Node, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
        let mut targets: Vec<_> = targets.iter().filter(|target| !self.bounds.exclude_target(&target.path)).collect();
        // The allowance goes to single files first.
        targets.sort_by_key(|target| target.is_deep);
        let mut gaps = VecDeque::new();
        for target in &targets {
            self.reach(&target.path)?;
            if target.is_deep {
                gaps.extend(self.uncovered_in(&target.path));
            } else if is_wanted(&target.path) {
                self.fill(&target.path, false, earlier)?;
            }
        }
        // Then it goes to ordinary folders, and last to each `.git`, which filling another gap may bring to light.
        gaps.make_contiguous().sort_by_key(|path| path.ends_with(GIT));
        while let Some(path) = gaps.pop_front() {
            if is_wanted(&path) && self.fill(&path, true, earlier)? {
                gaps.extend(self.uncovered_in(&path).into_iter().filter(|gap| gap.ends_with(GIT) && *gap != path));
            }
        }
        Ok(())
    }

    fn uncovered_in(&self, path: &Path) -> Vec<std::path::PathBuf> {
        let gaps = self.tree.at(path).node().map(|node| node.gaps(path)).unwrap_or_default();
        gaps.into_iter().filter(|(_, why)| *why == Unsaved::NotCovered).map(|(path, _)| path).collect()
    }

    /// Saves what is at a path if it is not covered yet, wholly or not at all, and says whether it did.
    ///
    /// A folder whose content is not wanted is saved only if it is empty.
    fn fill(&mut self, path: &Path, is_deep: bool, earlier: &Node) -> Result<bool> {
        let Some(node) = self.tree.at(path).node() else { return Ok(false) };
        let is_folder = node.folder().is_some();
        let system = if is_folder { path } else { path.parent().unwrap_or(path) };
        if node.unsaved() != Some(Unsaved::NotCovered) || self.bounds.exclude(path) {
            return Ok(false);
        }
        if (is_folder || node.stat.file_type().is_file()) && is_made_up(system) {
            return Ok(false);
        }
        let most = if is_deep { self.allowance.files } else { 0 };
        let found = if is_folder && is_broad(path) {
            Err(Stop::TooMany)
        } else {
            let earlier = earlier.at(path).node().filter(|node| node.unsaved().is_none());
            Walk::new(self.limits.file_bytes, most, self.bounds, None).run(path, earlier)
        };
        match found {
            Ok((node, unread)) => {
                let bytes = unread.iter().map(|file| file.bytes).sum();
                if let Some(left) = self.allowance.bytes.checked_sub(bytes) {
                    let files = self.allowance.files.saturating_sub(unread.len() as u64);
                    self.allowance = Allowance { files, bytes: left };
                    self.tree.put(path, Some(node));
                    self.unread.extend(unread);
                    return Ok(true);
                }
            }
            Err(Stop::TooMany) => {}
            Err(Stop::Failed(error)) => return Err(error),
        }
        if let Some(node) = self.tree.at_mut(path).filter(|_| is_deep || !is_folder) {
            match node.folder_mut() {
                Some(folder) => folder.gap = Some(Unsaved::TooMany),
                None => node.kind = Kind::Unsaved(Unsaved::TooMany),
            }
        }
        Ok(false)
    }
}
