//! One pass over a folder and all that is in it, against what an earlier pass found.
//!
//! Where nothing has changed, it takes one stat for each path and does nothing else: it lists no folder, matches no
//! pattern, and keeps the earlier nodes.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::ffi::OsStrExt,
    },
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;
use rustix::{
    fs::{AtFlags, CWD, Dev, Dir, FileType, Mode, OFlags},
    io::Errno,
};

use super::{
    Bounds, Unread,
    bounds::is_made_up,
    identity,
    ignored::{IGNORE_FILE, Rules},
    tolerate,
};
use crate::{
    Unsaved,
    git::{Indexes, Repository},
    limits::MIB,
    store::{locked, thread_count},
    tree::{Folder, GIT, Kind, Name, Node, Stat},
};

/// An ignored file is saved up to this size, since it may be a setting or a secret that exists nowhere else.
const MAX_IGNORED_FILE_BYTES: u64 = MIB;
/// Each level takes a descriptor and some stack.
const MAX_DEPTH: usize = 100;
/// Starting threads pays off for a tree with about this many paths.
const PATHS_FOR_THREADS: usize = 500;
const FILES_FOR_A_TASK: usize = 256;
const STACK_BYTES: usize = 16 << 20;

pub enum Stop {
    TooMany,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Walk<'a> {
    file_bytes: u64,
    /// The most files that there may be, and also the most folders.
    most: u64,
    bounds: &'a Bounds,
    /// With none, the walk is over a target, in which nothing but a `.git` is ignored.
    indexes: Option<&'a Indexes>,
    files: AtomicU64,
    folders: AtomicU64,
    unread: Mutex<Vec<Unread>>,
    has_threads: bool,
}

/// An open folder whose children are being looked at.
struct Place<'a> {
    descriptor: BorrowedFd<'a>,
    path: &'a Path,
    device: Option<Dev>,
    inode: Option<u64>,
    depth: usize,
    rules: Option<Arc<Rules>>,
    /// The earlier pass applied the same rules to the children.
    has_same_rules: bool,
    /// It is ignored, and is open only for the sake of what git tracks in it.
    is_ignored: bool,
}

impl<'a> Walk<'a> {
    pub fn new(file_bytes: u64, most: u64, bounds: &'a Bounds, indexes: Option<&'a Indexes>) -> Self {
        let (files, folders, unread) = Default::default();
        Self { file_bytes, most, bounds, indexes, files, folders, unread, has_threads: false }
    }

    /// Gives what is at a path now, and the files in it that have to be read.
    pub fn run(mut self, top: &Path, earlier: Option<&Node>) -> Result<(Node, Vec<Unread>), Stop> {
        let is_large = earlier.is_some_and(|node| has_more_paths(node, &mut { PATHS_FOR_THREADS }));
        let threads = rayon::ThreadPoolBuilder::new().num_threads(thread_count()).stack_size(STACK_BYTES);
        let threads = is_large.then(|| threads.build().ok()).flatten();
        self.has_threads = threads.is_some();
        let place = Place {
            descriptor: CWD,
            path: Path::new(""),
            device: None,
            inode: None,
            depth: 0,
            rules: self.indexes.map(|indexes| Rules::above(top, indexes)),
            has_same_rules: false,
            is_ignored: false,
        };
        let look = || self.look(&place, top.as_os_str(), earlier);
        let node = threads.map_or_else(look, |threads| threads.install(look))?;
        let node = node.or_else(|| earlier.cloned()).unwrap_or_else(Node::absent);
        Ok((node, std::mem::take(&mut locked(&self.unread))))
    }

