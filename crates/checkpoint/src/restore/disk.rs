//! The real files, as planning sees them.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rustix::fs::{FileType, Stat};

use super::{
    place::{self, Place, is_missing, kind_of, mode_of},
    planning::Present,
};
use crate::{Change, Digest, Entry, Limits, Store, Unsaved};

pub struct Disk<'a> {
    store: &'a Store,
    limits: &'a Limits,
    /// The content that the spans already hold.
    held: HashSet<Digest>,
    /// The names in each folder that has been listed, or `None` if it cannot be.
    listings: HashMap<PathBuf, Option<BTreeSet<OsString>>>,
}

impl<'a> Disk<'a> {
    pub fn new(store: &'a Store, limits: &'a Limits, history: &[Vec<Change>]) -> Self {
        let entries = history.iter().flatten().flat_map(|change| [&change.before, &change.after]).flatten();
        let held =
            entries.filter_map(|entry| if let Entry::File { content, .. } = entry { Some(*content) } else { None });
        Self { store, limits, held: held.collect(), listings: HashMap::new() }
    }

    fn listing(&mut self, folder: &Path) -> Option<&BTreeSet<OsString>> {
        let list = || Some(Place::of(folder).ok()?.names().ok()?.into_iter().collect());
        self.listings.entry(folder.to_owned()).or_insert_with(list).as_ref()
    }

    fn look(&self, path: &Path) -> Result<Entry> {
        let place = Place::of(path)?;
        let stat = place.stat()?;
        let unsaved = |why| Entry::Unsaved { why, bytes: stat.st_size as u64, stamp: stamp(&stat) };
        Ok(match kind_of(&stat) {
            FileType::Directory => Entry::Folder { mode: mode_of(&stat) },
            FileType::Symlink => Entry::Link(place.link_text()?),
            FileType::RegularFile => match place.read(self.limits.file_bytes)? {
                Some(bytes) => {
                    let content = Digest::of(&bytes);
                    if !self.held.contains(&content) {
                        // The store's error must not pass for one about this path.
                        self.store.keep(&bytes).map_err(|error| anyhow::anyhow!("{error:#}"))?;
                    }
                    Entry::File { content, bytes: bytes.len() as u64, mode: mode_of(&stat) }
                }
                None => unsaved(Unsaved::TooLarge),
            },
            _ => unsaved(Unsaved::Special),
        })
    }
}

impl Present for Disk<'_> {
    fn entry(&mut self, path: &Path) -> Result<Option<Entry>> {
        let error = match self.look(path) {
            Ok(entry) => return Ok(Some(entry)),
            Err(error) => error,
        };
        match error.downcast_ref::<io::Error>() {
            Some(error) if is_missing(error) => Ok(None),
            Some(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                Ok(Some(Entry::Unsaved { why: Unsaved::Unreadable, bytes: 0, stamp: 0 }))
            }
            _ => Err(error).with_context(|| format!("cannot save {} before the undo", path.display())),
        }
    }

    fn stamp(&mut self, path: &Path) -> Option<u64> {
        place::stat(path).ok()?.as_ref().map(stamp)
    }

    fn names(&mut self, folder: &Path) -> Option<Vec<OsString>> {
        Some(self.listing(folder)?.iter().cloned().collect())
    }

    fn other_spelling(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent()?;
        let names = self.listing(folder)?;
        if names.contains(path.file_name()?) {
            return None;
        }
        let identity = |path: &Path| place::stat(path).ok()?.map(|stat: Stat| (stat.st_dev, stat.st_ino));
        let sought = identity(path)?;
        // Hard links share an identity, so a name that differs only in case comes first.
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let same = names.iter().map(|name| folder.join(name)).filter(|other| identity(other) == Some(sought));
        same.min_by_key(|other| folded(other) != folded(path))
    }
}

fn stamp(stat: &Stat) -> u64 {
    crate::tree::Stat::new(stat).stamp()
}
