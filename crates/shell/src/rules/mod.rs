//! The user's allow, ask and deny rules.

mod evaluation;
mod narrow;
mod rule;
mod starter;
mod table;

pub use evaluation::{Evaluation, Ruling};
pub use rule::{Fit, Rule, RuleError};
pub use starter::STARTER_RULES;
pub use table::RuleTable;

/// Deny beats ask, ask beats allow, and allow needs every part of a command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}