    /// Gives the node for a name in a folder, or nothing if the earlier one still holds.
    fn look(&self, place: &Place, name: &OsStr, earlier: Option<&Node>) -> Result<Option<Node>, Stop> {
        let node = match rustix::fs::statat(place.descriptor, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(raw) => {
                let stat = Stat::new(&raw);
                match stat.file_type() {
                    FileType::Directory => self.folder(place, name, stat, raw.st_dev as Dev, earlier)?,
                    FileType::RegularFile => return Ok(self.file(place, name, stat, earlier)),
                    FileType::Symlink
                        if earlier.is_some_and(|node| node.stat.vouches_for(&stat)) && place.depth > 0 =>
                    {
                        return Ok(None);
                    }
                    FileType::Symlink => link(place, name, stat.before_reading()),
                    // Writing to a device or a pipe changes its times, but no file.
                    _ => Node { stat: stat.without_times(), kind: Kind::Unsaved(Unsaved::Special) },
                }
            }
            Err(Errno::NOENT) => Node::absent(),
            Err(error) => {
                tolerate(error, &place.path.join(name))?;
                // It may be a folder, so nothing is known of any path below it.
                let stat = earlier.map(|node| node.stat).unwrap_or_default();
                let identity = earlier.and_then(Node::folder).map_or(0, |folder| folder.identity);
                Node::unlisted(stat, identity, Unsaved::Unreadable)
            }
        };
        Ok(Some(node).filter(|node| !earlier.is_some_and(|earlier| earlier.is_copy_of(node))))
    }

