//! What several spans changed together.

use std::collections::{BTreeMap, btree_map};

use super::{
    Texts,
    rewind::{Rewound, rewind},
};
use crate::Change;

/// Sums up `history`, which has the changes of each span, oldest first. What somebody else did between two spans is
/// counted into `before`, so that it is no part of the difference.
pub fn net_changes(history: Vec<Vec<Change>>, texts: &dyn Texts) -> Vec<Change> {
    let mut sums = BTreeMap::new();
    for change in history.into_iter().rev().flatten() {
        let sum: &mut Change = match sums.entry(change.path.clone()) {
            btree_map::Entry::Occupied(sum) => sum.into_mut(),
            btree_map::Entry::Vacant(sum) => {
                sum.insert(change);
                continue;
            }
        };
        sum.is_contested |= change.is_contested;
        // Content that has expired cannot be merged, but the change can still be listed.
        match rewind(&sum.before, &change, texts).unwrap_or(Rewound::Clash) {
            Rewound::Exactly => sum.before = change.before,
            Rewound::Merged(entry) => sum.before = Some(entry),
            Rewound::Clash => {
                sum.before = change.before;
                sum.is_contested = true;
            }
        }
    }
    sums.into_values().filter(|sum| sum.before != sum.after).collect()
}
