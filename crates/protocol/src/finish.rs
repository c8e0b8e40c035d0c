//! Finishing a session's task: a commit, a merge or a pull request.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How far a session's work is from being finished.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub branch: Option<String>,
    /// The branch that a merge or a pull request goes into.
    pub base: Option<String>,
    /// How many files a commit would hold. A renamed file counts once.
    pub uncommitted: usize,
    /// How many commits the base lacks.
    pub unmerged: usize,
    /// The session made commits, and the base now holds all of their work.
    pub merged: bool,
    /// The message that a commit gets when it is given none.
    pub message: String,
    /// Why there can be no commit now. Null if there can.
    pub no_commit: Option<String>,
    /// Why there can be no merge now. Null if there can.
    pub no_merge: Option<String>,
    /// Why there can be no pull request now. Null if there can.
    pub no_pull_request: Option<String>,
    /// The pull request that sayso opened for it.
    pub pull_request: Option<PullRequest>,
    /// The changed files that a commit would not hold.
    pub left_out: Vec<LeftOut>,
    /// The hooks and settings of git that the session may have changed. While there are any, each act must accept them.
    pub changed_hooks: Vec<String>,
    /// Names those hooks and settings as they are now, for an act's `accepted_hooks`. Null if there are none.
    pub hooks_digest: Option<String>,
}

/// A changed file that is no part of a commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    pub path: String,
    pub why: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewCommit {
    pub message: Option<String>,
    /// Runs git's hooks and settings even though the session may have changed them.
    pub accept_hooks: bool,
    /// For git, or else the environment of the user's login shell. It is never written to disk.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Committed {
    pub commit: String,
    pub branch: Option<String>,
    pub message: String,
    /// A renamed file is listed once, by its new name.
    pub files: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewMerge {
    /// Makes one commit of all the branch's work.
    pub squash: bool,
    /// For the merge commit, or the squashed one.
    pub message: Option<String>,
    /// Runs git's hooks and settings even though the session may have changed them.
    pub accept_hooks: bool,
    /// For git, or else the environment of the user's login shell. It is never written to disk.
    pub env: BTreeMap<String, String>,
}

/// What a merge did. With conflicts it comes beside the error `conflict`, and nothing has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Merged {
    pub branch: String,
    pub into: String,
    /// Where the base now is. Null after a conflict.
    pub commit: Option<String>,
    pub conflicts: Vec<String>,
    /// A message that asks the agent to resolve the conflicts.
    pub resolve_prompt: Option<String>,
    /// The changed files that stay behind in the worktree, since no commit would hold them.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
}

/// The refusal of a merge that has conflicts.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MergeConflict {
    pub error: crate::Refusal,
    #[serde(flatten)]
    pub merged: Merged,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewPullRequest {
    pub title: Option<String>,
    pub body: Option<String>,
    pub draft: bool,
    /// Runs git's hooks and settings even though the session may have changed them.
    pub accept_hooks: bool,
    /// For git and GitHub's token, or else the environment of the user's login shell. It is never written to disk.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
}
