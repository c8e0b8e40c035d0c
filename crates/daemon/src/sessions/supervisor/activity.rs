//! Recording what the agent is doing, and what it has spent.

use sayso_agents::{Activity, View};
use sayso_protocol::SessionState;
use tokio::time::Instant;

use super::{
    Supervisor,
    turn::{Circumstances, TurnDue},
};

const RECORDING_STOPPED: &str = "its recording has stopped, as on a full disk; later output is shown but not kept";

impl Supervisor<'_> {
    pub(super) fn record_activity(&mut self, view: View) {
        let dialog_has_card = self.has_card_for_a_dialog();
        let first_prompt_waits = self.turn_due == TurnDue::OnceReady && self.sessions.outbox.has_mail(self.id);
        self.is_ready = view.activity == Some(Activity::Idle) && !dialog_has_card;
        let known = Circumstances { first_prompt_waits, dialog_has_card };
        let activity = self.turn_due.believe(view.activity, known, Instant::now());
        self.unsettled |= self.turn_due.is_awaited(Instant::now());
        self.sessions.roster.update(self.id, |session| {
            session.upstream_id = view.upstream_id.or(session.upstream_id.take());
            if self.terminal.recording_stopped() {
                session.warning = Some(RECORDING_STOPPED.into());
            }
            session.model = view.model.or(session.model.take());
            (session.state, session.note) = match activity {
                None => return,
                Some(Activity::Starting) => (SessionState::Starting, view.note),
                Some(Activity::Working) => (SessionState::Working, view.note),
                Some(Activity::Idle) => (SessionState::Idle, view.note),
                Some(Activity::Blocked(why)) => (SessionState::Blocked, Some(why)),
            };
        });
        if view.usage != std::mem::replace(&mut self.usage, view.usage) {
            self.sessions.gate.meter(self.id, view.usage);
        }
    }
}
