//! The git worktrees that sayso makes for sessions.

mod commits;
mod copies;
mod ignored;
mod rebuildable;
mod removal;
mod survey;
#[cfg(test)]
mod tests;
mod work;

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, path::Path};

use anyhow::{Context, Result};
use sayso_protocol::{Refusal, Session, Worktree};

use super::{Environment, git::Git};

/// Names the worktree for a new session, below `parent`, and makes nothing yet.
pub async fn plan(session: &Session, parent: &Path, env: &Environment) -> Result<Worktree, Refusal> {
    let (Session { id, cwd, .. }, git) = (session, Git::for_user(env));
    let plan = async {
        git.text(&["--version"]).await?;
        let git = git.within(cwd);
        let repository = git.text(&["rev-parse", "--show-toplevel"]).await.with_context(|| {
            format!("{cwd} is not in a git repository that can be used; run in one, or leave --worktree out")
        })?;
        git.text(&["rev-parse", "--verify", "HEAD"]).await.ok().with_context(|| {
            format!("{repository} has no commit to start a worktree from; make one, or leave --worktree out")
        })?;
        // The folder is private, since the copied files hold secrets.
        DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
        let name = Path::new(&repository).file_name().unwrap_or_default().display();
        let path = parent.canonicalize()?.join(format!("{name}-{id}")).to_string_lossy().into();
        Ok(Worktree { path, branch: format!("sayso-{id}"), repository, base: None })
    };
    plan.await.map_err(refusal)
}

/// Makes the worktree with copies of the ignored files that fit `patterns`, and gives its folder that stands for `cwd`.
pub async fn make(worktree: &Worktree, cwd: &str, patterns: &[String], env: &Environment) -> Result<String> {
    let Worktree { path, branch, repository, .. } = worktree;
    let git = Git::for_user(env).within(repository);
    git.text(&["worktree", "add", "--quiet", "--no-track", "-b", branch, path, "HEAD"])
        .await
        .context("cannot make the worktree")?;
    ignored::copy(&git, path.as_ref(), patterns).await?;
    let subfolder = git.within(cwd).text(&["rev-parse", "--show-prefix"]).await?;
    let folder = format!("{path}/{subfolder}").trim_end_matches('/').to_string();
    // Git knows no folder that has no committed file.
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder}"))?;
    Ok(folder)
}

/// Removes a worktree and its branch. Without `force`, it does so only if no work would be lost.
pub async fn remove(worktree: &Worktree, force: bool, env: &Environment) -> Result<(), Refusal> {
    removal::remove(Git::for_user(env), worktree, force).await.map_err(refusal)
}

fn refusal(error: anyhow::Error) -> Refusal {
    error.downcast().unwrap_or_else(|error| Refusal::bad_request(format!("{error:#}")))
}
