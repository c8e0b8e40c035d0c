//! Calls that wait in their hook for an answer to sayso's own card.

use std::{sync::Arc, time::Duration};

use sayso_agents::{Grounds, Subject};
use sayso_policy::Decision;
use sayso_protocol::{Ask, Assessment, Channel, Outcome, Refusal, SessionId};

use super::{
    Gate,
    calls::Record,
    card,
    moves::{First, NOBODY, Stop},
    note::{Note, Role},
};
use crate::{
    asks::{Draft, Settlement},
    config::Config,
    lock,
    sessions::Hooked,
};

impl Gate {
    /// Holds a call until its card is answered, and gives who allowed it. `why` says which setting wants the card.
    pub(super) async fn hold_call(
        self: &Arc<Self>,
        hooked: &Hooked,
        config: &Config,
        decision: &Decision,
        record: &Record,
        why: Option<String>,
    ) -> Result<String, Stop> {
        let (session, call) = (&hooked.session, &hooked.event.call);
        self.calls.store_waiting(record);
        let subject = Subject { call: call.clone(), grounds: Grounds::Routine };
        let mut draft = Draft::own(&session.id, &hooked.key, card::for_call(call));
        draft.call = Some(record.entry.id.clone());
        let assessment = self.assess(config, Some(session), &mut draft.card, &subject, decision, &First::Show(why));
        let note = Note { hook_started_ms: Some(hooked.started_ms), ..Note::new(Role::Held, Some(&subject)) };
        let ask = self.hold(draft, assessment, note).await.map_err(|refusal| Stop::unaskable(&refusal))?;
        let by = ask.decided_by.unwrap_or_default();
        let message = match (ask.outcome, ask.answer.and_then(|answer| answer.message)) {
            (Some(outcome), _) if outcome.allows() => return Ok(by),
            (Some(Outcome::Cancelled), _) => return Err(Stop::dropped()),
            (Some(Outcome::Rejected), Some(said)) => format!("The user denied this request. They said: {said}"),
            (Some(Outcome::Rejected), None) => "The user denied this request.".into(),
            _ => NOBODY.into(),
        };
        Err(Stop { by, message })
    }

    /// Opens an ask of sayso's own, or rejoins it, and gives it once it has settled.
    pub(super) async fn hold(
        self: &Arc<Self>,
        draft: Draft,
        assessment: Assessment,
        note: Note,
    ) -> Result<Ask, Refusal> {
        let ask = self.open_ask(draft, assessment, note, First::Show(None))?;
        ask.session.iter().for_each(|session| self.cancel_dropped_holds(session));
        self.asks.wait_for(ask, Duration::MAX)?.settled().await
    }

    /// Says whether this run of a hook has a card already, from an earlier daemon.
    pub(super) fn is_held(&self, hooked: &Hooked) -> bool {
        matches!(self.asks.ledger().bound_ask(Some(&hooked.session.id), Channel::External, &hooked.key), Ok(Some(_)))
    }

    /// Says whether the agent has given up the call whose hook started at this moment.
    pub(super) fn is_dropped(&self, session: &SessionId, hook_started_ms: Option<u64>) -> bool {
        let dropped_ms = lock(&self.dropped_ms).get(session).copied();
        dropped_ms.zip(hook_started_ms).is_some_and(|(dropped, started)| started < dropped)
    }

    /// Cancels the cards of calls that the agent has given up, though their hooks still wait.
    pub(super) fn cancel_dropped_holds(&self, session: &SessionId) {
        let mut ledger = self.asks.ledger();
        let dropped =
            ledger.open_asks_of(session).filter(|open| self.is_dropped(session, Note::of(open).hook_started_ms));
        for id in dropped.map(|open| open.ask.id.clone()).collect::<Vec<_>>() {
            let _ = ledger.settle(&id, Settlement::withdrawn());
        }
    }
}
