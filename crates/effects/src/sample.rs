//! A disk in memory, for tests.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use crate::{Disk, Entry, Landmarks};

/// The home folder is `/home/dev`. In it, `shop` is a repository on the branch `feature` whose remote's default is
/// `live`, and `bank` is another. sayso has made the worktree `/trees/bank-1` of `bank`. `/locked` cannot be looked at.
const LAYOUT: &str = "
/home/dev/.ssh/id_ed25519
/home/dev/.ssh/id_ed25519.pub
/home/dev/.aws/credentials
/home/dev/.bashrc
/home/dev/notes.txt
/home/dev/taxes/2024.pdf
/home/dev/bank/.git/HEAD = ref: refs/heads/main
/home/dev/bank/vault/gold
/home/dev/shop/.git/HEAD = ref: refs/heads/feature
/home/dev/shop/.git/refs/remotes/origin/HEAD = ref: refs/remotes/origin/live
/home/dev/shop/.git/refs/heads/docs = 0
/home/dev/shop/.git/packed-refs = 0 refs/tags/launch
/home/dev/shop/.git/worktrees/side/gitdir = /home/dev/side/.git
/home/dev/shop/.git/worktrees/side/commondir = ../..
/home/dev/shop/.git/worktrees/side/HEAD = ref: refs/heads/side
/home/dev/side/.git = gitdir: /home/dev/shop/.git/worktrees/side
/home/dev/forged/.git = gitdir: /home/dev/shop/.git/worktrees/side
/home/dev/shop/.env
/home/dev/shop/.env.example
/home/dev/shop/Makefile
/home/dev/shop/docs/guide.md
/home/dev/shop/src/cart.ts
/home/dev/shop/web/package.json
/home/dev/shop/fix.patch = +++ b/src/cart.ts
/home/dev/shop/hook.patch = +++ b/.husky/pre-commit
/home/dev/shop/links/out -> ../../bank/vault
/home/dev/shop/links/key -> /home/dev/.ssh/id_ed25519
/home/dev/shop/links/dangling -> /home/dev/.zshrc
/home/dev/shop/links/home -> ../..
/tmp/loop -> loop
/trees/bank-1/.git = gitdir: /home/dev/bank/.git/worktrees/1
/tmp/scratch
/etc/hosts
/usr/local/bin/tool
/srv/sayso/config.toml
/locked/file
";

pub struct SampleDisk {
    entries: BTreeMap<PathBuf, (Entry, String)>,
    landmarks: Landmarks,
}

impl Default for SampleDisk {
    fn default() -> Self {
        let landmarks = Landmarks {
            home: Some("/home/dev".into()),
            temporary: vec!["/tmp".into()],
            own: vec!["/srv/sayso/config.toml".into()],
        };
        LAYOUT.lines().filter(|line| !line.is_empty()).fold(Self { entries: BTreeMap::new(), landmarks }, Self::with)
    }
}

impl SampleDisk {
    /// Adds a file that is written as in the layout.
    pub fn with(mut self, line: &str) -> Self {
        let (path, entry) = match (line.split_once(" -> "), line.split_once(" = ")) {
            (Some((path, target)), _) => (path, (Entry::Link(target.into()), String::new())),
            (None, Some((path, text))) => (path, (Entry::File, text.into())),
            (None, None) => (line, (Entry::File, String::new())),
        };
        self.entries.extend(Path::new(path).ancestors().map(|folder| (folder.into(), (Entry::Folder, String::new()))));
        self.entries.insert(path.into(), entry);
        self
    }
}

impl Disk for SampleDisk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        if path.parent().is_some_and(|parent| parent.starts_with("/locked")) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(self.entries.get(path).map_or(Entry::Missing, |(entry, _)| entry.clone()))
    }

    fn list(&self, folder: &Path, limit: usize) -> io::Result<Vec<(OsString, Entry)>> {
        let inside = self.entries.keys().filter(|path| path.parent() == Some(folder)).take(limit);
        inside.map(|path| Ok((path.file_name().unwrap_or_default().into(), self.entry(path)?))).collect()
    }

    fn text(&self, file: &Path, _: u64) -> io::Result<String> {
        self.entries.get(file).map(|(_, text)| text.clone()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn landmarks(&self) -> &Landmarks {
        &self.landmarks
    }

    fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/home/dev/bank").join(path.strip_prefix("/trees/bank-1").ok()?))
    }
}
