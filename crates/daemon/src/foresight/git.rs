//! The questions that a look ahead puts to git. None of them writes to the repository.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use anyhow::Result;
use sayso_effects::harm::Clean;

use super::bounds::Allowance;
use crate::workspace::Git;

/// Looking into a submodule would run git there, with that repository's own filters.
const NO_SUBMODULES: &str = "--ignore-submodules=all";

/// The checkouts that have been opened, by the folder that was asked for.
#[derive(Default)]
pub struct Repositories(HashMap<PathBuf, Option<Git>>);

impl Repositories {
    pub fn holding(&mut self, folder: &Path, allowance: &mut Allowance) -> Result<Option<Checkout>> {
        let Some(root) = folder.ancestors().find(|it| it.join(".git").exists()).filter(|_| folder.is_dir()) else {
            return Ok(None);
        };
        if !self.0.contains_key(root) {
            self.0.insert(root.into(), allowance.wait_for_git(Git::for_reading(root))?);
        }
        Ok(self.0[root].as_ref().map(|git| Checkout { top: git.folder.clone(), git: git.within(folder) }))
    }
}

/// A checkout as it is seen from one of its folders. The paths that it gives are absolute.
pub struct Checkout {
    top: PathBuf,
    git: Git,
}

#[derive(Clone, Copy)]
pub struct Edit {
    /// The index has a version that `HEAD` does not.
    pub is_staged: bool,
    /// The file is not as the index has it.
    pub is_unstaged: bool,
}

/// How the index differs from a commit at one path.
#[derive(Clone, Copy, PartialEq)]
pub enum Difference {
    Extra,
    Lacking,
    Changed,
}

impl Checkout {
    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn folder(&self) -> &Path {
        &self.git.folder
    }

    async fn output(&self, words: &[&str], specs: &[OsString]) -> Result<Vec<u8>> {
        let words = words.iter().chain(&["--"]).map(OsStr::new);
        self.git.bytes(&words.chain(specs.iter().map(OsString::as_os_str)).collect::<Vec<_>>()).await
    }

    fn path(&self, from_top: &[u8]) -> PathBuf {
        self.top.join(OsStr::from_bytes(from_top))
    }

    pub async fn commit(&self, name: &str) -> Result<Option<String>> {
        let peeled = format!("{name}^{{commit}}");
        Ok(self.git.words(&["rev-parse", "-q", "--verify", "--end-of-options", &peeled]).await.pop())
    }

    pub async fn commits_since(&self, commit: &str) -> Result<u64> {
        let count = self.git.words(&["rev-list", "--count", &format!("{commit}..HEAD")]).await.pop();
        Ok(count.and_then(|count| count.parse().ok()).unwrap_or(0))
    }

    pub async fn tracked(&self, specs: &[OsString]) -> Result<Vec<PathBuf>> {
        Ok(entries(&self.output(&["ls-files", "-z", "--full-name"], specs).await?).map(|it| self.path(it)).collect())
    }

    /// Gives the tracked files that differ from `HEAD`.
    pub async fn edits(&self, specs: &[OsString]) -> Result<BTreeMap<PathBuf, Edit>> {
        let words = ["status", "--porcelain=v1", "-z", "--untracked-files=no", "--no-renames", NO_SUBMODULES];
        let edit = |entry: &[u8]| {
            let [staged, unstaged, _, path @ ..] = entry else { return None };
            Some((self.path(path), Edit { is_staged: !b" D".contains(staged), is_unstaged: *unstaged != b' ' }))
        };
        Ok(entries(&self.output(&words, specs).await?).filter_map(edit).collect())
    }

    /// With no commit, all that the index has is extra.
    pub async fn differences(&self, commit: Option<&str>, specs: &[OsString]) -> Result<BTreeMap<PathBuf, Difference>> {
        let Some(commit) = commit else {
            let whole = [":/".into()];
            let tracked = self.tracked(if specs.is_empty() { &whole } else { specs }).await?;
            return Ok(tracked.into_iter().map(|path| (path, Difference::Extra)).collect());
        };
        let words = ["diff-index", "--cached", "-z", "--name-status", "--no-renames", NO_SUBMODULES, commit];
        let output = self.output(&words, specs).await?;
        let difference = |pair: &[&[u8]]| {
            let how = match *pair.first()? {
                b"A" => Difference::Extra,
                b"D" => Difference::Lacking,
                _ => Difference::Changed,
            };
            Some((self.path(pair.get(1)?), how))
        };
        Ok(entries(&output).collect::<Vec<_>>().chunks(2).filter_map(difference).collect())
    }

    /// Gives the files below the folder that git could bring back as they are.
    pub async fn held(&self) -> Result<HashSet<PathBuf>> {
        let here = [".".into()];
        let (tracked, edits) = tokio::try_join!(self.git.tracked(), self.edits(&here))?;
        let watched = tracked.into_iter().filter(|it| !it.is_unwatched).map(|it| self.folder().join(it.path));
        Ok(watched.filter(|path| edits.get(path).is_none_or(|edit| !edit.is_unstaged)).collect())
    }

    /// Gives what `git clean` would remove, by its own dry run.
    pub async fn cleaned(&self, clean: &Clean, specs: &[OsString]) -> Result<Vec<PathBuf>> {
        if clean.forces == 0 && self.git.words(&["config", "--type=bool", "clean.requireForce"]).await != ["false"] {
            return Ok(Vec::new());
        }
        let mut words = vec!["clean", "--dry-run"];
        words.extend(std::iter::repeat_n("--force", clean.forces.min(2)).chain(clean.flags.iter().map(String::as_str)));
        let output = self.output(&words, specs).await?;
        let removed = output.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"Would remove "));
        let path = |name| sayso_system::normalized(self.folder().join(OsString::from_vec(unquoted(name))));
        Ok(removed.map(path).collect())
    }
}

fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

/// Reads a name that git may have quoted as C would.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let [b'"', inside @ .., b'"'] = name else { return name.into() };
    let (mut bytes, mut inside) = (Vec::new(), inside.iter().copied());
    while let Some(byte) = inside.next() {
        bytes.push(match if byte == b'\\' { inside.next() } else { None } {
            None => byte,
            Some(first @ b'0'..=b'3') => inside.by_ref().take(2).fold(first & 7, |sum, digit| sum << 3 | digit & 7),
            Some(letter) => b"abtnvfr".iter().zip(7..).find(|(it, _)| **it == letter).map_or(letter, |(_, code)| code),
        });
    }
    bytes
}
