//! Pushing a session's branch, for a pull request.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};

use super::Act;

/// What a pull request would hold.
pub struct Outgoing {
    pub checkout: PathBuf,
    pub branch: String,
    pub tip: String,
    /// The branch that a worktree came from.
    pub base: Option<String>,
}

impl Act<'_> {
    pub async fn outgoing(&self) -> Result<Outgoing> {
        let git = &self.task.git;
        let branch = git.branch().await.context("no branch is checked out; switch to one")?;
        self.check_all_is_committed().await?;
        let tip = git.tip(&branch).await.with_context(|| format!("{branch} has no commit"))?;
        Ok(Outgoing { checkout: git.folder.clone(), branch, tip, base: self.task.base().await })
    }

    /// Pushes the branch under its own name, never by force. It gives a title and a body for its pull request.
    pub async fn push(
        &self,
        Outgoing { branch, tip, .. }: &Outgoing,
        remote: &str,
        base: &str,
    ) -> Result<(String, String)> {
        let git = &self.task.git;
        let known = git.commit(&format!("refs/remotes/{remote}/{base}")).await.or(git.tip(base).await);
        let known = known.with_context(|| format!("git does not know the branch {base}; fetch it"))?;
        ensure!(!git.is_ancestor(tip, &known).await, "{branch} has no commit that {base} lacks");
        ensure!(git.tip(branch).await.as_ref() == Some(tip), "{branch} has moved meanwhile; look at it, and try again");
        let reference = format!("refs/heads/{branch}:refs/heads/{branch}");
        let push = ["push", "--quiet", "--set-upstream", "--no-follow-tags", "--recurse-submodules=no", "--"];
        let pushed = self.git.act(&[&push[..], &[remote, &reference]].concat()).await;
        pushed.map_err(|error| anyhow!("{branch} was not pushed:\n{error:#}"))?;
        let local = git.tip(base).await.unwrap_or(known.clone());
        self.summary(tip, &[&known, &local]).await
    }
}
