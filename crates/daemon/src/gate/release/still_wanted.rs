//! Stops a call that the agent gave up while it waited.

use super::{Departure, Gate, Stop};

pub fn step(gate: &Gate, departure: &Departure) -> Result<(), Stop> {
    if gate.is_dropped(&departure.record.session, departure.hook_started_ms) { Err(Stop::dropped()) } else { Ok(()) }
}
