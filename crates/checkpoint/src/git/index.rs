//! Git's index, which says what is tracked and what is staged. `man gitformat-index` describes the file.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::{Repository, read};
use crate::{
    Digest,
    store::locked,
    tree::{Name, Stat},
};

const STAGE_BITS: u16 = 0x3000;
const HAS_MORE_FLAGS: u16 = 0x4000;
/// An object's name is a SHA-1 or a SHA-256, and the index does not say which.
const OBJECT_NAME_BYTES: [usize; 2] = [20, 32];

pub struct Index {
    /// The tracked paths from the top of the working tree, in order.
    paths: Vec<Box<[u8]>>,
    /// It changes with what is staged, and not when git only refreshes its record of the files' times.
    pub staged: Digest,
}

impl Index {
    pub fn tracks(&self, path: &Path) -> bool {
        self.paths.binary_search_by(|tracked| (**tracked).cmp(path.as_os_str().as_bytes())).is_ok()
    }

    /// Gives the names in a folder that are tracked or lead to something that is.
    pub fn names_in(&self, folder: &Path) -> BTreeSet<Name> {
        let prefix = [folder.as_os_str().as_bytes(), b"/"].concat();
        let first = self.paths.partition_point(|path| **path < *prefix);
        let below = self.paths[first..].iter().map_while(|path| path.strip_prefix(&*prefix));
        let names = below.filter_map(|rest| rest.split(|&byte| byte == b'/').next());
        names.filter(|name| !matches!(*name, b"" | b"." | b"..")).map(|name| OsStr::from_bytes(name).into()).collect()
    }

    /// A missing or damaged index tracks nothing.
    fn read(file: &Path) -> Self {
        let bytes = read(file).unwrap_or_default();
        let entries = OBJECT_NAME_BYTES.iter().find_map(|&name_bytes| entries(&bytes, name_bytes, file));
        let mut entries = entries.unwrap_or_default();
        entries.sort();
        let mut staged = Vec::new();
        for entry in &entries {
            staged.extend_from_slice(&entry.path);
            staged.push(0);
            staged.extend_from_slice(&entry.staged);
        }
        Self { paths: entries.into_iter().map(|entry| entry.path).collect(), staged: Digest::of(&staged) }
    }
}

/// The indexes that have been read, each kept until its file changes.
#[derive(Default)]
pub struct Indexes(Mutex<HashMap<PathBuf, (Stat, Arc<Index>)>>);

impl Indexes {
    pub fn of(&self, repository: &Repository) -> Arc<Index> {
        let file = repository.own.join("index");
        let stat = rustix::fs::stat(&file).map(|raw| Stat::new(&raw)).unwrap_or_default();
        if let Some((_, index)) = locked(&self.0).get(&file).filter(|(known, _)| known.vouches_for(&stat)) {
            return index.clone();
        }
        let stat = stat.before_reading();
        let index = Arc::new(Index::read(&file));
        locked(&self.0).insert(file, (stat, index.clone()));
        index
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    path: Box<[u8]>,
    /// The stage, the mode and the object's name.
    staged: Vec<u8>,
}

/// Gives the entries of an index, together with those of the shared index if it is split.
fn entries(bytes: &[u8], name_bytes: usize, file: &Path) -> Option<Vec<Entry>> {
    let (own, link) = parse(bytes, name_bytes)?;
    let Some(mut link) = link else { return Some(own) };
    let name: String = link.take(name_bytes)?.iter().map(|byte| format!("{byte:02x}")).collect();
    let Some(shared) = read(&file.with_file_name(format!("sharedindex.{name}"))) else { return Some(own) };
    let (deleted, replaced) = (link.bitmap()?, link.bitmap()?);
    let (mut own, mut all) = (own.into_iter(), Vec::new());
    for (position, mut entry) in parse(&shared, name_bytes)?.0.into_iter().enumerate() {
        if replaced.contains(&position) {
            entry.staged = own.next()?.staged;
        }
        if !deleted.contains(&position) {
            all.push(entry);
        }
    }
    all.extend(own);
    Some(all)
}

/// Gives the entries of one file, and its link to a shared index.
fn parse(bytes: &[u8], name_bytes: usize) -> Option<(Vec<Entry>, Option<Unread<'_>>)> {
    let mut unread = Unread(bytes.strip_prefix(b"DIRC")?);
    let (version, count) = (unread.number()?, unread.number()?);
    let (mut entries, mut path) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let left = unread.0.len();
        let mode = &unread.take(40)?[24..28];
        let object = unread.take(name_bytes)?;
        let flags = u16::from_be_bytes(unread.array()?);
        if flags & HAS_MORE_FLAGS != 0 {
            unread.take(2)?;
        }
        // From version 4 on, a path says only how it differs from the one before.
        let kept = if version >= 4 { path.len().checked_sub(unread.offset()?)? } else { 0 };
        path.truncate(kept);
        path.extend_from_slice(unread.text()?);
        if usize::from(flags & 0xfff) != path.len().min(0xfff) {
            return None;
        }
        if version < 4 {
            let taken = left - unread.0.len();
            unread.take(taken.next_multiple_of(8) - taken)?;
        }
        let staged = [&(flags & STAGE_BITS).to_be_bytes(), mode, object].concat();
        entries.push(Entry { path: path.as_slice().into(), staged });
    }
    let mut link = None;
    while unread.0.len() != name_bytes {
        let (signature, length) = (unread.take(4)?, unread.number()?);
        let extension = Unread(unread.take(length)?);
        if signature == b"link" {
            link = Some(extension);
        }
    }
    Some((entries, link))
}

struct Unread<'a>(&'a [u8]);

impl<'a> Unread<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn number(&mut self) -> Option<usize> {
        Some(u32::from_be_bytes(self.array()?) as usize)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        Some(&self.take(length + 1)?[..length])
    }

    /// Reads a number that takes as many bytes as it needs.
    fn offset(&mut self) -> Option<usize> {
        let mut value = 0usize;
        loop {
            let [byte] = self.array()?;
            value |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    /// Reads the positions in a compressed bitmap, in which each marker gives a run and then counts plain words.
    fn bitmap(&mut self) -> Option<HashSet<usize>> {
        /// No index that is read has room for this many entries.
        const MAX_BITS: usize = 1 << 24;
        let (bits, length) = (self.number()?.min(MAX_BITS), self.number()?);
        let mut words = Unread(self.take(length * 8)?);
        self.number()?;
        let (mut positions, mut next) = (HashSet::new(), 0);
        while let Some(marker) = words.array().map(u64::from_be_bytes) {
            let end = (next + (marker >> 1) as u32 as usize * 64).min(bits);
            if marker & 1 == 1 {
                positions.extend(next..end);
            }
            next = end;
            for _ in 0..marker >> 33 {
                let word = u64::from_be_bytes(words.array()?);
                positions.extend((0..64).filter(|bit| word >> bit & 1 == 1).map(|bit| next + bit));
                next += 64;
            }
        }
        Some(positions)
    }
}
