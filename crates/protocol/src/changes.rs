//! What has changed in a session's repository.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// The top of the checkout, or null if the session's folder is in none.
    pub repository: Option<String>,
    pub files: Vec<ChangedFile>,
    /// A limit left out some files or diffs.
    pub cut: bool,
    /// What is shown. Null for the diff of a timeline.
    #[serde(default)]
    pub scope: Option<ChangeScope>,
}

/// Which changes are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeScope {
    /// All of the session's work, committed or not.
    Session,
    /// The work of the last turn in which files changed.
    Turn,
    /// How the checkout differs from `HEAD`, whoever changed it.
    Uncommitted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedFile {
    /// From the top of the checkout.
    pub path: String,
    pub status: FileStatus,
    /// A unified diff, empty if no line changed. Null for a file that is binary, too large or secret.
    pub diff: Option<String>,
    /// The path that a renamed file had.
    #[serde(default)]
    pub old_path: Option<String>,
    /// It differs once the file has changed again. A put-back needs it. Null for the diff of a timeline.
    #[serde(default)]
    pub version: Option<String>,
}

impl ChangedFile {
    pub fn new(path: String, status: FileStatus, diff: Option<String>) -> Self {
        Self { path, status, diff, old_path: None, version: None }
    }
}

/// Restores one file to how a scope began. A renamed file gets its old path back.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPutBack {
    pub path: String,
    /// The scope and the version that the file was shown with.
    pub scope: ChangeScope,
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Modified,
    Added,
    Deleted,
    Renamed,
    Untracked,
}
