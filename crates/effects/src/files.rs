//! One call's look at the disk, which is remembered and bounded.

use std::{
    collections::HashMap,
    ffi::OsString,
    io,
    path::{Component, Path, PathBuf},
    rc::Rc,
};

use crate::{
    Disk, Entry,
    limits::{MAX_FILE_BYTES, MAX_LINKS, MAX_LISTED_NAMES, MAX_LOOKUPS},
};

pub struct Files<'a> {
    pub disk: &'a dyn Disk,
    entries: HashMap<PathBuf, Entry>,
    listings: HashMap<PathBuf, Rc<[OsString]>>,
    texts: HashMap<PathBuf, Option<Rc<str>>>,
    lookups: usize,
    listed_names: usize,
    /// Why what was seen may not be the whole truth.
    pub trouble: Option<String>,
}

impl<'a> Files<'a> {
    pub fn new(disk: &'a dyn Disk) -> Self {
        let (entries, listings, texts) = Default::default();
        Self { disk, entries, listings, texts, lookups: 0, listed_names: 0, trouble: None }
    }

    /// Gives an absolute path with its links followed and its `..` resolved, even if its end does not exist.
    pub fn real(&mut self, path: &Path) -> PathBuf {
        self.trail(path).pop().unwrap_or_default()
    }

    /// Gives each spelling that a path takes as its links are followed in turn. The last is the real path.
    pub fn trail(&mut self, path: &Path) -> Vec<PathBuf> {
        let (mut trail, mut path) = (Vec::new(), path.to_owned());
        loop {
            let (reached, followed) = self.up_to_link(&path);
            trail.push(reached);
            match followed {
                Some(next) if trail.len() <= MAX_LINKS => path = next,
                Some(_) => break self.note(format!("a path leads through more than {MAX_LINKS} links")),
                None => break,
            }
        }
        trail
    }

    /// Resolves a path as far as its first link. It gives that spelling, and the one with the link followed.
    fn up_to_link(&mut self, path: &Path) -> (PathBuf, Option<PathBuf>) {
        let (mut real, mut parts) = (PathBuf::new(), path.components());
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                real.pop();
            } else if part != Component::CurDir {
                real.push(part);
            }
            // A link under /proc would lead to this process's files, and not to the command's.
            if real.starts_with("/proc") && real.iter().count() > 3 {
                return (real.iter().chain(parts.as_path()).collect(), None);
            }
            if !real.starts_with("/proc")
                && let Entry::Link(target) = self.entry(&real)
            {
                let followed = real.parent().unwrap_or(&real).join(target).join(parts.as_path());
                return (sayso_system::normalized(real.join(parts.as_path())), Some(followed));
            }
        }
        (real, None)
    }

    pub fn is_folder(&mut self, path: &Path) -> bool {
        let real = self.real(path);
        self.entry(&real) == Entry::Folder
    }

    pub fn exists(&mut self, path: &Path) -> bool {
        self.entry(path) != Entry::Missing
    }

    /// Gives the root of the repository that a real folder is in.
    pub fn repository_root(&mut self, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().find(|folder| self.exists(&folder.join(".git"))).map(Into::into)
    }

    /// Gives the root of the repository that a real folder is in, or else the folder itself. A repository of the whole
    /// home folder does not count.
    pub fn project_of(&mut self, folder: &Path) -> PathBuf {
        self.repository_root(folder).filter(|root| !self.is_too_broad(root)).unwrap_or_else(|| folder.into())
    }

    /// Says whether a folder holds too much to be a project.
    pub fn is_too_broad(&self, folder: &Path) -> bool {
        folder.parent().is_none()
            || self.disk.landmarks().temporary.iter().any(|it| it == folder)
            || self.disk.landmarks().home.as_ref().is_some_and(|home| home.starts_with(folder))
    }

    pub fn names_in(&mut self, folder: &Path) -> Rc<[OsString]> {
        let real = self.real(folder);
        if let Some(names) = self.listings.get(&real) {
            return names.clone();
        }
        let room = MAX_LISTED_NAMES.saturating_sub(self.listed_names);
        let listed = if self.entry(&real) == Entry::Folder { self.disk.list(&real, room + 1) } else { Ok(Vec::new()) };
        let listed = self.readable(&real, listed).unwrap_or_default();
        self.listed_names += listed.len();
        if listed.len() > room {
            self.note(format!("its wildcards range over more than {MAX_LISTED_NAMES} names"));
        }
        let names: Rc<[OsString]> = listed.iter().map(|(name, _)| name.clone()).collect();
        self.entries.extend(listed.into_iter().map(|(name, entry)| (real.join(name), entry)));
        self.listings.insert(real, names.clone());
        names
    }

    /// Gives a file's text, or nothing if there is no such file.
    pub fn text(&mut self, file: &Path) -> Option<Rc<str>> {
        let real = self.real(file);
        if !self.texts.contains_key(&real) {
            let read = (self.entry(&real) == Entry::File).then(|| self.disk.text(&real, MAX_FILE_BYTES));
            let text = read.and_then(|read| self.readable(&real, read)).map(Into::into);
            self.texts.insert(real.clone(), text);
        }
        self.texts.get(&real)?.clone()
    }

    pub fn note(&mut self, trouble: String) {
        self.trouble.get_or_insert(trouble);
    }

    fn entry(&mut self, path: &Path) -> Entry {
        if let Some(entry) = self.entries.get(path) {
            return entry.clone();
        }
        let is_empty = |parent| matches!(self.entries.get(parent), Some(Entry::Missing | Entry::File));
        if path.parent().is_some_and(is_empty) {
            return Entry::Missing;
        }
        self.lookups += 1;
        if self.lookups > MAX_LOOKUPS {
            self.note(format!("it names more than {MAX_LOOKUPS} paths"));
            return Entry::Missing;
        }
        let entry = self.disk.entry(path);
        let entry = self.readable(path, entry).unwrap_or(Entry::Missing);
        self.entries.insert(path.into(), entry.clone());
        entry
    }

    fn readable<T>(&mut self, path: &Path, result: io::Result<T>) -> Option<T> {
        result.map_err(|error| self.note(format!("sayso cannot look at {}: {}", path.display(), error.kind()))).ok()
    }
}
