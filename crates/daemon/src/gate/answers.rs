//! An answer's way through the gate to its ask.

use std::sync::Arc;

use sayso_protocol::{Answer, Ask, ErrorCode, Outcome, Refusal};

use super::{Gate, note::Note, release::Departure};
use crate::asks::Given;

impl Gate {
    /// Takes a person's answer. It runs in a task of its own, so that a caller who hangs up cannot leave it half done.
    pub async fn answer(self: &Arc<Self>, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let (gate, reference) = (self.clone(), reference.to_string());
        let answering = tokio::spawn(async move { gate.answer_and_save_rules(&reference, answer, by).await });
        answering.await.map_err(Refusal::internal)?
    }

    async fn answer_and_save_rules(&self, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let ask = self.asks.ledger().find_ask(reference)?;
        self.asks.ledger().still_open(&ask.id)?;
        if ask.card.options.is_empty() {
            return Err(Refusal::new(ErrorCode::Forbidden, "this session is only observed; answer in its terminal"));
        }
        if !self.promises.make(&ask, &answer)? {
            return self.give(&ask, Given { answer, by, outcome: None }).await;
        }
        let settled = self.give(&ask, Given { answer, by, outcome: Some(Outcome::AllowedAlways) }).await?;
        self.promises.keep(&settled).await.map(|()| settled)
    }

    /// Delivers an answer, whoever gave it. A call that no hook will let go is released first.
    pub(super) async fn give(&self, ask: &Ask, given: Given) -> Result<Ask, Refusal> {
        let open = self.asks.ledger().still_open(&ask.id)?.clone();
        if let Some(session) = ask.session.as_ref().filter(|_| Note::of(&open).hook_started_ms.is_some()) {
            // The desk may have ended the turn a moment ago, and then this cancels the ask.
            self.supervisors.catch_up(session).await;
        }
        let record = open.call.and_then(|id| self.calls.find(&id)).filter(|record| !record.has_hook);
        if let Some(record) = record.filter(|_| ask.card.check(&given.answer).is_ok_and(|it| it.outcome().allows())) {
            let departure =
                Departure { record: &record, by: given.by.clone(), is_spared: false, hook_started_ms: None };
            self.release(&departure).map_err(|stop| Refusal::agent_blocked(stop.message))?;
        }
        self.asks.answer(ask, given).await
    }
}
