//! Interrupts, which wait until the agent can take one.

use std::time::Duration;

use sayso_protocol::{ErrorCode, Refusal, SessionState};
use tokio::time::Instant;

use super::{Reply, Supervisor, TurnDue};

const TURN_START_LIMIT: Duration = Duration::from_secs(20);
/// Aider and Hermes quit at a second Ctrl+C within two seconds, even in another turn.
const INTERRUPT_GAP: Duration = Duration::from_secs(3);

pub struct Interrupt {
    deadline: Instant,
    reply: Reply<()>,
}

impl Interrupt {
    pub fn new(reply: Reply<()>) -> Self {
        Self { deadline: Instant::now() + TURN_START_LIMIT, reply }
    }
}

impl Supervisor<'_> {
    /// Sends one key for all the interrupts that wait, and says whether there were any and they are done with.
    pub(super) async fn interrupt(&mut self) -> bool {
        self.interrupts.retain(|interrupt| !interrupt.reply.is_closed());
        let Some(deadline) = self.interrupts.first().map(|oldest| oldest.deadline) else { return false };
        // The same key could answer a dialog, or leave an agent that is in no turn.
        let result = match self.dialog_in_the_way() {
            Some(refusal) => Err(refusal),
            None if !matches!(self.state(), SessionState::Working | SessionState::Asking) => Ok(()),
            None if self.may_interrupt() => {
                let result = self.agent.interrupt().await;
                self.interrupted_at = Instant::now();
                result
            }
            None if Instant::now() < deadline => return false,
            None => Err(Refusal::new(
                ErrorCode::Timeout,
                "the agent is not ready for an interrupt, so none was sent; try again, or attach to it",
            )),
        };
        self.interrupts.drain(..).for_each(|interrupt| drop(interrupt.reply.send(result.clone())));
        true
    }

    fn may_interrupt(&self) -> bool {
        let is_too_soon = self.interrupted_at.elapsed() < INTERRUPT_GAP;
        self.turn_due == TurnDue::No && !is_too_soon && self.agent.takes_interrupt()
    }
}
