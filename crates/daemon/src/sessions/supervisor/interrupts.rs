//! Interrupts, which wait until the agent can take one.

use std::time::Duration;

use sayso_protocol::{ErrorCode, Refusal};
use tokio::time::Instant;

use super::{
    Reply, Supervisor, TurnDue,
    choices::{Interrupting, Readiness, interrupting},
};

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
        if self.mail.holds_off_interrupts() {
            return false;
        }
        let result = match (self.dialog_in_the_way(), interrupting(self.state(), self.readiness(deadline))) {
            // The same key could answer the dialog.
            (Some(refusal), _) => Err(refusal),
            (None, Interrupting::Needless) => Ok(()),
            (None, Interrupting::Press) => {
                let result = self.agent.interrupt().await;
                if result.is_ok() {
                    sayso_agents::note_interrupt(&self.sessions.site.paths.session_folder(&self.id.0));
                }
                self.interrupted_at = Instant::now();
                self.mail.interrupted_at = Some(self.interrupted_at);
                result
            }
            (None, Interrupting::Wait) => return false,
            (None, Interrupting::GiveUp) => Err(Refusal::new(
                ErrorCode::Timeout,
                "the agent is not ready for an interrupt, so none was sent; try again, or attach to it",
            )),
        };
        self.interrupts.drain(..).for_each(|interrupt| drop(interrupt.reply.send(result.clone())));
        true
    }

    fn readiness(&self, deadline: Instant) -> Readiness {
        let is_too_soon = self.interrupted_at.elapsed() < INTERRUPT_GAP;
        if self.turn_due == TurnDue::No && !is_too_soon && self.agent.takes_interrupt() {
            Readiness::Ready
        } else if Instant::now() < deadline {
            Readiness::NotYet
        } else {
            Readiness::NotInTime
        }
    }
}
