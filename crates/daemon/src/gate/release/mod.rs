//! The one point that a call passes when it is about to run, whoever allowed it. Each step has a file.
//!
//! Where the agent has a hook, this is the moment when the hook lets go, because an answer at the agent's own dialog
//! never passes sayso. Otherwise it is the moment before an allowing answer is sent.

mod checkpoint;
mod record;
mod still_wanted;

use std::sync::Arc;

use super::{Gate, calls::Record, moves::Stop};
use crate::sessions::Hooked;

pub struct Departure<'a> {
    pub record: &'a Record,
    /// Who lets it go.
    pub by: String,
    /// sayso has allowed it in the hook, so the agent need not ask.
    pub is_spared: bool,
    /// The hook that lets it go, if one does.
    pub hooked: Option<&'a Hooked>,
}

impl Gate {
    pub(super) async fn release(self: &Arc<Self>, departure: &Departure<'_>) -> Result<(), Stop> {
        checkpoint::step(self, departure).await;
        still_wanted::step(self, departure)?;
        record::step(self, departure);
        Ok(())
    }
}
