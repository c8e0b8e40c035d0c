//! What a call would destroy, taking calls back, and what happened while nobody looked.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CallId, ChangeKind, ci::CiStatus};

/// What a command would destroy in the tree as it is now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Loss {
    /// How many files it would delete or overwrite.
    pub files: u64,
    pub bytes: u64,
    /// How many of them git could not bring back as they are now.
    pub not_in_git: u64,
    /// The first few, those that git lacks first. Untrusted.
    pub paths: Vec<String>,
    /// All of it can be brought back.
    pub saved: bool,
    /// The loss in words, such as "Deletes 214 files (3.1 MB); 2 are not in git".
    pub summary: String,
    /// What could not be brought back, and why. It is empty if `saved` is true. Untrusted.
    pub not_saved: Vec<String>,
}

/// Whether a session's calls get checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UndoStatus {
    pub on: bool,
    /// Why it is off.
    pub why: Option<String>,
    /// When a call or an undo last changed files, in milliseconds since the Unix epoch.
    pub changed_at: Option<i64>,
}

/// What to take back. With neither `call` nor `since`, it is the last turn that changed files and is not yet undone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewUndo {
    /// The id of a call, a turn or an undo.
    pub call: Option<String>,
    /// The id of a call, a turn or an undo that is taken back with all that came after it.
    pub since: Option<String>,
    /// Only say what would happen. A conflict is then no error.
    pub dry_run: bool,
    /// Overwrite what conflicts, which is saved first, and pass over calls that have no checkpoint.
    pub force: bool,
    /// The `preview` of a dry run. If the undo would now do anything else, it is refused as `prompt_changed`.
    pub preview: Option<String>,
}

/// What an undo did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Undo {
    /// Its own id, which can be undone. Null if nothing was changed.
    pub id: Option<CallId>,
    /// The paths that are put back. It is empty if a conflict stops the undo. Untrusted.
    pub restored: Vec<String>,
    /// The paths that somebody else has changed since. Untrusted.
    pub conflicts: Vec<String>,
    /// What happens to each path of both lists.
    pub files: Vec<UndoFile>,
    /// The calls and undos that it takes back, oldest first.
    pub undid: Vec<CallId>,
    /// What it cannot take back, in plain words. Untrusted.
    pub lasting: Vec<String>,
    /// A digest of what it does.
    pub preview: String,
}

/// The refusal of an undo that has conflicts.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UndoConflict {
    pub error: crate::Refusal,
    #[serde(flatten)]
    pub undo: Undo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UndoFile {
    pub path: String,
    /// What the undo does to the file: `added` brings it back, and `deleted` takes it away.
    pub kind: ChangeKind,
    /// Somebody's later edits to it are kept.
    pub merged: bool,
    /// Why it conflicts, if it does.
    pub conflict: Option<String>,
}

/// What has happened in a session since the user last looked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recap {
    /// When the user last looked, or else the session's start, in milliseconds since the Unix epoch.
    pub since: i64,
    pub turns: usize,
    pub calls: usize,
    /// How many files changed.
    pub changed: usize,
    /// The first few of them. Untrusted.
    pub paths: Vec<String>,
    /// What reached beyond the project, in plain words. Untrusted.
    pub outside: Vec<String>,
    /// The calls that were refused. Untrusted.
    pub refused: Vec<String>,
    /// The newest CI watch, if its verdict has changed since.
    pub ci: Option<CiStatus>,
    /// The dollars spent since, where they are known.
    pub cost_usd: Option<f64>,
    /// All of the above in a few lines. It is empty if nothing has happened. Untrusted.
    pub lines: Vec<String>,
}
