//! What one poll saw, in GitHub's own shapes. Any field may be null or absent.

use serde::{Deserialize, Deserializer};

const ACTIONS_SLUG: &str = "github-actions";
const ACTIONS_APP_ID: i64 = 15368;
/// The events whose runs GitHub counts as checks. `dynamic` starts those of GitHub's own, such as code scanning.
const COUNTED_EVENTS: [&str; 8] = [
    "push",
    "pull_request",
    "pull_request_review",
    "pull_request_target",
    "deployment",
    "deployment_status",
    "merge_group",
    "dynamic",
];

#[derive(Debug, Default)]
pub struct Snapshot {
    pub pull: Option<Pull>,
    pub runs: Vec<WorkflowRun>,
    pub check_runs: Vec<CheckRun>,
    pub suites: Vec<Suite>,
    pub statuses: Vec<Status>,
    /// Those on the test merge commit.
    pub merge_statuses: Vec<Status>,
    pub requirements: Vec<Requirement>,
    /// The paths of the workflows that a ruleset requires.
    pub required_workflows: Vec<String>,
    /// The token may not read check runs, so `check_runs` holds only the jobs of `runs`.
    pub partial: bool,
    /// What could not be seen.
    pub notes: Vec<&'static str>,
}

impl Snapshot {
    /// Leaves out the runs that share the commit but are none of its checks, with their jobs and suites.
    /// A commit that is watched alone and has nothing else keeps them.
    pub fn without_ignored_runs(mut self) -> Self {
        let is_counted = |run: &WorkflowRun| run.event.as_deref().is_none_or(|event| COUNTED_EVENTS.contains(&event));
        let is_other_app = |check: &CheckRun| !self.runs.iter().any(|run| run.has(check));
        let has_checks =
            self.runs.iter().any(is_counted) || self.check_runs.iter().any(is_other_app) || !self.statuses.is_empty();
        if self.pull.is_none() && !has_checks {
            return self;
        }
        let ignored: Vec<_> = self.runs.extract_if(.., |run| !is_counted(run)).collect();
        self.check_runs.retain(|job| !ignored.iter().any(|run| run.has(job)));
        self.suites.retain(|suite| suite.id.is_none() || ignored.iter().all(|run| run.check_suite_id != suite.id));
        if !ignored.is_empty() {
            self.notes.push("runs that GitHub does not count, such as manual and scheduled ones, are left out");
        }
        self
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pull {
    pub number: Option<u64>,
    pub html_url: Option<String>,
    pub state: Option<String>,
    pub merged: Option<bool>,
    /// Null while GitHub works it out.
    pub mergeable: Option<bool>,
    pub mergeable_state: Option<String>,
    pub merge_commit_sha: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub head: Tip,
    #[serde(deserialize_with = "or_default")]
    pub base: Tip,
}

impl Pull {
    pub fn is_closed(&self) -> bool {
        self.merged == Some(true) || self.state.as_deref() == Some("closed")
    }

    pub fn conflicts(&self) -> bool {
        self.mergeable == Some(false) || self.mergeable_state.as_deref() == Some("dirty")
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct Tip {
    pub sha: Option<String>,
    #[serde(rename = "ref")]
    pub branch: Option<String>,
}

/// Times are RFC 3339 in UTC, so they sort as text.
#[derive(Debug, Default, Deserialize)]
pub struct WorkflowRun {
    pub id: Option<u64>,
    pub name: Option<String>,
    pub path: Option<String>,
    pub workflow_id: Option<u64>,
    pub event: Option<String>,
    pub head_branch: Option<String>,
    pub head_sha: Option<String>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub check_suite_id: Option<u64>,
    pub run_attempt: Option<u64>,
    pub run_started_at: Option<String>,
    pub html_url: Option<String>,
}

impl WorkflowRun {
    pub fn has(&self, job: &CheckRun) -> bool {
        self.check_suite_id.is_some() && self.check_suite_id == job.check_suite.id
    }

    /// The path of a workflow from another repository may be written `OWNER/NAME/PATH@REF`.
    pub fn is_from(&self, file: &str) -> bool {
        self.path.as_deref().and_then(|path| path.split('@').next()).is_some_and(|path| path.ends_with(file))
    }
}

/// An Actions job reads as one too.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CheckRun {
    pub id: Option<u64>,
    pub name: Option<String>,
    pub head_sha: Option<String>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub started_at: Option<String>,
    pub completed_at: Option<String>,
    pub html_url: Option<String>,
    pub details_url: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub app: App,
    #[serde(deserialize_with = "or_default")]
    pub check_suite: Suite,
    #[serde(deserialize_with = "or_default")]
    pub output: Output,
}

#[derive(Debug, Default, Deserialize)]
pub struct Output {
    pub title: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct App {
    pub id: Option<i64>,
    pub slug: Option<String>,
}

impl App {
    /// On Enterprise Server the id differs, so it is left out.
    pub fn actions() -> Self {
        Self { id: None, slug: Some(ACTIONS_SLUG.into()) }
    }

    pub fn is_actions(&self) -> bool {
        self.slug.as_deref().map_or(self.id == Some(ACTIONS_APP_ID), |slug| slug == ACTIONS_SLUG)
    }

    pub fn has_id(&self, id: i64) -> bool {
        self.id.or(self.is_actions().then_some(ACTIONS_APP_ID)) == Some(id)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Suite {
    pub id: Option<u64>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub latest_check_runs_count: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    pub app: App,
}

#[derive(Debug, Default, Deserialize)]
pub struct Status {
    pub id: Option<u64>,
    pub context: Option<String>,
    pub state: Option<String>,
    pub target_url: Option<String>,
    pub description: Option<String>,
}

#[derive(Debug)]
pub struct Requirement {
    pub name: String,
    /// The app that must report it.
    pub app: Option<i64>,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
