//! Saves what a call may change. A call that has no hook got its checkpoint with its request.

use std::sync::Arc;

use super::{Departure, Gate};
use crate::checkpoints::PATIENCE;

pub async fn step(gate: &Arc<Gate>, Departure { record, hooked, .. }: &Departure<'_>) {
    if let Some(hooked) = hooked {
        gate.restart_span(&hooked.session, record, &hooked.event.call, PATIENCE).await;
    }
}
