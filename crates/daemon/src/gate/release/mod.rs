//! The one point that a call passes when it is about to run, whoever allowed it. Each step has a file.
//!
//! Where the agent has a hook, this is the moment when the hook lets go, because an answer at the agent's own dialog
//! never passes sayso. Otherwise it is the moment before an allowing answer is sent.

mod record;
mod still_wanted;

use super::{Gate, calls::Record, moves::Stop};

pub struct Departure<'a> {
    pub record: &'a Record,
    /// Who lets it go.
    pub by: String,
    /// sayso has allowed it in the hook, so the agent need not ask.
    pub is_spared: bool,
    /// When its hook started, on the monotonic clock.
    pub hook_started_ms: Option<u64>,
}

type Step = fn(&Gate, &Departure) -> Result<(), Stop>;

const STEPS: [Step; 2] = [still_wanted::step, record::step];

impl Gate {
    pub(super) fn release(&self, departure: &Departure) -> Result<(), Stop> {
        STEPS.iter().try_for_each(|step| step(self, departure))
    }
}
