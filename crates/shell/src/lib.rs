//! Parsing shell commands, and the rules and hints that look only at their text.
//!
//! A command is parsed once, into a [`Script`]. Nothing here does I/O, and what cannot be read is never allowed.

pub mod from_text;
mod hints;
mod limits;
mod list;
pub mod programs;
mod publish;
mod rules;
mod script;
mod secrets;
mod syntax;

pub use hints::{HintSettings, Start};
pub use limits::{MAX_COMMAND_BYTES, MAX_NESTING, MAX_RULE_BYTES};
pub use list::listed;
pub use rules::{CommandRule, Fit, Rule, RuleError, STARTER_RULES, wildcard_matches};
pub use sayso_protocol::Hint;
pub use script::{Call, Loop, LoopKind, Role, SETTERS, Script, Sway};
pub use secrets::mask_secrets;
pub use syntax::{Direction, PIPE_PATH, SUBSTITUTED, Word};
