//! Finding out whether an answer at the agent's own dialog was yes or no, where the agent shows that only later.

use std::time::Duration;

use sayso_protocol::{Ask, AskKind, Outcome, SessionState};
use tokio::time::Instant;

use super::Supervisor;
use crate::asks::{OpenAsk, Settlement};

/// Looking may mean reading a transcript, so it is not done for each change of the screen.
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// An agent has written down an answer this long after it was given, or else this long after the turn ended.
const WRITING_TIME: Duration = Duration::from_secs(2);
const MAX_UNTOLD: usize = 16;

/// The asks that the desk has answered, and of which it is not known how.
#[derive(Default)]
pub struct Untold {
    asks: Vec<OpenAsk>,
    looked_at: Option<Instant>,
    /// When the last of them was answered, or the agent was last seen in its turn.
    busy_at: Option<Instant>,
}

impl Supervisor<'_> {
    pub(super) fn await_desk_answer(&mut self, open: &OpenAsk, settled: &Ask) {
        if settled.outcome != Some(Outcome::AnsweredElsewhere)
            || settled.accepted.is_some()
            || settled.card.kind == AskKind::Menu
        {
            return;
        }
        // The hook after the call may have come first.
        open.call.iter().for_each(|call| self.sessions.gate.infer_desk_answer(call));
        let untold = &mut self.requests.untold;
        untold.asks.push(OpenAsk { ask: settled.clone(), ..open.clone() });
        untold.asks.drain(..untold.asks.len().saturating_sub(MAX_UNTOLD));
        (untold.looked_at, untold.busy_at) = (None, Some(Instant::now()));
    }

    pub(super) async fn learn_desk_answers(&mut self) {
        if self.requests.untold.asks.is_empty() {
            return;
        }
        let (is_idle, untold) = (self.state() == SessionState::Idle, &mut self.requests.untold);
        let is_due = untold.looked_at.is_none_or(|at| at.elapsed() >= LOOK_EVERY);
        let may_be_writing = untold.busy_at.is_some_and(|at| at.elapsed() < WRITING_TIME);
        self.unsettled |= !is_due || is_idle && may_be_writing;
        if !is_idle {
            untold.busy_at = Some(Instant::now());
        }
        if !is_due {
            return;
        }
        untold.looked_at = Some(Instant::now());
        for open in std::mem::take(&mut untold.asks) {
            if self.sessions.asks.ledger().find_ask(&open.ask.id.0).is_ok_and(|ask| ask.accepted.is_some()) {
                continue;
            }
            match self.desk_answer(&open).await {
                Some(accepted) => self.sessions.asks.ledger().note_desk_answer(&open.ask.id, accepted),
                None if is_idle && !may_be_writing => {}
                None => self.requests.untold.asks.push(open),
            }
        }
    }

    async fn desk_answer(&mut self, open: &OpenAsk) -> Option<bool> {
        match Settlement::of_fate(self.agent.fate(&open.key, &open.memo).await).and_then(|it| it.accepted) {
            None => self.agent.desk_answer(&open.ask, &open.memo).await,
            told => told,
        }
    }
}
