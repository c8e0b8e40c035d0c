//! Rules, classes and hints over parsed shell commands.
//!
//! A command is parsed once, into a [`Script`]. Nothing here does I/O, and what cannot be read is never allowed.

mod class;
mod destinations;
mod from_text;
mod hints;
mod limits;
mod list;
mod named_files;
mod programs;
mod publish;
mod rules;
mod script;
mod secrets;
mod syntax;

pub use destinations::Destination;
pub use hints::{HintSettings, Start};
pub use limits::{MAX_COMMAND_BYTES, MAX_NESTING};
pub use rules::{Evaluation, Rule, RuleError, Rules, Ruling, STARTER_RULES};
pub use sayso_protocol::{Class, Hint};
pub use script::Script;
pub use secrets::mask_secrets;
