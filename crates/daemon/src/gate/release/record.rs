//! Notes in the timeline that a call has been let go, and by whom.

use sayso_protocol::CallState;

use super::{Departure, Gate};

pub fn step(gate: &Gate, departure: &Departure) {
    gate.calls.update(departure.record, |record| {
        record.settle(CallState::Released, &departure.by);
        record.is_spared = departure.is_spared;
    });
}
