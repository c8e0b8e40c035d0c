//! Taking one change back, at a path that somebody may have changed again.

use anyhow::Result;

use super::{Content, Texts};
use crate::{Change, Entry, Unsaved};

pub enum Rewound {
    /// The path goes back to what it was before the change.
    Exactly,
    /// This is without the change, and with what somebody did after it.
    Merged(Entry),
    Clash,
}

pub fn rewind(current: &Option<Entry>, change: &Change, texts: &dyn Texts) -> Result<Rewound> {
    if *current == change.after || *current == change.before {
        return Ok(Rewound::Exactly);
    }
    // Of a folder that was not looked into, it is only known that it was a folder.
    if let (Some(Entry::Folder { .. }), Some(Entry::Unsaved { why, .. })) = (current, &change.after)
        && matches!(why, Unsaved::NotCovered | Unsaved::TooMany | Unsaved::Unreadable)
    {
        return Ok(Rewound::Exactly);
    }
    let (Some(base), Some(ours), Some(theirs)) = (file(&change.after), file(current), file(&change.before)) else {
        return Ok(Rewound::Clash);
    };
    let Some(mode) = changed_side(base.1, ours.1, theirs.1) else { return Ok(Rewound::Clash) };
    let content = match changed_side(base.0, ours.0, theirs.0) {
        None => texts.merge(base.0, ours.0, theirs.0)?,
        content => content,
    };
    Ok(content.map_or(Rewound::Clash, |Content { digest, bytes }| {
        Rewound::Merged(Entry::File { content: digest, bytes, mode })
    }))
}

fn file(entry: &Option<Entry>) -> Option<(Content, u32)> {
    match *entry {
        Some(Entry::File { content, bytes, mode }) => Some((Content { digest: content, bytes }, mode)),
        _ => None,
    }
}

/// Gives the side that differs from `base`, unless both do, and from each other too.
fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}
