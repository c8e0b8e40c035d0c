//! The one decision on a tool call.
//!
//! The hook, the card, the hook with no daemon, `sayso ask` and `sayso check` all call [`Policy::decide`], so they
//! cannot disagree. It is a pure function of the call and the config. What it must know of files comes in through
//! [`Disk`], and it knows nothing of agents or the daemon.

mod decide;
mod decision;
mod disk;
mod offer;
mod rules;
mod scope;
mod settings;
#[cfg(test)]
mod tests;

pub use decide::{Policy, Surroundings};
pub use decision::{Cause, Decision};
pub use disk::Disk;
pub use rules::{Folder, Rules};
pub use settings::{GateSettings, Stance, Unattended};
