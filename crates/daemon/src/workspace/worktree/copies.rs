//! Remembering what was copied into a worktree, so that a copy which nobody edited is not taken for work.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::workspace::{digest, git::Git};

/// It lies in git's own folder for the worktree, and so goes with it.
const RECORD: &str = "sayso-copies.json";

pub struct Copies {
    worktree: PathBuf,
    origin: PathBuf,
    /// Each file's digest when it was copied, by its path from the top.
    digests: BTreeMap<String, String>,
}

impl Copies {
    /// Notes these files of the worktree in which `git` runs, as they are now.
    pub async fn note(git: &Git, files: &[PathBuf]) -> Result<()> {
        let entry =
            |file: &PathBuf| Some((file.to_str()?.to_string(), digest(&git.folder.join(file)).unwrap_or_default()));
        let digests: BTreeMap<_, _> = tokio::task::block_in_place(|| files.iter().filter_map(entry).collect());
        Ok(fs::write(git.own_folder().await?.join(RECORD), serde_json::to_vec(&digests)?)?)
    }

    /// With no record, a copy is known only by being equal to its original.
    pub async fn recall(git: &Git, origin: &Path) -> Result<Self> {
        let record = fs::read(git.own_folder().await?.join(RECORD)).unwrap_or_default();
        let digests = serde_json::from_slice(&record).unwrap_or_default();
        Ok(Self { worktree: git.folder.clone(), origin: origin.into(), digests })
    }

    /// Says whether the file at this path from the top was copied.
    pub fn has(&self, path: &Path) -> bool {
        path.to_str().is_some_and(|path| self.digests.contains_key(path))
    }

    /// Says whether the file is as it was copied, or as its original is now. A copy whose original is gone is the last.
    pub fn is_spare(&self, file: &Path) -> bool {
        let Ok(path) = file.strip_prefix(&self.worktree) else { return false };
        let original = self.origin.join(path);
        if !original.canonicalize().is_ok_and(|end| end.is_file() && !end.starts_with(&self.worktree)) {
            return false;
        }
        let Ok(now) = digest(file) else { return false };
        path.to_str().and_then(|path| self.digests.get(path)) == Some(&now)
            || digest(&original).is_ok_and(|it| it == now)
    }
}
