//! Calls that wait in their hook for an answer to sayso's own card.

use std::{sync::Arc, time::Duration};

use sayso_agents::{Grounds, Subject};
use sayso_policy::Decision;
use sayso_protocol::{Ask, AskId, Assessment, Cancellation, Channel, Outcome, Refusal, SessionId, ToolCall};

use super::{
    Gate,
    calls::Record,
    card,
    moves::{self, First, NOBODY, Stop},
    note::{Note, Role},
};
use crate::{
    asks::{Draft, Files, Settlement},
    config::Config,
    lock,
    sessions::Hooked,
};

const CHANGED: &str = "Its files have changed since the agent asked.";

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
        self.calls.store_waiting(record);
        let mut outdated = self.outdated_leave(hooked, record);
        let ask = loop {
            // The files are stamped before the card is drawn, so a change in between counts as one after it.
            let files = Files::of(&hooked.event.call);
            let subject = Subject { call: described(hooked, &files).await, grounds: Grounds::Routine };
            let mut draft = Draft::own(&hooked.session.id, &hooked.key, card::for_call(&subject.call));
            draft.call = Some(record.entry.id.clone());
            if hooked.gives_receipt {
                draft = draft.with_receipt();
            }
            if let Some((old, shown)) = outdated {
                card::replace(&mut draft, &old, shown.change(&files).unwrap_or(CHANGED.into()));
            }
            let first = First::Show(why.clone());
            let mut assessment =
                self.assess(config, Some(&hooked.session), &mut draft.card, &subject, decision, &first);
            assessment.loss = self.foresee(Some(&hooked.session), draft.call.as_ref(), &subject.call).await;
            assessment.undoable = self.is_undoable(Some(&hooked.session.id), &subject, assessment.class).await;
            let note = Note {
                hook_started_ms: Some(hooked.started_ms),
                files: files.clone(),
                ..Note::new(Role::Held, Some(&subject))
            };
            let ask = self.hold(draft, assessment, note).await.map_err(|refusal| Stop::unaskable(&refusal))?;
            if ask.cancelled_because != Some(Cancellation::Replaced) {
                break ask;
            }
            outdated = Some((ask.id, files));
        };
        let by = ask.decided_by.unwrap_or_default();
        let message = match (ask.outcome, ask.answer.and_then(|answer| answer.message)) {
            (Some(outcome), _) if outcome.allows() => return Ok(by),
            (Some(Outcome::Cancelled), _) => return Err(Stop::dropped()),
            (Some(Outcome::Rejected), Some(refusal)) if !moves::is_person(&by) => refusal,
            (Some(Outcome::Rejected), Some(said)) => format!("The user denied this request. They said: {said}"),
            (Some(Outcome::Rejected), None) => "The user denied this request.".into(),
            _ => NOBODY.into(),
        };
        Err(Stop { by, message })
    }

    /// Sets aside a yes that a dying daemon could not pass to this hook, if the files have changed since. It gives that
    /// ask, and the files that its card showed.
    fn outdated_leave(&self, hooked: &Hooked, record: &Record) -> Option<(AskId, Files)> {
        let bound = self.asks.ledger().bound_ask(Some(&hooked.session.id), Channel::External, &hooked.key).ok()??;
        let shown = self.calls.files_shown(record, &bound.id).filter(|_| bound.outcome.is_some_and(Outcome::allows))?;
        shown.change(&shown.now())?;
        self.asks.ledger().unbind(&bound.id).ok().map(|()| (bound.id, shown))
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
            let _ = ledger.settle(&id, Settlement::cancelled(Cancellation::TurnEnded));
        }
    }
}

/// Gives a hook's call, with the diff that it has now if it edits these files.
async fn described(hooked: &Hooked, files: &Files) -> ToolCall {
    let reread = hooked.reread.clone();
    let event =
        if files.is_empty() { None } else { tokio::task::spawn_blocking(move || reread()).await.ok().flatten() };
    event.map_or_else(|| hooked.event.call.clone(), |event| event.call)
}
