//! A tree as the test itself reads it, without the store.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

#[derive(Clone, PartialEq)]
pub enum Item {
    File(Vec<u8>, u32),
    Link(PathBuf),
    Folder(u32),
}

pub type Picture = BTreeMap<PathBuf, Item>;

/// Each line of each file, with its line end, and the text of each link.
pub type Lines = BTreeSet<(PathBuf, String)>;

pub fn picture(folder: &Path) -> Picture {
    let mut found = Picture::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let metadata = path.symlink_metadata().unwrap();
        let mode = metadata.mode() & 0o7777;
        let item = if metadata.is_dir() {
            found.extend(picture(&path));
            Item::Folder(mode)
        } else if metadata.is_symlink() {
            Item::Link(path.read_link().unwrap())
        } else {
            Item::File(fs::read(&path).unwrap(), mode)
        };
        found.insert(path, item);
    }
    found
}

pub fn lines(picture: &Picture) -> Lines {
    let mut lines = Lines::new();
    for (path, item) in picture {
        let bytes = match item {
            Item::File(bytes, _) => bytes,
            Item::Link(text) => text.as_os_str().as_bytes(),
            Item::Folder(_) => continue,
        };
        lines.extend(
            bytes.split_inclusive(|&byte| byte == b'\n').map(|line| (path.clone(), line.escape_ascii().to_string())),
        );
    }
    lines
}

pub fn differing<'a>(one: &'a Picture, other: &'a Picture) -> BTreeSet<&'a PathBuf> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).collect()
}

impl fmt::Debug for Item {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(bytes, mode) => write!(out, "{mode:o} \"{}\"", bytes.escape_ascii()),
            Self::Link(text) => write!(out, "-> {text:?}"),
            Self::Folder(mode) => write!(out, "{mode:o} folder"),
        }
    }
}
