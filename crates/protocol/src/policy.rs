//! What sayso makes of a request before a person sees it, and what it notes of a session.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AskOption, MessageUse, SessionId, option};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Assessment {
    /// Null for what is no tool call.
    pub class: Option<Class>,
    /// The rule or policy behind this ask, such as `policy: write: irreversible`. Null if only the agent wanted to ask.
    pub policy: Option<String>,
    /// What the call does beyond reading, in plain words, the gravest first. Untrusted.
    #[serde(default)]
    pub effects: Vec<String>,
    /// What a destructive command would destroy.
    #[serde(default)]
    pub loss: Option<crate::Loss>,
    /// The call stays in the agent's sandbox, and surely does nothing that an undo would not take back.
    #[serde(default)]
    pub undoable: bool,
    pub hints: Vec<Hint>,
    /// Null unless briefs are configured.
    pub brief: Option<Brief>,
    /// What the options `rule-project` and `rule-global` would save.
    pub proposed_rules: Option<ProposedRules>,
}

impl Assessment {
    /// Says whether sayso saves what the call would destroy.
    pub fn is_loss_saved(&self) -> bool {
        self.loss.as_ref().is_some_and(|loss| loss.saved)
    }

    /// Says whether the call destroys something that nothing could bring back.
    pub fn is_final(&self) -> bool {
        self.class == Some(Class::Irreversible) && !self.is_loss_saved()
    }
}

/// How grave a call is. The variants run from the lightest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// It only looks, and at nothing secret.
    Read,
    /// It changes only the project or a temporary folder.
    Write,
    /// It runs what sayso cannot see into.
    Run,
    /// It reaches beyond the project.
    Outside,
    /// It reads or writes credentials, or writes what controls sayso, an agent, git or the shell.
    Secret,
    Irreversible,
}

impl Class {
    pub const ALL: [Self; 6] = [Self::Read, Self::Write, Self::Run, Self::Outside, Self::Secret, Self::Irreversible];
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hint {
    pub id: String,
    pub text: String,
}

/// A model's few sentences on a request. It never changes the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Brief {
    pub state: BriefState,
    pub text: Option<String>,
    /// Why it is unavailable. It may quote the endpoint, and is untrusted.
    #[serde(default)]
    pub error: Option<String>,
    pub model: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BriefState {
    Writing,
    Ready,
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ProposedRules {
    pub allow: Vec<String>,
    /// The project for `rule-project`. Empty if the call is not known to stay in one, and then that is not offered.
    pub project: String,
    /// The rules go in the list `unsandboxed`, because the call leaves the agent's sandbox.
    #[serde(default)]
    pub unsandboxed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleEntry {
    pub list: RuleList,
    pub rule: String,
    /// The folder in which it holds. Null for everywhere.
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleList {
    Allow,
    Ask,
    Deny,
    /// Allows a command, and also lets it leave the agent's sandbox.
    Unsandboxed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FeedEntry {
    pub session: SessionId,
    pub kind: FeedKind,
    /// Untrusted.
    pub text: String,
    /// Milliseconds since the Unix epoch.
    pub at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FeedKind {
    Tool,
    Decision,
    Hint,
    Budget,
    Ci,
}

impl AskOption {
    pub fn rule_for_project(rules: &ProposedRules) -> Self {
        let detail = format!("Saves {} for every agent in {}", rules.spelled_out(), rules.project);
        Self::new(option::RULE_PROJECT, "Always allow in this project", detail, MessageUse::None)
    }

    pub fn rule_everywhere(rules: &ProposedRules) -> Self {
        let detail = format!("Saves {} for every agent and folder", rules.spelled_out());
        Self::new(option::RULE_GLOBAL, "Always allow everywhere", detail, MessageUse::None)
    }
}

impl ProposedRules {
    fn spelled_out(&self) -> String {
        let plural = if self.allow.len() > 1 { "s" } else { "" };
        let reach = if self.unsandboxed { ", with leave to run outside the sandbox," } else { "" };
        format!("the rule{plural} \"{}\"{reach}", self.allow.join("\", \""))
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for RuleList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
