//! Looking at the file system to bring a tree up to date. It writes nothing, and follows no link.
//!
//! A survey first only takes stats, so that every limit is checked before a file is read. It leaves a list of the
//! files that are new or have changed, and the store then reads those.

mod bounds;
mod ignored;
mod read;
mod retrace;
mod targets;
mod walk;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use bounds::{Bounds, refuse_broad};
pub use read::{Reader, Unread};
use rustix::io::Errno;
use walk::{Stop, Walk};

use crate::{
    Limits, Unsaved,
    git::Indexes,
    limits::PastLimit,
    tree::{Kind, Known, Node, Stat, fingerprint},
};

pub struct Survey<'a> {
    pub tree: Node,
    /// The files that still have to be read. Until then the tree has them as unreadable.
    pub unread: Vec<Unread>,
    limits: &'a Limits,
    bounds: &'a Bounds,
    allowance: targets::Allowance,
}

impl<'a> Survey<'a> {
    pub fn new(tree: Node, limits: &'a Limits, bounds: &'a Bounds) -> Self {
        Self { tree, unread: Vec::new(), limits, bounds, allowance: targets::Allowance::new(limits) }
    }

    /// Looks at all that is covered in a root. `earlier` spares reading what has not changed since.
    pub fn cover_root(&mut self, root: &Path, earlier: &Node, indexes: &Indexes) -> Result<()> {
        self.reach(root)?;
        if self.tree.at(root).folder().is_none() {
            return Ok(());
        }
        let walk = Walk::new(self.limits.file_bytes, self.limits.files, self.bounds, Some(indexes));
        match walk.run(root, earlier.at(root).node()) {
            Ok((node, unread)) => {
                self.tree.put(root, Some(node));
                self.unread.extend(unread);
                Ok(())
            }
            Err(Stop::TooMany) => Err(PastLimit::files(root, self.limits).into()),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// Makes a path and the folders above it known, without reading or listing any of them.
    fn reach(&mut self, path: &Path) -> Result<()> {
        let mut way = PathBuf::new();
        for name in path {
            way.push(name);
            match self.tree.at(&way) {
                Known::Present(_) => continue,
                Known::Absent => break,
                Known::Unknown(_) => {}
            }
            let node = match rustix::fs::lstat(&way).map(|raw| Stat::new(&raw)) {
                Ok(stat) if stat.file_type().is_dir() => Node::unlisted(stat, identity(&way), Unsaved::NotCovered),
                Ok(stat) => Node { stat, kind: Kind::Unsaved(Unsaved::NotCovered) },
                Err(Errno::NOENT | Errno::NOTDIR) => Node::absent(),
                Err(error) => return tolerate(error, &way),
            };
            self.tree.put(&way, Some(node));
        }
        Ok(())
    }
}

/// Tells a folder from any other. The time of birth is needed because a deleted folder's inode is soon used again.
fn identity(folder: &Path) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let Ok(metadata) = folder.symlink_metadata() else { return 0 };
    let born = metadata.created().ok().and_then(|born| born.duration_since(std::time::UNIX_EPOCH).ok());
    fingerprint(&[&metadata.ino().to_le_bytes(), &born.unwrap_or_default().as_nanos().to_le_bytes()])
}

/// Passes over an error that concerns one path alone. One that says that the process is short of something is fatal.
fn tolerate(error: Errno, path: &Path) -> Result<()> {
    let is_fatal = matches!(error, Errno::MFILE | Errno::NFILE | Errno::NOMEM);
    anyhow::ensure!(!is_fatal, "cannot look at {}: {error}", path.display());
    Ok(())
}
