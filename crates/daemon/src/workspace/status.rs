//! What is uncommitted in a checkout.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;

use super::{Git, changes::lfs, path_of};

/// Each of these, in git's own folder, marks something that has been begun and not finished.
const UNDER_WAY: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Changed,
    /// It is gone, or git was told to stop tracking it.
    Removed,
    Untracked,
    /// An untracked folder that is a repository of its own.
    Repository,
    /// The index differs from `HEAD`, but the file does not.
    OnlyStaged,
    Unmerged,
}

/// Gives each path with its two letters. Git does not enter submodules, whose own config it would follow.
pub async fn letters(git: &Git, options: &[&str]) -> Result<Vec<([u8; 2], PathBuf)>> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
    let read = |entry: &Vec<u8>| Some((*entry.first_chunk()?, path_of(entry.get(3..)?).components().collect()));
    Ok(git.entries(&[&status, options].concat()).await?.iter().filter_map(read).collect())
}

pub async fn uncommitted(git: &Git) -> Result<BTreeMap<PathBuf, State>> {
    let (mut states, mut changed_twice) = (BTreeMap::new(), Vec::new());
    for (letters, path) in letters(git, &["--untracked-files=all"]).await? {
        let state = match &letters {
            b"??" if git.folder.join(&path).symlink_metadata().is_ok_and(|it| it.is_dir()) => State::Repository,
            b"??" => State::Untracked,
            b"AA" | b"DD" | [b'U', _] | [_, b'U'] => State::Unmerged,
            b"AD" => State::OnlyStaged,
            [b'D', _] | [_, b'D'] => State::Removed,
            _ => State::Changed,
        };
        // A path comes twice if it was removed from the index and is still there.
        if states.insert(path.clone(), state).is_some() {
            states.insert(path, State::Removed);
        } else if &letters == b"MM" {
            changed_twice.push(path);
        }
    }
    if !changed_twice.is_empty() {
        let count = ["diff-index", "-z", "--numstat", "--no-renames", "--ignore-submodules=dirty", "HEAD", "--"];
        let counted = git.entries(&count).await?;
        let differing: Vec<_> = counted.iter().filter_map(|it| it.splitn(3, |&byte| byte == b'\t').last()).collect();
        changed_twice.retain(|path| !differing.contains(&path.as_os_str().as_encoded_bytes()));
        states.extend(changed_twice.into_iter().map(|path| (path, State::OnlyStaged)));
    }
    let changed: Vec<_> =
        states.iter().filter(|(_, it)| **it == State::Changed).map(|(path, _)| path.clone()).collect();
    let compared = lfs::compare(git, "HEAD", &changed).await;
    states.retain(|path, _| compared.get(path) != Some(&true));
    Ok(states)
}

/// Names the rebase, merge or the like that is under way in the checkout.
pub async fn under_way(git: &Git) -> Result<Option<&'static str>> {
    let folder = git.own_folder().await?;
    Ok(UNDER_WAY.iter().find(|(name, _)| folder.join(name).exists()).map(|(_, what)| *what))
}
