//! The user's rules for Claude Code and Codex, as rules of sayso.
//!
//! A rule is brought over only if it then allows no more than it did. Every other is listed with the reason. The
//! agents' files are only read, and only `sources` does I/O.

mod claude;
mod codex;
mod reading;
mod sources;
#[cfg(test)]
mod tests;
mod translation;

pub use sources::{Source, find_sources};
pub use translation::translate;
