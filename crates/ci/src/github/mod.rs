//! The routes of GitHub's REST API that sayso uses.

mod client;
mod requirements;
mod trouble;

use reqwest::StatusCode;
use serde::Deserialize;

pub use self::{client::GitHub, trouble::Trouble};
use crate::{
    excerpt,
    snapshot::{App, CheckRun, Pull, Snapshot, Status, WorkflowRun},
};

impl GitHub {
    pub fn pull(&mut self, number: u64) -> Result<Pull, Trouble> {
        self.get(&["pulls", &number.to_string()])
    }

    /// The open pull request from this branch, or else the newest.
    pub fn pull_from(&mut self, owner: &str, branch: &str) -> Result<Option<Pull>, Trouble> {
        let query = [("head", &*format!("{owner}:{branch}")), ("state", "all")];
        let pulls: Vec<Pull> = self.list(&["pulls"], &query, None)?;
        let matching = pulls.into_iter().filter(|pull| pull.head.branch.as_deref().is_none_or(|it| it == branch));
        Ok(matching.min_by_key(Pull::is_closed))
    }

    pub fn open_pull(&mut self, fields: &serde_json::Value) -> Result<Pull, Trouble> {
        self.post(&["pulls"], fields)
    }

    pub fn default_branch(&mut self) -> Result<String, Trouble> {
        #[derive(Deserialize)]
        struct Repository {
            default_branch: String,
        }
        Ok(self.get::<Repository>(&[])?.default_branch)
    }

    pub fn full_sha(&mut self, abbreviated: &str) -> Result<Option<String>, Trouble> {
        #[derive(Deserialize)]
        struct Commit {
            sha: Option<String>,
        }
        Ok(self.get::<Commit>(&["commits", abbreviated])?.sha)
    }

    /// Any failure voids the whole poll: a part of the checks can look green.
    pub fn snapshot(&mut self, sha: &str, pull: Option<Pull>, only_required: bool) -> Result<Snapshot, Trouble> {
        let mut snapshot = Snapshot::default();
        // Runs come first, so that one that reads as completed has all its jobs in the list that follows.
        match self.list(&["actions", "runs"], &[("head_sha", sha)], Some("workflow_runs")) {
            Err(trouble) if trouble.is(StatusCode::NOT_FOUND) => snapshot.notes.push("GitHub Actions is not available"),
            runs => snapshot.runs = runs?,
        }
        let is_ours = |head: &Option<String>| head.as_ref().is_none_or(|head| head == sha);
        snapshot.runs.retain(|run| is_ours(&run.head_sha));
        match self.list(&["commits", sha, "check-runs"], &[], Some("check_runs")) {
            Err(trouble) if trouble.is(StatusCode::FORBIDDEN) => {
                snapshot.partial = true;
                snapshot.notes.push("the view is partial: the token may not read the check runs of other apps");
                snapshot.check_runs = self.jobs(&snapshot.runs)?;
            }
            check_runs => {
                snapshot.check_runs = check_runs?;
                snapshot.suites = if_offered(self.list(&["commits", sha, "check-suites"], &[], Some("check_suites")))?;
            }
        }
        snapshot.check_runs.retain(|check_run| is_ours(&check_run.head_sha));
        snapshot.statuses = self.statuses(sha)?;
        if let Some(pull) = &pull {
            // Until `mergeable` is known, the test merge commit may be that of an earlier head.
            if let (Some(true), Some(merge)) = (pull.mergeable, &pull.merge_commit_sha) {
                snapshot.merge_statuses = if_offered(self.statuses(merge))?;
            }
            if let Some(base) = &pull.base.branch {
                requirements::read(self, base, only_required, &mut snapshot)?;
            }
        }
        Ok(Snapshot { pull, ..snapshot }.without_ignored_runs())
    }

    pub fn log_tail(&mut self, job: u64) -> Result<String, Trouble> {
        let end = self.end_of(&["actions", "jobs", &job.to_string(), "logs"])?;
        Ok(excerpt::log_tail(&String::from_utf8_lossy(&end)))
    }

    fn statuses(&mut self, sha: &str) -> Result<Vec<Status>, Trouble> {
        self.list(&["commits", sha, "status"], &[], Some("statuses"))
    }

    fn jobs(&mut self, runs: &[WorkflowRun]) -> Result<Vec<CheckRun>, Trouble> {
        let mut all = Vec::new();
        for run in runs {
            let Some(id) = run.id else { continue };
            let path = ["actions", "runs", &id.to_string(), "jobs"];
            for mut job in if_offered::<CheckRun>(self.list(&path, &[], Some("jobs")))? {
                job.app = App::actions();
                job.check_suite.id = run.check_suite_id;
                all.push(job);
            }
        }
        Ok(all)
    }
}

/// For a list that only adds detail, a refusal is an empty list.
fn if_offered<T>(list: Result<Vec<T>, Trouble>) -> Result<Vec<T>, Trouble> {
    match list {
        Err(Trouble::Refused { status, .. }) if status != StatusCode::UNAUTHORIZED => Ok(Vec::new()),
        list => list,
    }
}
