//! Looking again at just the paths that an earlier tree has. It lists no folder, so no limit can stop it.

use std::path::Path;

use anyhow::Result;
use rustix::{fs::FileType, io::Errno};

use super::{Survey, Unread, identity, tolerate};
use crate::{
    Unsaved,
    tree::{Folder, GIT, Kind, Node, Stat},
};

impl Survey<'_> {
    /// Finds what has become of each path in `earlier`. A folder that may have new names in it gets a gap.
    pub fn retrace(&mut self, earlier: &Node) -> Result<()> {
        self.tree = self.retraced(Path::new("/"), None, earlier)?;
        Ok(())
    }

    fn retraced(&mut self, path: &Path, folder_inode: Option<u64>, old: &Node) -> Result<Node> {
        let stat = match rustix::fs::lstat(path) {
            Ok(raw) => Stat::new(&raw),
            Err(Errno::NOENT | Errno::NOTDIR) => return Ok(Node::absent()),
            Err(error) => {
                tolerate(error, path)?;
                let identity = old.folder().map_or(0, |folder| folder.identity);
                return Ok(Node::unlisted(old.stat, identity, Unsaved::Unreadable));
            }
        };
        let kind = match (stat.file_type(), old.unsaved()) {
            (FileType::Directory, _) => return self.retraced_folder(path, stat, old),
            _ if old.stat.vouches_for(&stat) || old.stat == stat.without_times() => return Ok(old.clone()),
            (_, Some(why)) => Kind::Unsaved(why),
            (FileType::Symlink, None) => path.read_link().map_or(Kind::Unsaved(Unsaved::Unreadable), Kind::Link),
            (FileType::RegularFile, None) if stat.bytes > self.limits.file_bytes => Kind::Unsaved(Unsaved::TooLarge),
            (FileType::RegularFile, None) => {
                self.unread.push(Unread { path: path.into(), folder_inode, bytes: stat.bytes, known: None });
                Kind::Unsaved(Unsaved::Unreadable)
            }
            (_, None) => Kind::Unsaved(Unsaved::Special),
        };
        Ok(Node { stat, kind })
    }

    fn retraced_folder(&mut self, path: &Path, stat: Stat, old: &Node) -> Result<Node> {
        if path.parent().is_none() {
            return self.with_children(path, Node::default(), None, old);
        }
        let Some(folder) = old.folder().filter(|_| !path.ends_with(GIT)) else {
            return Ok(Node::unlisted(stat, identity(path), Unsaved::NotCovered));
        };
        let node = match folder.gap {
            None if old.stat.stamp() == stat.stamp() => {
                Node { stat, kind: Kind::Folder(Folder { identity: identity(path), ..Folder::default() }.into()) }
            }
            gap => Node::unlisted(stat, identity(path), gap.unwrap_or(Unsaved::TooMany)),
        };
        self.with_children(path, node, old.unsaved().is_none().then_some(stat.inode), old)
    }

    fn with_children(&mut self, path: &Path, mut node: Node, inode: Option<u64>, old: &Node) -> Result<Node> {
        let children = old.folder().into_iter().flat_map(|folder| &folder.children);
        if let Some(folder) = node.folder_mut() {
            for (name, child) in children.filter(|(_, child)| child.entry().is_some()) {
                folder.children.insert(name.clone(), self.retraced(&path.join(&**name), inode, child)?);
            }
        }
        Ok(node)
    }
}
