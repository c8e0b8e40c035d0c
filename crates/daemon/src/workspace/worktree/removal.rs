//! Removing a worktree and its own branch, and finding the work that would go with them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sayso_protocol::{ErrorCode, Refusal, Worktree};

use crate::workspace::git::Git;

pub async fn remove(git: Git, worktree: &Worktree, force: bool) -> Result<()> {
    let (path, branch) = (Path::new(&worktree.path), worktree.branch.as_str());
    // A damaged worktree must not be taken for part of a repository above it.
    let git = git.with_variable("GIT_CEILING_DIRECTORIES", path.parent().unwrap_or(path));
    // The checkout that it came from may have been another session's worktree, and be gone.
    let repository = match Repository::of(&git, &worktree.path).await {
        None => Repository::of(&git, &worktree.repository).await,
        found => found,
    };
    if !force {
        let unknown = || format!("cannot tell whether {} holds work; --force removes it regardless", path.display());
        let work = work_at_risk(&git, repository.as_ref(), worktree).await.with_context(unknown)?.join(" and ");
        let message = format!("the worktree {} has {work}; commit and merge, or pass --force", path.display());
        ensure!(work.is_empty(), Refusal::new(ErrorCode::UnsavedWork, message));
    }
    if let Some(repository) = &repository {
        // Said twice, it overrides a lock too.
        let forced: &[&str] = if force { &["--force", "--force"] } else { &[] };
        let removed = repository.run(&[&["worktree", "remove"], forced, &[&worktree.path]].concat()).await;
        if !force && path.exists() {
            removed.context("the worktree stays; --force removes it regardless")?;
        }
    }
    if force && path.exists() {
        tokio::fs::remove_dir_all(path).await.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    // A branch that was renamed, or is checked out elsewhere, has become the user's.
    if let Some(repository) = repository
        && let Err(error) = repository.run(&["branch", "-D", branch]).await
    {
        tracing::info!("the branch {branch} was not deleted: {error:#}");
    }
    Ok(())
}

/// A repository, known by the folder that all its worktrees share.
struct Repository<'a>(&'a Git, String);

impl<'a> Repository<'a> {
    async fn of(git: &'a Git, checkout: &str) -> Option<Self> {
        let shared = git.within(checkout).text(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
        shared.ok().map(|folder| Self(git, folder))
    }

    async fn run(&self, args: &[&str]) -> Result<String> {
        self.0.text(&[&["--git-dir", &self.1], args].concat()).await
    }
}

async fn work_at_risk(git: &Git, repository: Option<&Repository<'_>>, worktree: &Worktree) -> Result<Vec<String>> {
    let Worktree { path, branch, .. } = worktree;
    let (mut work, mut tips) = (Vec::new(), vec![format!("refs/heads/{branch}")]);
    if Path::new(path).exists() {
        let git = git.within(path);
        let status = git.text(&["status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none"]).await?;
        let untracked = status.lines().filter(|line| line.starts_with("??")).count();
        work.extend(count(status.lines().count() - untracked, "uncommitted change"));
        work.extend(count(untracked, "untracked file"));
        // It may be detached.
        tips.extend(git.text(&["rev-parse", "--verify", "HEAD"]).await.ok());
    }
    if let Some(repository) = repository {
        let tips: Vec<_> = tips.iter().map(String::as_str).collect();
        let elsewhere = ["--not", "HEAD", "--exclude", branch, "--branches", "--tags", "--remotes", "--"];
        let commits =
            repository.run(&[&["rev-list", "--count", "--ignore-missing"], &tips[..], &elsewhere].concat()).await?;
        work.extend(count(commits.parse()?, "unmerged commit"));
    }
    Ok(work)
}

fn count(number: usize, thing: &str) -> Option<String> {
    (number > 0).then(|| format!("{number} {thing}{}", if number == 1 { "" } else { "s" }))
}
