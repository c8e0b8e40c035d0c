//! Taking in conversations that began elsewhere, and clearing out sessions that have ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Session;

/// Where to look for conversations.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdoptableSearch {
    /// The folder that they ran in: an absolute path, or one that starts with `~`.
    pub cwd: String,
    /// It says where the agents keep their files. Without it, the user's login shell is asked.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// A conversation that an agent has kept, and that no session has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Adoptable {
    /// The agent's own id for it.
    pub id: String,
    pub agent: String,
    /// The start of its first message. Untrusted.
    pub task: String,
    /// Milliseconds since the Unix epoch.
    pub updated_at: i64,
    /// An agent outside sayso has it open, so it cannot be adopted yet.
    pub running: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pruning {
    /// Also forgets those that are lost, have queued messages or can still be undone. Work in a worktree always stays.
    pub all: bool,
    /// The environment for git. It is never written to disk.
    pub env: BTreeMap<String, String>,
}

/// What became of each of this machine's ended sessions.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Pruned {
    pub forgotten: Vec<Session>,
    pub kept: Vec<KeptSession>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KeptSession {
    pub session: Session,
    pub why: String,
}
