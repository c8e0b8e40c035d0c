//! The git worktrees that sayso makes for sessions.

mod branch;
mod commits;
mod copies;
mod ignored;
mod rebuildable;
mod removal;
mod submodules;
mod survey;
#[cfg(test)]
mod tests;
mod work;

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, path::Path};

use anyhow::{Context, Result};
pub(super) use commits::unmerged;
pub(super) use copies::Copies;
use sayso_protocol::{Refusal, Session, Worktree};

use super::{Environment, git::Git, refusal};

/// A worktree that has been made.
pub struct Made {
    /// Its folder that stands for the one that the session was started in.
    pub cwd: String,
    /// What is missing from it.
    pub troubles: Vec<String>,
}

/// Names the worktree for a new session, below `parent`, and makes nothing yet. `name` is one that the user gave.
pub async fn plan(
    session: &Session,
    name: Option<&str>,
    parent: &Path,
    env: &Environment,
) -> Result<Worktree, Refusal> {
    let (Session { id, cwd, .. }, git) = (session, Git::for_user(env));
    let plan = async {
        git.text(&["--version"]).await?;
        let git = git.within(cwd);
        let place = if is_bare(&git).await { "--absolute-git-dir" } else { "--show-toplevel" };
        let repository = git.text(&["rev-parse", place]).await.with_context(|| {
            format!("{cwd} is not in a git repository that can be used; run in one, or leave --worktree out")
        })?;
        git.commit("HEAD").await.with_context(|| {
            format!("{repository} has no commit to start a worktree from; make one, or leave --worktree out")
        })?;
        // The folder is private, since the copied files hold secrets.
        DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
        // A bare repository may be "shop.git", or "shop/.bare".
        let project = repository.rsplit('/').find(|name| ![".git", ".bare"].contains(name)).unwrap_or_default();
        let path = parent.canonicalize()?.join(format!("{}-{id}", project.trim_end_matches(".git")));
        let references = ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"];
        let branch = match name {
            Some(name) => branch::for_name(name, &git.words(&references).await),
            None => format!("sayso-{id}"),
        };
        Ok(Worktree { path: path.to_string_lossy().into(), branch, base: git.branch().await, repository })
    };
    plan.await.map_err(refusal)
}

/// Makes the worktree, with its submodules and with copies of the ignored files that fit `patterns`.
pub async fn make(worktree: &Worktree, cwd: &str, patterns: &[String], env: &Environment) -> Result<Made> {
    let Worktree { path, branch, repository, .. } = worktree;
    let git = Git::for_user(env).within(repository);
    git.text(&["worktree", "add", "--quiet", "--no-track", "-b", branch, path, "HEAD"])
        .await
        .context("cannot make the worktree")?;
    let troubles = submodules::fill(&git.within(path), repository.as_ref()).await;
    if !is_bare(&git).await {
        ignored::copy(&git, path.as_ref(), patterns).await?;
    }
    let subfolder = git.within(cwd).text(&["rev-parse", "--show-prefix"]).await?;
    let cwd = format!("{path}/{subfolder}").trim_end_matches('/').to_string();
    // Git knows no folder that has no committed file.
    std::fs::create_dir_all(&cwd).with_context(|| format!("cannot create {cwd}"))?;
    Ok(Made { cwd, troubles })
}

async fn is_bare(git: &Git) -> bool {
    git.words(&["rev-parse", "--is-bare-repository"]).await == ["true"]
}

/// Removes a worktree and its branch. Without `force`, it does so only if no work would be lost.
pub async fn remove(worktree: &Worktree, force: bool, env: &Environment) -> Result<(), Refusal> {
    removal::remove(Git::for_user(env), worktree, force).await.map_err(refusal)
}
