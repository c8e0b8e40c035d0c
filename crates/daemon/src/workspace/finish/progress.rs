//! How far a session's work is from being finished. It only reads, and runs no hook or filter.

use anyhow::{Context, Result, ensure};
use sayso_protocol::Progress;

use super::{Withheld, check_nothing_is_under_way, landing, merge::Route, message, selection::select};
use crate::workspace::{Task, fork};

const USUAL_BASES: [&str; 2] = ["main", "master"];

impl Task {
    pub async fn progress(&self, withheld: Withheld<'_>) -> Result<Progress> {
        let git = &self.git;
        let (branch, base, selection) = tokio::join!(git.branch(), self.base(), select(self, git, withheld));
        let (route, under_way) = tokio::join!(Route::of(self), check_nothing_is_under_way(git));
        let made = fork::made_here(git, self.origin.as_ref().map_or(0, |origin| origin.moves)).await.len();
        let unmerged = match &route {
            Ok(route) => route.unmerged(self).await?,
            Err(_) => 0,
        };
        let why = |check: Result<()>| check.err().map(|error| crate::workspace::refusal(error).message);
        let hindrance = why(under_way).or(selection.as_ref().err().map(|error| format!("{error:#}")));
        let selection = selection.unwrap_or_default();
        let unready = hindrance.clone().or(why(selection.check_is_empty(self)));
        let merged = route.is_ok() && made > 0 && unmerged == 0;
        let mergeable = async {
            let route = route?;
            ensure!(unmerged > 0, route.nothing_to_merge());
            landing::checkout_of(git, &route.base).await.map(drop)
        };
        let proposable = async {
            let branch = branch.as_deref().context("no branch is checked out")?;
            ensure!(!git.words(&["remote"]).await.is_empty(), "the repository has no remote");
            let is_base = USUAL_BASES.contains(&branch) || base.as_deref() == Some(branch);
            ensure!(!is_base, "the session works on {branch} itself; a pull request needs a branch of its own");
            ensure!(made > 0 || unmerged > 0, "the session has made no commit");
            Ok(())
        };
        let (no_merge, no_pull_request) = (why(mergeable.await), why(proposable.await));
        let (_, changed) = self.hooks().await?;
        Ok(Progress {
            uncommitted: selection.count_files(git).await?,
            message: message(self, None)?,
            no_commit: hindrance.or(why(selection.check_has_work())),
            no_merge: unready.clone().filter(|_| self.session.worktree.is_some()).or(no_merge),
            no_pull_request: unready.or(no_pull_request),
            pull_request: None,
            hooks_digest: (!changed.names.is_empty()).then_some(changed.digest),
            changed_hooks: changed.names,
            left_out: selection.left_out,
            branch,
            base,
            unmerged,
            merged,
        })
    }
}
