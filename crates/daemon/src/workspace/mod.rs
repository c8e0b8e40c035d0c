//! A session's checkout: its worktree, and what has changed in it. Every use of git goes through [`git::Git`].

pub mod changes;
mod git;
pub mod worktree;

use std::{collections::BTreeMap, path::Path};

use git::Git;
pub use git::REDIRECTIONS;

type Environment = BTreeMap<String, String>;

/// Says whether a remote branch is at the folder's `HEAD`, as it is after a push that worked.
pub async fn head_is_pushed(folder: &Path, env: &Environment) -> bool {
    !Git::for_user(env).within(folder).words(&["for-each-ref", "--points-at=HEAD", "refs/remotes"]).await.is_empty()
}
