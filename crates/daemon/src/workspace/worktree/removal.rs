//! Removing a worktree and its own branch.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sayso_protocol::{ErrorCode, Refusal, Worktree};

use super::work;
use crate::workspace::git::Git;

pub async fn remove(git: Git, worktree: &Worktree, force: bool) -> Result<()> {
    let (path, branch) = (Path::new(&worktree.path), worktree.branch.as_str());
    // A damaged worktree must not be taken for part of a repository above it.
    let git = git.with_variable("GIT_CEILING_DIRECTORIES", path.parent().unwrap_or(path));
    // The checkout that it came from may have been another session's worktree, and be gone.
    let repository = match repository_of(&git, &worktree.path).await {
        None => repository_of(&git, &worktree.repository).await,
        found => found,
    };
    if !force {
        let unknown = || format!("cannot tell whether {} holds work; --force removes it regardless", path.display());
        let work = work::at_risk(&git, repository.as_ref(), worktree).await.with_context(unknown)?.join("; ");
        let message =
            format!("the worktree {} has {work}. Merge or move what you need, or pass --force", path.display());
        ensure!(work.is_empty(), Refusal::new(ErrorCode::UnsavedWork, message));
    }
    if let Some(repository) = &repository {
        // Git needs it once for submodules, which were searched above. Said twice, it overrides a lock too.
        let forced: &[&str] = if force { &["--force", "--force"] } else { &["--force"] };
        let removed = repository.text(&[&["worktree", "remove"], forced, &[&worktree.path]].concat()).await;
        if !force && path.exists() {
            removed.context("the worktree stays; --force removes it regardless")?;
        }
    }
    if force && path.exists() {
        tokio::fs::remove_dir_all(path).await.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    // A branch that was renamed, or is checked out elsewhere, has become the user's.
    if let Some(repository) = repository
        && let Err(error) = repository.text(&["branch", "-D", branch]).await
    {
        tracing::info!("the branch {branch} was not deleted: {error:#}");
    }
    Ok(())
}

/// Gives git for the repository of a checkout, such that it outlasts that checkout.
async fn repository_of(git: &Git, checkout: &str) -> Option<Git> {
    Some(git.clone().with_variable("GIT_DIR", git.within(checkout).shared_folder().await.ok()?))
}
