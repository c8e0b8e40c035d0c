//! A walk's look at one folder: whether to go into it, which names it has, and which rules apply there.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
    sync::Arc,
};

use rustix::{
    fs::{Dev, Dir, Mode, OFlags},
    io::Errno,
};

use super::{Place, Stop, Walk};
use crate::{
    Unsaved,
    git::Repository,
    survey::{
        bounds::is_made_up,
        identity,
        ignored::{IGNORE_FILE, Rules},
        tolerate,
    },
    tree::{Folder, GIT, Kind, Name, Node, Stat},
};

/// Each level takes a descriptor and some stack.
const MAX_DEPTH: usize = 100;

/// The names that are looked at in a folder.
enum Names {
    /// The folder has not changed, so they are those of the earlier pass.
    Earlier,
    Listed(BTreeSet<Name>),
    /// The folder is ignored, but git tracks these.
    Tracked(BTreeSet<Name>),
}

impl Walk<'_> {
    pub(super) fn folder(
        &self,
        outer: &Place,
        name: &OsStr,
        stat: Stat,
        device: Dev,
        earlier: Option<&Node>,
    ) -> Result<Node, Stop> {
        let path = outer.path.join(name);
        let old = earlier.and_then(Node::folder);
        let unlisted = |why| Ok(Node::unlisted(stat, identity(&path), why));
        let is_mount = outer.device.is_some_and(|outer| outer != device);
        if name == GIT || self.bounds.exclude(&path) || (is_mount && is_made_up(&path)) {
            return unlisted(Unsaved::NotCovered);
        }
        let tracked = outer.rules.as_ref().and_then(|rules| tracked_if_ignored(outer, rules, &path, old));
        if tracked.as_ref().is_some_and(BTreeSet::is_empty) {
            return unlisted(Unsaved::NotCovered);
        }
        if outer.depth > MAX_DEPTH {
            return unlisted(Unsaved::TooMany);
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::openat(outer.descriptor, name, flags, Mode::empty()).and_then(|descriptor| {
            let (stat, names) = match tracked {
                Some(names) => (stat.only_mode(), Names::Tracked(names)),
                None if earlier.is_some_and(|node| node.stat.vouches_for(&stat)) => (stat, Names::Earlier),
                None => (stat.before_reading(), Names::Listed(self.list(descriptor.as_fd())?)),
            };
            Ok((descriptor, stat, names))
        });
        let (descriptor, stat, names) = match opened {
            Ok(opened) => opened,
            Err(Errno::NOENT) => return Ok(Node::absent()),
            Err(error) => {
                tolerate(error, &path)?;
                return unlisted(Unsaved::Unreadable);
            }
        };
        let is_ignored = matches!(names, Names::Tracked(_));
        let rules = self.rules_in(&path, outer, |name| match &names {
            Names::Earlier => old.is_some_and(|old| old.children.contains_key(OsStr::new(name))),
            Names::Listed(names) | Names::Tracked(names) => names.contains(OsStr::new(name)),
        });
        let fingerprint = rules.as_ref().map(|rules| rules.fingerprint);
        let place = Place {
            descriptor: descriptor.as_fd(),
            path: &path,
            device: Some(device),
            inode: (!is_ignored).then_some(stat.inode),
            depth: outer.depth + 1,
            has_same_rules: old.is_some_and(|old| old.rules == fingerprint && old.gap.is_some() == is_ignored),
            rules,
            is_ignored,
        };
        Ok(Node { stat, kind: Kind::Folder(self.look_inside(&place, &names, old)?) })
    }

    /// Gives what is in an open folder. That is the earlier value itself if nothing in it has changed.
    fn look_inside(&self, place: &Place, names: &Names, old: Option<&Arc<Folder>>) -> Result<Arc<Folder>, Stop> {
        let children: Vec<_> = match names {
            Names::Earlier => old.iter().flat_map(|old| &old.children).map(|(name, node)| (name, Some(node))).collect(),
            Names::Listed(names) | Names::Tracked(names) => {
                names.iter().map(|name| (name, old.and_then(|old| old.children.get(name)))).collect()
            }
        };
        let fresh = self.look_at_all(place, &children)?;
        let unchanged = old.filter(|_| matches!(names, Names::Earlier));
        if let Some(old) = unchanged.filter(|_| fresh.is_empty() && place.has_same_rules) {
            return Ok(old.clone());
        }
        let mut children: BTreeMap<_, _> = match unchanged {
            Some(old) => old.children.clone(),
            None => children.into_iter().filter_map(|(name, node)| Some((name.clone(), node?.clone()))).collect(),
        };
        children.extend(fresh);
        Ok(Arc::new(Folder {
            identity: unchanged.map_or_else(|| identity(place.path), |old| old.identity),
            gap: place.is_ignored.then_some(Unsaved::NotCovered),
            rules: place.rules.as_ref().map(|rules| rules.fingerprint),
            children,
        }))
    }

    /// Lists a folder, but stops once it is plain that there are too many names.
    fn list(&self, folder: BorrowedFd) -> Result<BTreeSet<Name>, Errno> {
        let names = Dir::read_from(folder)?.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).into()));
        let names =
            names.filter(|name: &Result<Name, _>| !name.as_deref().is_ok_and(|name| name == "." || name == ".."));
        names.take(self.most.saturating_mul(2).saturating_add(1) as usize).collect()
    }

    fn rules_in(&self, path: &Path, outer: &Place, has: impl Fn(&str) -> bool) -> Option<Arc<Rules>> {
        let rules = match has(GIT).then(|| Repository::at(path)).flatten() {
            Some(repository) => Rules::of_repository(&repository, self.indexes?),
            None => outer.rules.clone()?,
        };
        Some(if has(IGNORE_FILE) { rules.with_file_in(path) } else { rules })
    }
}

/// If a folder is ignored, gives the names in it that git tracks all the same.
fn tracked_if_ignored(place: &Place, rules: &Rules, path: &Path, old: Option<&Arc<Folder>>) -> Option<BTreeSet<Name>> {
    match old.filter(|_| place.has_same_rules).map(|old| (old.gap, old)) {
        _ if place.depth == 0 => None,
        Some((None, _)) => None,
        Some((Some(Unsaved::NotCovered), old)) => Some(old.children.keys().cloned().collect()),
        // A folder that is itself tracked is a submodule.
        _ => {
            ((place.is_ignored || rules.ignore(path, true)) && !rules.track(path)).then(|| rules.tracked_names_in(path))
        }
    }
}
