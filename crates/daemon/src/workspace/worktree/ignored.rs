//! Copying the ignored files that a checkout needs, such as `.env`, into a new worktree.

use std::{collections::BTreeSet, ffi::OsStr, fs, io, os::unix::ffi::OsStrExt, path::Path};

use anyhow::{Context, Result};
use tokio::task::block_in_place;

use super::copies::Copies;
use crate::workspace::git::Git;

/// Copies from the checkout in which `git` runs.
pub async fn copy(git: &Git, worktree: &Path, patterns: &[String]) -> Result<()> {
    let repository = &git.folder;
    let matching = |keep: fn(&&String) -> bool| {
        list(git, patterns.iter().filter(keep).map(|pattern| format!("--exclude={pattern}")).collect())
    };
    // A folder that is ignored as a whole is one entry here, which ends in a slash.
    let ignored = list(git, vec!["--exclude-standard".into(), "--directory".into()]).await?;
    let in_ignored_folder =
        |file: &[u8]| (0..file.len()).any(|end| file[end] == b'/' && ignored.contains(&file[..=end]));
    // Only a path reaches into such a folder, or ".env*" would bring scraps of node_modules along.
    let by_path = matching(|pattern| pattern.contains('/')).await?;
    let mut copied = Vec::new();
    for file in matching(|_| true).await? {
        let wanted = ignored.contains(&file) || by_path.contains(&file) && in_ignored_folder(&file);
        // Another repository inside this one is listed as a folder.
        if wanted && !file.ends_with(b"/") {
            let file = Path::new(OsStr::from_bytes(&file));
            block_in_place(|| copy_file(repository, &repository.join(file), &worktree.join(file)))
                .with_context(|| format!("cannot copy {}; see \"copy\" under [worktree]", file.display()))?;
            copied.push(file.to_path_buf());
        }
    }
    Copies::note(&git.within(worktree), &copied).await
}

/// Lists the untracked files that these options of `git ls-files` count as ignored.
async fn list(git: &Git, options: Vec<String>) -> Result<BTreeSet<Vec<u8>>> {
    if options.is_empty() {
        return Ok(BTreeSet::new());
    }
    let args = [["ls-files", "-z", "--others", "--ignored"].map(String::from).to_vec(), options].concat();
    Ok(git.bytes(&args).await?.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(Vec::from).collect())
}

fn copy_file(repository: &Path, from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let Ok(target) = from.read_link() else { return fs::copy(from, to).map(drop) };
    // A relative link that leaves the repository would lead nowhere from the worktree.
    let outside = from.canonicalize().ok().filter(|end| !end.starts_with(repository));
    std::os::unix::fs::symlink(outside.unwrap_or(target), to)
}
