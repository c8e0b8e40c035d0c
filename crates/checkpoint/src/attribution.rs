//! Whose change is it? A span sees all that changed while it was open, whoever changed it.
//!
//! Two spans that overlap in time are settled against each other when the second of them ends. Nothing here does I/O.

use std::path::{Path, PathBuf};

use crate::{Change, Entry, Sight, Target};

/// What a span said that it would change.
pub struct Intent {
    pub owner: String,
    pub root: Option<PathBuf>,
    pub targets: Vec<Target>,
    pub is_exact: bool,
    /// It is a restore, which is known to have made each of its changes.
    pub is_certain: bool,
    /// A number that is greater for a span that began later.
    pub began: i64,
}

/// How closely a span names a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    None,
    /// It names the whole of its root, which says no more than naming nothing.
    Root,
    Folder,
    Path,
    Certain,
}

impl Intent {
    fn claim(&self, change: &Change) -> Claim {
        let is_folder_or_nothing = |entry: &Option<Entry>| matches!(entry, None | Some(Entry::Folder { .. }));
        let is_way = change.before.is_none() && is_folder_or_nothing(&change.after);
        let holds_root = |path: &Path| self.root.as_ref().is_some_and(|root| root.starts_with(path));
        let claims =
            self.targets.iter().map(|target| match target {
                Target { path, .. } if *path == change.path => Claim::Path,
                // A folder that was made on the way to a target belongs with it.
                Target { path, .. } if is_way && path.starts_with(&change.path) => Claim::Folder,
                Target { path, is_deep: true } if change.path.starts_with(path) => {
                    if holds_root(path) && !self.is_exact { Claim::Root } else { Claim::Folder }
                }
                _ => Claim::None,
            });
        if self.is_certain { Claim::Certain } else { claims.max().unwrap_or(Claim::None) }
    }

    /// Keeps those of the changes that a span saw which it may have made.
    pub fn own(&self, mut changes: Vec<Change>, sight: Sight) -> Vec<Change> {
        changes.retain_mut(|change| {
            let claim = self.claim(change);
            change.is_contested = match sight {
                Sight::Seen | Sight::TargetsOnly => false,
                Sight::Missed => claim <= Claim::Root,
                Sight::Doubtful => change.after.is_some(),
            };
            // The folders above a root or a target are looked at only in order to get there.
            claim > Claim::None || (!self.is_exact && sight != Sight::TargetsOnly && self.may_reach(change))
        });
        changes
    }

    fn may_reach(&self, change: &Change) -> bool {
        let is_above = |path: &Path| path.starts_with(&change.path) && path != change.path;
        let is_inside = self.root.as_ref().is_some_and(|root| change.path.starts_with(root));
        let is_way = self.root.iter().chain(self.targets.iter().map(|target| &target.path)).any(|path| is_above(path));
        is_inside || !is_way || change.before.is_none() || change.after.is_none()
    }
}

/// One span's account of a path. Settling may mend it, or take it away.
pub struct Account<'a> {
    pub intent: &'a Intent,
    pub change: Option<Change>,
}

/// Settles a path that two overlapping spans both saw change. `first` ended before `second`.
pub fn settle(first: &mut Account, second: &mut Account) {
    let (Some(one), Some(other)) = (&mut first.change, &mut second.change) else { return };
    // The second span began only after the first one's change.
    if one.after == other.before {
        return;
    }
    let is_same_owner = first.intent.owner == second.intent.owner;
    let rank = |claim| if claim == Claim::Root { Claim::None } else { claim };
    let (first_claim, second_claim) = (rank(first.intent.claim(one)), rank(second.intent.claim(other)));
    let begin_alike = one.before == other.before;
    // Whether the span's change takes in all that the other saw up to that point.
    let first_covers = begin_alike || first.intent.began < second.intent.began;
    let second_covers = begin_alike || second.intent.began < first.intent.began;
    let end_alike = one.after == other.after;
    let is_tie = first_claim == second_claim;

    if is_tie && !is_same_owner {
        (one.is_contested, other.is_contested) = (true, true);
    } else if second_claim > first_claim {
        if second_covers && (end_alike || is_same_owner) {
            first.change = None;
        } else if end_alike || is_same_owner {
            // The first span keeps only what happened before the second one began.
            one.after = other.before.clone();
        } else {
            (one.is_contested, other.is_contested) = (true, true);
        }
    } else if is_tie && second_covers && (!first_covers || (end_alike && one.is_contested)) {
        first.change = None;
    } else if first_covers {
        // The second span keeps only what happened after the first one ended.
        other.before = one.after.clone();
        other.is_contested |= !is_same_owner;
        if end_alike {
            second.change = None;
        }
    } else {
        other.is_contested = true;
    }
}
