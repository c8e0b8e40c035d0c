//! What a parser makes of one rule of an agent's.

use sayso_policy::Rule;
use sayso_protocol::RuleList;

pub struct Reading {
    /// The rule as the agent's file has it.
    pub written: String,
    pub list: RuleList,
    pub about: Vec<Subject>,
    /// sayso's spelling of the rule, or why it has none.
    pub rule: Result<String, String>,
}

/// What a rule speaks of, as far as that can be told even of one that sayso cannot express.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// The commands that start with these words.
    Commands(Vec<String>),
    /// The uses of a tool other than the shell.
    Tool(String),
}

impl Reading {
    pub fn allows(&self) -> bool {
        matches!(self.list, RuleList::Allow | RuleList::Unsandboxed)
    }

    /// Says whether both rules could speak of the same call.
    pub fn overlaps(&self, other: &Self) -> bool {
        let overlap = |one: &Subject, other: &Subject| match (one, other) {
            (Subject::Commands(one), Subject::Commands(other)) => {
                one.iter().zip(other).all(|(one, other)| one == other)
            }
            _ => one == other,
        };
        self.about.iter().any(|one| other.about.iter().any(|other| overlap(one, other)))
    }
}

/// Gives the text back if it can be saved as a rule.
pub fn checked(text: &str) -> Result<String, String> {
    let reason = |error: String| {
        let why = error.split_once(" is not a rule: ").map_or(error.as_str(), |(_, why)| why);
        // The general advice on writing a rule would be repeated in every line of the list.
        why.split_once("; write a command's").map_or(why, |(why, _)| why).to_owned()
    };
    Rule::checked(text).map(|rule| rule.to_string()).map_err(reason)
}
