//! Recording what the agent is doing, and what it has spent.

use sayso_agents::{Activity, View};
use sayso_protocol::{GateState, GateStatus, SessionState};
use tokio::time::Instant;

use super::{
    Supervisor,
    turn::{Circumstances, TurnDue},
};
use crate::{
    sessions::{Turn, captions::task_in},
    store::{Letter, LetterKind},
};

const RECORDING_STOPPED: &str = "its recording has stopped, as on a full disk; output is shown but not kept";
const RECORDING_HAS_GAP: &str = "its recording has a gap, as from a full disk, and has gone on since";

impl Supervisor<'_> {
    pub(super) async fn record_activity(&mut self, view: View) {
        let dialog_has_card = self.has_card_for_a_dialog();
        let first_prompt_waits =
            self.turn_due == TurnDue::OnceReady && self.sessions.outbox.has(self.id, LetterKind::FirstPrompt);
        self.is_ready = view.activity == Some(Activity::Idle) && !dialog_has_card;
        let known = Circumstances { first_prompt_waits, dialog_has_card };
        let activity = self.turn_due.believe(view.activity, known, Instant::now());
        self.unsettled |= self.turn_due.is_awaited(Instant::now());
        // This comes first, so that whoever sees the session idle finds its changes on record.
        match activity {
            Some(Activity::Idle) if !self.mail.is_underway() && !self.own_asks().iter().any(|it| it.call.is_some()) => {
                self.end_turn().await
            }
            Some(Activity::Working) => self.begin_turn(None).await,
            _ => {}
        }
        let gate = with_fault(self.sound_gate.clone(), view.hook_fault);
        self.sessions.roster.update(self.id, |session| {
            session.upstream_id = view.upstream_id.or(session.upstream_id.take().filter(|_| !view.conversation_closed));
            if self.terminal.recording_stopped() {
                session.warning = Some(RECORDING_STOPPED.into());
            } else if session.warning.as_deref() == Some(RECORDING_STOPPED) {
                session.warning = Some(RECORDING_HAS_GAP.into());
            }
            session.gate = gate;
            session.model = view.model.or(session.model.take());
            (session.state, session.note) = match activity {
                None => return,
                Some(Activity::Starting) => (SessionState::Starting, view.note),
                Some(Activity::Working) => (SessionState::Working, view.note),
                Some(Activity::Idle) => (SessionState::Idle, view.note),
                Some(Activity::Blocked(why)) => (SessionState::Blocked, Some(why)),
            };
        });
        if view.usage != self.usage {
            self.sessions.gate.meter(self.id, &view.usage);
            self.usage = view.usage;
        }
    }

    /// Takes the user's first message to an agent as its task. What is typed into a plain command may be a password.
    pub(super) fn note_task(&self, letter: &Letter) {
        self.sessions.roster.update(self.id, |it| {
            if it.task.is_none() && it.agent.is_some() && !letter.is_command && letter.kind != LetterKind::News {
                it.task = task_in(&letter.text);
            }
        });
    }

    pub(super) async fn begin_turn(&mut self, prompt: Option<String>) {
        if self.is_in_turn.replace(true) != Some(true) {
            self.sessions.gate.forget_stop(self.id);
            self.sessions.gate.clone().mark(self.id, Turn::Begins { prompt }).await;
        }
    }

    pub(super) async fn end_turn(&mut self) {
        let was_in_turn = self.is_in_turn.replace(false);
        if was_in_turn != Some(false) {
            self.sessions.gate.clone().mark(self.id, Turn::Ends { is_seen: was_in_turn.is_some() }).await;
        }
    }
}

/// Gives the gate's status in the light of what the agent's connection says of its hooks.
fn with_fault(sound: Option<GateStatus>, hook_fault: Option<String>) -> Option<GateStatus> {
    match (sound, hook_fault) {
        (Some(GateStatus { state: GateState::On, .. }), Some(fault)) => {
            Some(GateStatus::limited(GateState::Broken, fault))
        }
        (sound, _) => sound,
    }
}

#[test]
fn a_fault_breaks_only_a_gate_that_should_be_on() {
    let (fault, observed) = (|| Some("no plugin".to_string()), GateStatus::limited(GateState::Off, "observed"));
    assert_eq!(with_fault(Some(GateStatus::ON), fault()), Some(GateStatus::limited(GateState::Broken, "no plugin")));
    assert_eq!(with_fault(Some(GateStatus::ON), None), Some(GateStatus::ON));
    assert_eq!(with_fault(Some(observed.clone()), fault()), Some(observed));
}
