//! The ways to a set of rules without writing them: a preset, the agents' own settings, and the log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Class, RuleEntry, RuleList};

/// What a preset does to the config's `[gate]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Preset {
    /// The setting of each class once the preset is saved.
    pub gate: BTreeMap<String, String>,
    pub changes: Vec<GateChange>,
    /// The classes that the config denies. They stay denied.
    pub kept: Vec<Class>,
    pub saved: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct GateChange {
    pub class: Class,
    pub from: String,
    pub to: String,
    /// The class was held for a person or the judge, and will be no longer.
    pub loosens: bool,
}

/// Where to look for the agents' own rules. Every path is absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewImport {
    /// A folder of the project whose settings are read too.
    pub cwd: Option<String>,
    /// The default is `~/.claude`.
    pub claude_config_dir: Option<String>,
    /// The default is `~/.codex`.
    pub codex_home: Option<String>,
    /// Saves the rules. Otherwise they are only listed.
    pub accept: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Import {
    /// The files that were found.
    pub files: Vec<String>,
    /// The rules that the config did not have.
    pub rules: Vec<RuleEntry>,
    pub skipped: Vec<SkippedRule>,
    pub saved: bool,
}

/// A rule of an agent's that is not brought over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkippedRule {
    pub file: String,
    /// The rule as it is written there. Null if the whole file cannot be read.
    pub rule: Option<String>,
    pub why: String,
}

/// A rule that would have spared asks which a person allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    pub rule: String,
    /// The folder in which it would hold. Null for everywhere.
    pub project: Option<String>,
    /// How many asks it would have spared. An ask that needs several rules counts for only one of them.
    pub spared: u32,
    pub list: RuleList,
    /// The other suggested rules of this list and project that some of those asks need as well.
    pub needs: Vec<String>,
}

impl Suggestion {
    pub fn entry(&self) -> RuleEntry {
        RuleEntry { list: self.list, rule: self.rule.clone(), project: self.project.clone() }
    }
}
