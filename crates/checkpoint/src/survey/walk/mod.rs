//! One pass over a folder and all that is in it, against what an earlier pass found.
//!
//! Where nothing has changed, it takes one stat for each path and does nothing else: it lists no folder, matches no
//! pattern, and keeps the earlier nodes.

mod file;
mod folder;

use std::{
    ffi::OsStr,
    os::fd::BorrowedFd,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;
use rustix::{
    fs::{AtFlags, CWD, Dev, FileType},
    io::Errno,
};

use super::{Bounds, Unread, ignored::Rules, tolerate};
use crate::{
    Unsaved,
    git::Indexes,
    store::{locked, thread_count},
    tree::{Kind, Name, Node, Stat},
};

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
                    FileType::Symlink => return Ok(file::link(place, name, stat, earlier)),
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
}

/// Whether there are more paths in a node than `left`, which it counts down.
fn has_more_paths(node: &Node, left: &mut usize) -> bool {
    node.folder().is_some_and(|folder| {
        *left = left.saturating_sub(folder.children.len());
        *left == 0 || folder.children.values().any(|child| has_more_paths(child, left))
    })
}
