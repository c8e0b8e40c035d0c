//! Rules about commands, and how they fit a call.

mod command;
mod pattern;
mod rule;
mod starter;
mod suspicion;
mod table;

pub use command::CommandRule;
use pattern::Pattern;
pub use pattern::wildcard_matches;
pub use rule::{Fit, Rule, RuleError};
pub use starter::STARTER_RULES;
pub use table::RuleTable;
