//! Stops a call that the agent gave up while it waited.

use super::{Departure, Gate, Stop};

pub fn step(gate: &Gate, departure: &Departure) -> Result<(), Stop> {
    let started_ms = departure.hooked.map(|hooked| hooked.started_ms);
    if gate.is_dropped(&departure.record.session, started_ms) { Err(Stop::dropped()) } else { Ok(()) }
}
