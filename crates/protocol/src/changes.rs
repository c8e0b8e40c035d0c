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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedFile {
    /// From the top of the checkout.
    pub path: String,
    pub status: FileStatus,
    /// A unified diff, empty if no line changed. Null for a file that is binary, too large or secret.
    pub diff: Option<String>,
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
