//! Merging a worktree's branch into the one that it came from.

use anyhow::{Context, Result, ensure};
use sayso_protocol::{Merged, Refusal};

use super::{
    Act, landing, message, named,
    trial::{Outcome, Trial},
};
use crate::workspace::{Task, worktree::unmerged};

/// The two ends of a merge.
pub struct Route {
    pub branch: String,
    pub tip: String,
    pub base: String,
    pub base_tip: String,
}

impl Route {
    pub async fn of(task: &Task) -> Result<Self> {
        let (git, name) = (&task.git, &task.session.name);
        ensure!(task.session.worktree.is_some(), "{name} has no worktree, so its commits are already on your branch");
        let branch = git.branch().await.context("the worktree is on no branch; switch to one there")?;
        let base = task.base().await.context("the worktree came from no branch; merge it with git")?;
        ensure!(branch != base, "the worktree is on {base} itself, so there is nothing to merge");
        let tip = git.tip(&branch).await.with_context(|| format!("{branch} has no commit"))?;
        let base_tip = git.tip(&base).await.with_context(|| format!("the branch {base} is gone; merge with git"))?;
        Ok(Self { branch, tip, base, base_tip })
    }

    /// Counts the commits whose work the base lacks.
    pub async fn unmerged(&self, task: &Task) -> Result<usize> {
        unmerged(&task.git, std::slice::from_ref(&self.tip), &[&self.base_tip]).await
    }

    pub fn nothing_to_merge(&self) -> String {
        format!("{} already has all the work of {}", self.base, self.branch)
    }
}

impl Act<'_> {
    /// If the result has conflicts, nothing has changed.
    pub async fn merge(&self, squash: bool, given: Option<&str>) -> Result<Merged> {
        let route = Route::of(self.task).await?;
        let left_out = self.check_all_is_committed().await?;
        ensure!(route.unmerged(self.task).await? > 0, route.nothing_to_merge());
        let Route { branch, tip, base, base_tip } = &route;
        landing::checkout_of(&self.git, base).await?;
        let (into, branch) = (base.clone(), branch.clone());
        let merged = Merged { branch, into, commit: None, conflicts: Vec::new(), resolve_prompt: None, left_out };
        let message = match given {
            None if !squash => format!("Merge branch '{}' into {base}", merged.branch),
            None => self.squash_message(&route).await?,
            given => message(self.task, given)?,
        };
        let forward = self.git.text(&["config", "--type=bool-or-str", "merge.ff"]).await.unwrap_or_default();
        let is_ahead = self.git.is_ancestor(base_tip, tip).await;
        ensure!(
            squash || is_ahead || forward != "only",
            "merge.ff is \"only\" and {base} has moved on; rebase, or squash"
        );
        let attempt = async {
            let outcome = match is_ahead && !squash && given.is_none() && forward != "false" {
                true => Outcome::Commit(tip.clone()),
                false => Trial::at(base_tip, self).await?.merge(tip, squash, &message).await?,
            };
            if let Outcome::Commit(commit) = &outcome {
                landing::land(&self.git, base, base_tip, commit, &format!("merge {}", merged.branch)).await?;
            }
            anyhow::Ok(outcome)
        };
        Ok(match attempt.await {
            Ok(Outcome::Commit(commit)) => Merged { commit: Some(commit), ..merged },
            Ok(Outcome::Conflicts(conflicts)) => {
                Merged { resolve_prompt: Some(resolve_prompt(&route, &conflicts)), conflicts, ..merged }
            }
            Err(error) if error.is::<Refusal>() => return Err(error),
            Err(error) => anyhow::bail!("nothing was merged:\n{error:#}"),
        })
    }

    /// One commit keeps its message. Several are listed under the session's task.
    async fn squash_message(&self, route: &Route) -> Result<String> {
        let (subject, body) = self.summary(&route.tip, &[&route.base_tip]).await?;
        Ok(format!("{subject}\n\n{body}"))
    }

    /// Gives a subject and a body for the commits that are behind `tip` and not behind the `others`.
    pub(super) async fn summary(&self, tip: &str, others: &[&str]) -> Result<(String, String)> {
        let log = ["log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", tip, "--not"];
        let messages = self.task.git.entries(&[&log, others, &["--"]].concat()).await?;
        let parts = |message: &Vec<u8>| {
            let message = String::from_utf8_lossy(message);
            let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
            (subject.to_string(), body.trim().to_string())
        };
        Ok(match &messages[..] {
            [only] => parts(only),
            all => (message(self.task, None)?, all.iter().map(|it| format!("- {}\n", parts(it).0)).collect()),
        })
    }
}

fn resolve_prompt(Route { branch, base, .. }: &Route, conflicts: &[String]) -> String {
    let command = format!("git merge {}", shlex::try_quote(base).unwrap_or_default());
    let prompt = format!(
        "{branch} cannot be merged into {base}, because of conflicts in {}. Run `{command}` in your worktree, \
         resolve the conflicts so that the work of both sides is kept, check the result, and commit the merge.",
        named(conflicts)
    );
    sayso_protocol::text::visible_line(&prompt)
}
