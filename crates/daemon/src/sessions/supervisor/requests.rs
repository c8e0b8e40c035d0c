//! Keeping the session's asks in step with its agent's requests.

use sayso_agents::Request;
use sayso_protocol::{Ask, Refusal, holder, text::visible_line};

use super::Supervisor;
use crate::asks::{OpenAsk, Settlement};

/// What a supervisor knows of its agent's requests.
#[derive(Default)]
pub struct Requests {
    /// Those in the last view.
    waiting: Vec<Request>,
}

impl Supervisor<'_> {
    /// Makes the ledger agree with what the agent shows.
    pub(super) async fn reconcile(&mut self) {
        let mut view = self.agent.view().await;
        self.unsettled = view.unsettled;
        self.requests.waiting = std::mem::take(&mut view.requests);
        view.calls_dropped_ms.into_iter().for_each(|before_ms| self.sessions.gate.drop_calls(self.id, before_ms));
        self.raise_new_requests().await;
        let asks = self.own_asks();
        self.record_activity(view);
        for open in asks.iter().filter(|open| open.claim.is_none()) {
            if self.is_pending(&open.key) {
                continue;
            }
            if let Some(settlement) = Settlement::of_fate(self.agent.fate(&open.key, &open.memo).await) {
                drop(self.settle(open, settlement));
            }
            // Its fate is still to come, or the state was recorded while it had a card.
            self.unsettled = true;
        }
        self.sessions.gate.set_desks(self.id, self.terminal.desks());
        self.update_banner();
    }

    async fn raise_new_requests(&mut self) {
        let observed = !self.requests.waiting.is_empty()
            && self.sessions.roster.find(&self.id.0).is_ok_and(|it| it.options.observe);
        for request @ Request { key, card, .. } in &self.requests.waiting {
            if self.sessions.asks.ledger().open_asks_of(self.id).any(|open| is_own(open) && open.key == *key) {
                continue;
            }
            // Letting go of it makes the agent show a dialog of its own.
            if observed && !card.desk_dialog {
                self.agent.forget(key);
                continue;
            }
            match self.sessions.gate.clone().raise(self.id, request).await {
                Ok(ask) if ask.outcome.is_none() => {}
                Ok(_) => self.agent.forget(key),
                Err(refusal) => tracing::error!("session {} has a request that gets no card: {refusal}", self.id),
            }
        }
    }

    /// Tells the desk of asks that it has no dialog for.
    fn update_banner(&mut self) {
        let lacks_dialog = |open: &&OpenAsk| !open.ask.card.desk_dialog && !open.unseen;
        let title = self
            .sessions
            .asks
            .ledger()
            .open_asks_of(self.id)
            .find(lacks_dialog)
            .map(|it| visible_line(&it.ask.card.title));
        let text = title
            .map(|title| format!("sayso: {} then a to answer: {title}", self.sessions.settings.now().attach.prefix));
        if self.banner.as_ref() != Some(&text) {
            self.banner = Some(text.clone());
            self.terminal.instruct(holder::Instruction::Banner { text });
        }
    }

    pub(super) fn own_asks(&self) -> Vec<OpenAsk> {
        self.sessions.asks.ledger().open_asks_of(self.id).filter(|open| is_own(open)).cloned().collect()
    }

    pub(super) fn has_card_for_a_dialog(&self) -> bool {
        self.sessions.asks.ledger().open_asks_of(self.id).any(|open| is_own(open) && open.ask.card.desk_dialog)
    }

    pub(super) fn is_pending(&self, key: &str) -> bool {
        self.requests.waiting.iter().any(|request| request.key == key)
    }

    pub(super) fn settle(&mut self, open: &OpenAsk, settlement: Settlement) -> Result<Ask, Refusal> {
        self.agent.forget(&open.key);
        self.sessions.asks.ledger().settle(&open.ask.id, settlement).inspect_err(|refusal| tracing::error!("{refusal}"))
    }
}

/// Says whether the ask came from the session's agent, not from a program inside the session.
fn is_own(open: &OpenAsk) -> bool {
    open.ask.channel != sayso_protocol::Channel::External
}
