//! A walk's look at one file or link.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, sync::Arc};

use rustix::io::Errno;

use super::{Place, Walk};
use crate::{
    Unsaved,
    limits::MIB,
    store::locked,
    survey::{Unread, ignored::Rules},
    tree::{Kind, Node, Stat},
};

/// An ignored file is saved up to this size, since it may be a setting or a secret that exists nowhere else.
const MAX_IGNORED_FILE_BYTES: u64 = MIB;

impl Walk<'_> {
    /// Gives a file's node, or nothing if the earlier one still holds. It notes the file if that has to be read.
    pub(super) fn file(&self, place: &Place, name: &OsStr, stat: Stat, earlier: Option<&Node>) -> Option<Node> {
        let unchanged = earlier.filter(|node| node.stat.vouches_for(&stat));
        let is_ignored = |rules: &Arc<Rules>| match unchanged.map(Node::unsaved) {
            Some(why) if place.has_same_rules && why != Some(Unsaved::TooLarge) => why == Some(Unsaved::NotCovered),
            _ => {
                let path = place.path.join(name);
                !rules.track(&path) && rules.ignore(&path, false)
            }
        };
        let why = if stat.bytes > self.file_bytes {
            Some(Unsaved::TooLarge)
        } else {
            let is_left_out = stat.bytes > MAX_IGNORED_FILE_BYTES && place.rules.as_ref().is_some_and(is_ignored);
            is_left_out.then_some(Unsaved::NotCovered)
        };
        if let Some(why) = why {
            return (unchanged.and_then(Node::unsaved) != Some(why)).then_some(Node { stat, kind: Kind::Unsaved(why) });
        }
        let known = unchanged.and_then(Node::content);
        // The store keeps the content of a root's files, but that of a target's may have been swept since.
        if known.is_none() || self.indexes.is_none() {
            let path = place.path.join(name);
            if self.bounds.exclude(&path) {
                return Some(Node { stat: stat.without_times(), kind: Kind::Unsaved(Unsaved::NotCovered) });
            }
            locked(&self.unread).push(Unread { path, folder_inode: place.inode, bytes: stat.bytes, known });
        }
        known.is_none().then_some(Node { stat, kind: Kind::Unsaved(Unsaved::Unreadable) })
    }
}

/// Gives a link's node, or nothing if the earlier one still holds.
pub(super) fn link(place: &Place, name: &OsStr, stat: Stat, earlier: Option<&Node>) -> Option<Node> {
    if earlier.is_some_and(|node| node.stat.vouches_for(&stat) && node.unsaved().is_none()) {
        return None;
    }
    let stat = stat.before_reading();
    Some(match rustix::fs::readlinkat(place.descriptor, name, Vec::new()) {
        Ok(text) => Node { stat, kind: Kind::Link(OsStr::from_bytes(text.as_bytes()).into()) },
        Err(Errno::NOENT) => Node::absent(),
        Err(_) => Node { stat, kind: Kind::Unsaved(Unsaved::Unreadable) },
    })
}
