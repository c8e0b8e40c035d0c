//! One side of a swap: nothing, a file, a link, or a folder with all that is in it.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Serialize};

use super::{folders::OWNER_BITS, point::point};
use crate::{
    Digest, Entry, Store, Unsaved,
    restore::place::{Place, is_missing, kind_of, mode_of},
};

/// Things by their path from the top, which is empty for the top itself. A folder comes before what is in it.
#[derive(Default, Serialize, Deserialize)]
pub struct Tree(Vec<(OsString, Thing)>);

/// An entry that a swap can handle.
#[derive(Serialize, Deserialize)]
enum Thing {
    File {
        content: Digest,
        bytes: u64,
        mode: u32,
    },
    Link(OsString),
    Folder {
        mode: u32,
    },
    /// A file that is too large to save. It is only ever renamed.
    Large {
        bytes: u64,
        stamp: u64,
    },
}

impl Tree {
    pub fn add(&mut self, inner: &Path, entry: &Option<Entry>) -> Result<()> {
        let thing = match *entry {
            None => return Ok(()),
            Some(Entry::File { content, bytes, mode }) => Thing::File { content, bytes, mode },
            Some(Entry::Link(ref text)) => Thing::Link(text.into()),
            Some(Entry::Folder { mode }) => Thing::Folder { mode },
            Some(Entry::Unsaved { why: Unsaved::TooLarge, bytes, stamp }) => Thing::Large { bytes, stamp },
            Some(Entry::Unsaved { .. }) => bail!("it is not saved"),
        };
        self.0.push((inner.into(), thing));
        Ok(())
    }

    pub fn is_nothing(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self, top: &Path) -> impl Iterator<Item = (PathBuf, Entry)> {
        self.things(top).map(|(path, thing)| match *thing {
            Thing::File { content, bytes, mode } => (path, Entry::File { content, bytes, mode }),
            Thing::Link(ref text) => (path, Entry::Link(text.into())),
            Thing::Folder { mode } => (path, Entry::Folder { mode }),
            Thing::Large { bytes, stamp } => (path, Entry::Unsaved { why: Unsaved::TooLarge, bytes, stamp }),
        })
    }

    /// Whether exactly these things are at `top`. Each file's content is given to `read`.
    pub fn is_at(&self, top: &Path, mut read: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let mut found = 1;
        for (path, thing) in self.things(top) {
            let unreadable = || format!("cannot read {}", path.display());
            match thing.is_at(&path) {
                Ok(Found::Same { content, names }) => {
                    found += names;
                    content.map_or(Ok(()), |content| read(&content))?;
                }
                Err(error) if !is_missing(&error) => return Err(error).with_context(unreadable),
                Ok(Found::Other) | Err(_) => return Ok(false),
            }
        }
        Ok(found == self.0.len())
    }

    /// Fails if this user could not delete these things from `top`.
    pub fn check_control(&self, top: &Path) -> Result<()> {
        for ((path, _), (next, _)) in self.things(top).zip(self.things(top).skip(1)) {
            if next.starts_with(&path) {
                let checked = Place::of(&path).and_then(|place| place.check_control());
                checked.with_context(|| format!("cannot empty {}, which belongs to another user", path.display()))?;
            }
        }
        Ok(())
    }

    /// Makes these things at `top`. Folders get their modes last, so nobody else can see into them until then.
    pub fn make(&self, top: &Path, replaced: Option<&Stat>, store: &Store) -> Result<()> {
        for (path, thing) in self.things(top) {
            let place = Place::of(&path)?;
            match *thing {
                Thing::File { content, mode, .. } => place.make_file(&store.content(content)?, mode, replaced)?,
                Thing::Link(ref text) => place.make_link(text)?,
                Thing::Folder { .. } => place.make_folder()?,
                Thing::Large { .. } => bail!("it is not saved"),
            }
            point("restore-staged-one")?;
        }
        for (path, thing) in self.things(top).rev() {
            if let Thing::Folder { mode } = *thing {
                Place::of(&path)?.set_folder_mode(mode)?;
            }
        }
        Ok(())
    }

    /// Deletes what it can of these things from `top`, and nothing else. A file with other content goes only if
    /// `leftovers` says so.
    pub fn delete(&self, top: &Path, leftovers: Leftovers) -> Result<()> {
        for (path, thing) in self.things(top) {
            if matches!(thing, Thing::Folder { mode } if mode & OWNER_BITS != OWNER_BITS) {
                let _ = Place::of(&path).and_then(|place| place.set_folder_mode(OWNER_BITS));
            }
        }
        for (path, thing) in self.things(top).rev() {
            let Ok(place) = Place::of(&path) else { continue };
            let deleted = match (thing, leftovers) {
                (Thing::Large { .. }, _) => continue,
                (Thing::Folder { .. }, _) => place.delete_empty_folder(),
                (_, Leftovers::Keep) if !matches!(thing.is_at(&path), Ok(Found::Same { .. })) => continue,
                _ => place.delete(),
            };
            if deleted.is_ok() {
                point("restore-tidied-one")?;
            }
        }
        Ok(())
    }

    fn things(&self, top: &Path) -> impl DoubleEndedIterator<Item = (PathBuf, &Thing)> {
        self.0
            .iter()
            .map(move |(inner, thing)| (if inner.is_empty() { top.to_owned() } else { top.join(inner) }, thing))
    }
}

/// What becomes of a file that is not as its tree says.
#[derive(Clone, Copy)]
pub enum Leftovers {
    /// It is only half written.
    Delete,
    /// Somebody has written to it.
    Keep,
}

enum Found {
    /// `content` is that of a file, and `names` counts what is in a folder.
    Same {
        content: Option<Vec<u8>>,
        names: usize,
    },
    Other,
}

impl Thing {
    fn is_at(&self, path: &Path) -> io::Result<Found> {
        let place = Place::of(path)?;
        let stat = place.stat()?;
        Ok(match (self, kind_of(&stat)) {
            (Self::File { content, bytes, mode }, FileType::RegularFile) if *mode == mode_of(&stat) => {
                match place.read(*bytes)?.filter(|read| Digest::of(read) == *content) {
                    None => Found::Other,
                    content => Found::Same { content, names: 0 },
                }
            }
            (Self::Link(text), FileType::Symlink) if place.link_text()?.as_os_str() == text => {
                Found::Same { content: None, names: 0 }
            }
            (Self::Folder { mode }, FileType::Directory) if *mode == mode_of(&stat) => {
                Found::Same { content: None, names: place.names()?.len() }
            }
            (Self::Large { bytes, .. }, FileType::RegularFile) if *bytes == stat.st_size as u64 => {
                Found::Same { content: None, names: 0 }
            }
            _ => Found::Other,
        })
    }
}
