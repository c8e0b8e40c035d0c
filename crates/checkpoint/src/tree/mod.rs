//! What is known of the file system at one moment, as a tree of values. Nothing here does I/O.
//!
//! Every tree starts at `/`. A folder that was not listed, such as one above the project or an ignored one, has a
//! *gap*: it holds only the names that were looked for, and nothing is known of any other. Trees share the folders
//! that they have in common, so copying one is free, and comparing two costs only as much as they differ.

mod compare;
mod delta;
mod stat;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use compare::{changes, lost_from_sight};
pub use delta::Edit;
use serde::{Deserialize, Serialize};
pub use stat::{Stat, fingerprint};

use crate::{Digest, Entry, Unsaved};

pub const GIT: &str = ".git";

pub type Name = Arc<OsStr>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub stat: Stat,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    File(Digest),
    Link(#[serde(with = "crate::entry::any_path")] PathBuf),
    Folder(Arc<Folder>),
    /// Anything but a folder whose content is not saved.
    Unsaved(Unsaved),
    /// The name was looked for, and nothing has it.
    Absent,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folder {
    /// It stays the same when the folder is moved, and differs for a new folder of the same name.
    pub identity: u64,
    /// Why the folder was not listed.
    pub gap: Option<Unsaved>,
    /// The fingerprint of the ignore rules that were applied to the children.
    #[serde(skip)]
    pub rules: Option<u64>,
    #[serde(skip)]
    pub children: BTreeMap<Name, Node>,
}

/// What a tree says of one path.
#[derive(Clone, Copy)]
pub enum Known<'a> {
    Present(&'a Node),
    Absent,
    /// The path lies in a gap.
    Unknown(Unsaved),
}

impl<'a> Known<'a> {
    pub fn node(self) -> Option<&'a Node> {
        match self {
            Self::Present(node) => Some(node),
            Self::Absent | Self::Unknown(_) => None,
        }
    }

    pub fn folder(self) -> Option<&'a Arc<Folder>> {
        self.node()?.folder()
    }

    pub fn child(self, name: &OsStr) -> Self {
        match (self, self.folder()) {
            (Self::Unknown(why), _) => Self::Unknown(why),
            (_, None) => Self::Absent,
            (_, Some(folder)) => match folder.children.get(name) {
                Some(Node { kind: Kind::Absent, .. }) => Self::Absent,
                Some(node) => Self::Present(node),
                None => folder.gap.map_or(Self::Absent, Self::Unknown),
            },
        }
    }
}

impl Default for Node {
    /// Gives a tree in which nothing is known.
    fn default() -> Self {
        Self::unlisted(Stat::default(), 0, Unsaved::NotCovered)
    }
}

impl Node {
    pub fn absent() -> Self {
        Self { stat: Stat::default(), kind: Kind::Absent }
    }

    /// Gives a folder with a gap. It keeps only the mode of its stat, so that what happens in it changes nothing.
    pub fn unlisted(stat: Stat, identity: u64, why: Unsaved) -> Self {
        let folder = Folder { identity, gap: Some(why), ..Folder::default() };
        Self { stat: stat.only_mode(), kind: Kind::Folder(folder.into()) }
    }

    pub fn folder(&self) -> Option<&Arc<Folder>> {
        match &self.kind {
            Kind::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    pub fn folder_mut(&mut self) -> Option<&mut Folder> {
        match &mut self.kind {
            Kind::Folder(folder) => Some(Arc::make_mut(folder)),
            _ => None,
        }
    }

    pub fn content(&self) -> Option<Digest> {
        match self.kind {
            Kind::File(content) => Some(content),
            _ => None,
        }
    }

    /// Says why this is not saved, if it is not.
    pub fn unsaved(&self) -> Option<Unsaved> {
        match &self.kind {
            Kind::Unsaved(why) => Some(*why),
            Kind::Folder(folder) => folder.gap,
            Kind::File(_) | Kind::Link(_) | Kind::Absent => None,
        }
    }

    pub fn entry(&self) -> Option<Entry> {
        let mode = self.stat.permissions();
        match (&self.kind, self.unsaved()) {
            (_, Some(why)) => Some(self.unsaved_entry(why)),
            (Kind::File(content), _) => Some(Entry::File { content: *content, bytes: self.stat.bytes, mode }),
            (Kind::Link(text), _) => Some(Entry::Link(text.clone())),
            (Kind::Folder(_), _) => Some(Entry::Folder { mode }),
            (Kind::Unsaved(_) | Kind::Absent, _) => None,
        }
    }

    fn unsaved_entry(&self, why: Unsaved) -> Entry {
        match self.folder() {
            Some(folder) => Entry::Unsaved { why, bytes: 0, stamp: folder.identity },
            None => Entry::Unsaved { why, bytes: self.stat.bytes, stamp: self.stat.stamp() },
        }
    }

    /// Looks up an absolute path in the tree that starts here.
    pub fn at(&self, path: &Path) -> Known<'_> {
        path.iter().skip(1).fold(Known::Present(self), Known::child)
    }

    pub fn at_mut(&mut self, path: &Path) -> Option<&mut Self> {
        path.iter().skip(1).try_fold(self, |node, name| node.folder_mut()?.children.get_mut(name))
    }

    /// Replaces all that is at an absolute path. It does nothing if the tree has no folder above that path.
    pub fn put(&mut self, path: &Path, node: Option<Self>) {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { return };
        let Some(folder) = self.at_mut(parent).and_then(Self::folder_mut) else { return };
        match node {
            Some(node) => folder.children.insert(name.into(), node),
            None => folder.children.remove(name),
        };
    }

    /// Gives the paths at or below `path`, where this node is, whose content is not saved.
    pub fn gaps(&self, path: &Path) -> Vec<(PathBuf, Unsaved)> {
        let own = self.unsaved().map(|why| (path.to_owned(), why));
        let children = self.folder().into_iter().flat_map(|folder| &folder.children);
        let below = children.filter(|(_, child)| child.folder().is_some() || child.unsaved().is_some());
        own.into_iter().chain(below.flat_map(|(name, child)| child.gaps(&path.join(&**name)))).collect()
    }
}

/// Gives, in order, each name under which two folders may differ.
fn differing<'a>(one: Option<&'a Arc<Folder>>, other: Option<&'a Arc<Folder>>) -> impl Iterator<Item = Pair<'a>> {
    let children = |folder: Option<&'a Arc<Folder>>| folder.into_iter().flat_map(|folder| &folder.children).peekable();
    let (mut one, mut other) = (children(one), children(other));
    std::iter::from_fn(move || {
        let name = one.peek().into_iter().chain(other.peek()).map(|(name, _)| *name).min()?;
        let is_next = |(next, _): &(&Name, &Node)| Arc::ptr_eq(next, name) || *next == name;
        Some((&**name, one.next_if(is_next).map(|next| next.1), other.next_if(is_next).map(|next| next.1)))
    })
    .filter(|(_, one, other)| !one.zip(*other).is_some_and(|(one, other)| one.is_copy_of(other)))
}

/// A name, and what each of two folders has under it.
type Pair<'a> = (&'a OsStr, Option<&'a Node>, Option<&'a Node>);
