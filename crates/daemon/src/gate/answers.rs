//! An answer's way through the gate to its ask.

use std::sync::Arc;

use sayso_policy::Stance;
use sayso_protocol::{Ask, ErrorCode, Outcome, Refusal};

use super::{Gate, note::Note, release::Departure};
use crate::{
    asks::{Given, OpenAsk, replaced},
    sessions::Gatekeeper,
};

impl Gate {
    /// Takes a person's answer. It runs in a task of its own, so that a caller who hangs up cannot leave it half done.
    pub async fn answer(self: &Arc<Self>, reference: &str, given: Given) -> Result<Ask, Refusal> {
        let (gate, reference) = (self.clone(), reference.to_string());
        let answering = tokio::spawn(async move { gate.answer_and_save_rules(&reference, given).await });
        answering.await.map_err(Refusal::internal)?
    }

    async fn answer_and_save_rules(self: &Arc<Self>, reference: &str, given: Given) -> Result<Ask, Refusal> {
        let ask = self.asks.ledger().find_ask(reference)?;
        self.asks.ledger().still_open(&ask.id)?;
        if ask.card.options.is_empty() {
            return Err(Refusal::new(ErrorCode::Forbidden, "this session is only observed; answer in its terminal"));
        }
        if !self.promises.make(&ask, &given.answer)? {
            return self.give(&ask, given).await;
        }
        let settled = self.give(&ask, Given { outcome: Some(Outcome::AllowedAlways), ..given }).await?;
        // The card may have changed while the answer was on its way, and the answer is to the card that was read.
        self.promises.keep(&Ask { assessment: ask.assessment, ..settled.clone() }).await.map(|()| settled)
    }

    /// Refuses an answer that would also run the call of another ask, if a rule or a class denies that call.
    pub(super) fn refuse_if_denied(&self, swept: &OpenAsk) -> Result<(), Refusal> {
        let (note, session) = (Note::of(swept), self.session(swept.ask.session.as_ref()));
        let decision = note.call().map(|call| self.settings.now().policy().decide(call, self.around(session.as_ref())));
        let Some(denial) = decision.filter(|decision| decision.stance == Stance::Deny) else { return Ok(()) };
        let (subject, by) = (swept.ask.card.subject(), denial.decider());
        let message =
            format!("this would also run \"{subject}\" against {by}, so nothing was sent; allow it once instead");
        Err(Refusal::new(ErrorCode::Forbidden, message))
    }

    /// Delivers an answer, whoever gave it. A call that no hook will let go is released first.
    pub(super) async fn give(self: &Arc<Self>, ask: &Ask, given: Given) -> Result<Ask, Refusal> {
        let _alone = self.answering.enter(&ask.id).await;
        let open = self.asks.ledger().still_open(&ask.id)?.clone();
        if let Some(session) = ask.session.as_ref().filter(|_| Note::of(&open).hook_started_ms.is_some()) {
            // The desk may have ended the turn a moment ago, and then this cancels the ask.
            self.supervisors.catch_up(session).await;
        }
        let allows = ask.card.check(&given.answer).is_ok_and(|it| it.outcome().allows());
        // For an agent's own request, the session's supervisor looks at the files just before it sends.
        if allows
            && open.is_daemons_own()
            && let Some(why) = self.changed_files(&open)
        {
            self.outdate(ask, why);
            return Err(replaced());
        }
        if !self.confirm_span(&open, allows).await {
            return Err(replaced());
        }
        let record = open.call.and_then(|id| self.calls.find(&id)).filter(|record| !record.has_hook);
        if let Some(record) = record.filter(|_| allows) {
            let departure = Departure { record: &record, by: given.by.clone(), is_spared: false, hooked: None };
            self.release(&departure).await.map_err(|stop| Refusal::agent_blocked(stop.message))?;
        }
        self.asks.answer(ask, given).await
    }
}
