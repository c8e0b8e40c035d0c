//! The one decision on a tool call.
//!
//! The hook, the card, the hook with no daemon, `sayso ask` and `sayso check` all call [`Policy::decide`], so they
//! cannot disagree. It is a pure function of the call and the config. What it must know of files comes in through
//! [`Disk`], and it knows nothing of agents or the daemon.

mod case;
mod classes;
mod decide;
mod decision;
mod offer;
mod restriction;
mod rule;
mod rules;
mod scope;
mod settings;
mod sparing;

pub use decide::Policy;
pub use decision::{Cause, Decision};
pub use rule::{Rule, may_be_several_rules, separate_rules};
pub use rules::{Folder, Rules};
pub use sayso_effects::{Disk, Entry, Files, Landmarks, Surroundings};
pub use settings::{GateSettings, Stance, Unattended};