    fn file(&self, place: &Place, name: &OsStr, stat: Stat, earlier: Option<&Node>) -> Option<Node> {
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

    fn folder(
        &self,
        place: &Place,
        name: &OsStr,
        stat: Stat,
        device: Dev,
        earlier: Option<&Node>,
    ) -> Result<Node, Stop> {
        let path = place.path.join(name);
        let old = earlier.and_then(Node::folder);
        let unlisted = |why| Ok(Node::unlisted(stat, identity(&path), why));
        let is_mount = place.device.is_some_and(|outer| outer != device);
        if name == GIT || self.bounds.exclude(&path) || (is_mount && is_made_up(&path)) {
            return unlisted(Unsaved::NotCovered);
        }
        let tracked = place.rules.as_ref().and_then(|rules| tracked_if_ignored(place, rules, &path, old));
        if tracked.as_ref().is_some_and(BTreeSet::is_empty) {
            return unlisted(Unsaved::NotCovered);
        }
        if place.depth > MAX_DEPTH {
            return unlisted(Unsaved::TooMany);
        }

        let is_ignored = tracked.is_some();
        let unchanged = old.filter(|_| !is_ignored && earlier.is_some_and(|node| node.stat.vouches_for(&stat)));
        let stat = match (is_ignored, unchanged) {
            (true, _) => Stat { mode: stat.mode, ..Stat::default() },
            (false, Some(_)) => stat,
            (false, None) => stat.before_reading(),
        };
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::openat(place.descriptor, name, flags, Mode::empty()).and_then(|descriptor| {
            let listed = if is_ignored || unchanged.is_some() { tracked } else { Some(self.list(descriptor.as_fd())?) };
            Ok((descriptor, listed))
        });
        let (descriptor, listed) = match opened {
            Ok(opened) => opened,
            Err(Errno::NOENT) => return Ok(Node::absent()),
            Err(error) => {
                return tolerate(error, &path).map_err(Stop::from).and_then(|()| unlisted(Unsaved::Unreadable));
            }
        };
        let none = BTreeMap::new();
        let old_children = old.map_or(&none, |old| &old.children);
        let has = |name: &str| match &listed {
            Some(names) => names.contains(OsStr::new(name)),
            None => old_children.contains_key(OsStr::new(name)),
        };
        let rules = self.rules_in(&path, place, has(GIT), has(IGNORE_FILE));
        let fingerprint = rules.as_ref().map(|rules| rules.fingerprint);
        let gap = is_ignored.then_some(Unsaved::NotCovered);
        let inner = Place {
            descriptor: descriptor.as_fd(),
            path: &path,
            device: Some(device),
            inode: (!is_ignored).then_some(stat.inode),
            depth: place.depth + 1,
            has_same_rules: old.is_some_and(|old| (old.rules, old.gap) == (fingerprint, gap)),
            rules,
            is_ignored,
        };
        let children: Vec<_> = match &listed {
            Some(names) => names.iter().map(|name| (name, old_children.get(name))).collect(),
            None => old_children.iter().map(|(name, node)| (name, Some(node))).collect(),
        };
        let fresh = self.look_at_all(&inner, &children)?;
        if let Some(old) = unchanged.filter(|_| fresh.is_empty() && inner.has_same_rules) {
            return Ok(Node { stat, kind: Kind::Folder(old.clone()) });
        }
        let kept = children.into_iter().filter_map(|(name, node)| Some((name.clone(), node?.clone())));
        let mut children: BTreeMap<_, _> = kept.collect();
        children.extend(fresh);
        let identity = unchanged.map_or_else(|| identity(&path), |old| old.identity);
        Ok(Node { stat, kind: Kind::Folder(Folder { identity, gap, rules: fingerprint, children }.into()) })
    }

    /// Gives the nodes of those children that have changed.
    fn look_at_all(&self, place: &Place, children: &[(&Name, Option<&Node>)]) -> Result<Vec<(Name, Node)>, Stop> {
        if children.len() as u64 > self.most.saturating_mul(2) {
            return Err(Stop::TooMany);
        }
        let look_at_some = |children: &[(&Name, Option<&Node>)]| {
            let (mut fresh, mut folders) = (Vec::new(), 0);
            for &(name, earlier) in children {
                let node = self.look(place, name, earlier)?;
                folders += u64::from(node.as_ref().or(earlier).and_then(Node::folder).is_some());
                fresh.extend(node.map(|node| (name.clone(), node)));
            }
            let is_past = |count: &AtomicU64, more| count.fetch_add(more, Relaxed) + more > self.most;
            if is_past(&self.files, children.len() as u64 - folders) || is_past(&self.folders, folders) {
                return Err(Stop::TooMany);
            }
            Ok(fresh)
        };
        let is_folder = |child: &(&Name, Option<&Node>)| child.1.and_then(Node::folder).is_some();
        let tasks = children.split_inclusive(is_folder).flat_map(|run| run.chunks(FILES_FOR_A_TASK));
        let fresh: Result<Vec<_>, _> = if self.has_threads {
            tasks.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(look_at_some).collect()
        } else {
            tasks.map(look_at_some).collect()
        };
        Ok(fresh?.into_iter().flatten().collect())
    }

    /// Lists a folder, but stops once it is plain that there are too many names.
    fn list(&self, folder: BorrowedFd) -> Result<BTreeSet<Name>, Errno> {
        let names = Dir::read_from(folder)?.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).into()));
        let names =
            names.filter(|name: &Result<Name, _>| !name.as_deref().is_ok_and(|name| name == "." || name == ".."));
        names.take(self.most.saturating_mul(2).saturating_add(1) as usize).collect()
    }

    fn rules_in(&self, path: &Path, outer: &Place, has_git: bool, has_ignore_file: bool) -> Option<Arc<Rules>> {
        let rules = match has_git.then(|| Repository::at(path)).flatten() {
            Some(repository) => Rules::of_repository(&repository, self.indexes?),
            None => outer.rules.clone()?,
        };
        Some(if has_ignore_file { rules.with_file_in(path) } else { rules })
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

fn link(place: &Place, name: &OsStr, stat: Stat) -> Node {
    match rustix::fs::readlinkat(place.descriptor, name, Vec::new()) {
        Ok(text) => Node { stat, kind: Kind::Link(PathBuf::from(OsStr::from_bytes(text.as_bytes()))) },
        Err(Errno::NOENT) => Node::absent(),
        Err(_) => Node { stat: Stat { is_racy: true, ..stat }, kind: Kind::Unsaved(Unsaved::Unreadable) },
    }
}

/// Whether there are more paths in a node than `left`, which it counts down.
fn has_more_paths(node: &Node, left: &mut usize) -> bool {
    node.folder().is_some_and(|folder| {
        *left = left.saturating_sub(folder.children.len());
        *left == 0 || folder.children.values().any(|child| has_more_paths(child, left))
    })
}
