//! A call's checkpoint while its card waits: what the card says would be lost, and whose the changes meanwhile are.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sayso_checkpoint::{Sight, Span};
use sayso_protocol::{Ask, AskId, CallId, CallState, Channel, Class, Loss, Reach, Session, ToolCall};
use sayso_system::clock::monotonic_ms;

use crate::{
    asks::OpenAsk,
    checkpoints::{Label, PATIENCE},
    foresight::Doomed,
    gate::{
        Gate,
        calls::Record,
        note::{Note, Role},
    },
};

/// How long a card waits for the checkpoint that lets it say "Can be undone".
const CARD_PATIENCE: Duration = Duration::from_secs(3);
/// An agent may take this long to show that a key at the desk has answered its dialog.
const ANSWER_SHOWS_WITHIN_MS: u64 = 2000;
/// How often the tree is looked at while a card waits and no desk is attached, from which it could be answered unseen.
const LOOK_WITHOUT_DESK: Duration = Duration::from_secs(10);
const LOOK_WITH_DESK: Duration = Duration::from_millis(500);
/// What changes this soon after a card has appeared is the work of the call before it.
const CALL_ENDS_WITHIN: Duration = Duration::from_millis(500);
/// The pause after a look is at least this many times as long as the look was.
const PAUSE_PER_LOOK: u32 = 30;
const NO_SESSION: &str = "it runs outside every session";
const NO_CHECKPOINT: &str = "it has no checkpoint";
const NO_LONGER_SAVED: &str = "What it would destroy has changed, and can no longer all be undone.";

impl Gate {
    /// Gives what a call's card says would be lost. A call that waits in its hook gets its checkpoint now.
    pub(in crate::gate) async fn foresee(
        self: &Arc<Self>,
        session: Option<&Session>,
        id: Option<&CallId>,
        call: &ToolCall,
    ) -> Option<Loss> {
        let (of, what) = (session.cloned(), call.clone());
        let doomed = self.aside(move |gate| Doomed::of(&what, gate.around(of.as_ref()))).await??;
        let Some((session, record)) = session.zip(id.and_then(|id| self.calls.find(id))) else {
            return Some(doomed.loss(Err(NO_SESSION)));
        };
        if record.has_hook && record.entry.state == CallState::Waiting {
            self.restart_span(session, &record, call, CARD_PATIENCE).await;
        }
        self.loss(doomed, record.entry.id).await
    }

    /// Begins a span at an agent's request, which may be about a call. `is_unanswered` says that the desk has not
    /// answered it yet.
    pub(in crate::gate) async fn save_for_request(
        self: &Arc<Self>,
        session: &Session,
        about: Option<(&CallId, &ToolCall)>,
        is_unanswered: impl FnOnce() -> bool,
    ) {
        let about = about.and_then(|(id, call)| Some((self.calls.find(id)?, call)));
        let earlier = self.renew_span(session, about.as_ref().map(|(record, call)| (record, *call))).await;
        let sight = match about.filter(|(record, _)| record.has_hook) {
            // An agent with no hook has finished whatever it did before. A plain command may have done so long ago.
            None if session.agent.is_some() => Some(Sight::Seen),
            // A call may wait long between its hook and its request. Only one that wants more has been tried by then.
            Some((record, call)) if (!call.leaves_sandbox() || record.entry.unsandboxed) && is_unanswered() => None,
            _ => Some(Sight::Missed),
        };
        self.retire_spans(session, earlier, sight).await;
    }

    /// Begins a new span, and gives those that it takes the place of. If it cannot be saved, they go on.
    async fn renew_span(self: &Arc<Self>, session: &Session, about: Option<(&Record, &ToolCall)>) -> Vec<Span> {
        let is_hookless = !self.has_hooks(session) && about.is_none_or(|(record, _)| !record.has_hook);
        let (id, name) = (session.id.clone(), about.map(|(record, _)| record.label().name));
        if !is_hookless && about.is_none_or(|(record, _)| record.entry.class == Class::Read) {
            return Vec::new();
        }
        let mut earlier = self.aside(move |gate| gate.checkpoints.open_spans(&id)).await.unwrap_or_default();
        let waiting: Vec<_> = self.asks.ledger().open_asks_of(&session.id).filter_map(|it| it.call.clone()).collect();
        earlier.retain(|span| {
            let other = Label::of(span).name;
            name.as_ref() == Some(&other) || is_hookless && !waiting.contains(&CallId(other))
        });
        let mut span = match about {
            Some((record, call)) => self.open_span(session, record, call, PATIENCE).await,
            None => None,
        };
        let may_write =
            about.and_then(|(record, _)| self.calls.find(&record.entry.id)).is_some_and(|it| it.aftermath.may_write);
        if is_hookless && !may_write && session.agent.is_some() && !earlier.is_empty() {
            span = self.open_stretch(session).await;
        }
        if span.is_some() { earlier } else { Vec::new() }
    }

    /// Ends these spans. With no sight it forgets them, because the agent has done nothing in them.
    async fn retire_spans(self: &Arc<Self>, session: &Session, spans: Vec<Span>, sight: Option<Sight>) {
        let id = session.id.clone();
        let retire = move |gate: &Self, span: &Span| match sight {
            Some(sight) => gate.end_span(&id, span, sight),
            None => gate.checkpoints.discard(span.id),
        };
        self.aside(move |gate| spans.iter().for_each(|span| retire(gate, span))).await;
    }

    async fn loss(self: &Arc<Self>, doomed: Doomed, call: CallId) -> Option<Loss> {
        let record = self.calls.find(&call)?;
        self.aside(move |gate| {
            let Some(span) = gate.checkpoints.open_span(&record.session, &record.label()) else {
                return doomed.loss(Err(record.aftermath.trouble.as_deref().unwrap_or(NO_CHECKPOINT)));
            };
            match gate.checkpoints.store().and_then(|store| store.unsaved(span.id, doomed.paths())) {
                Ok(unsaved) => doomed.loss(Ok(&unsaved)),
                Err(error) => doomed.loss(Err(&format!("{error:#}"))),
            }
        })
        .await
    }

    /// Follows the tree until the ask has settled.
    pub(in crate::gate) async fn follow_tree(self: Arc<Self>, ask: Ask) {
        tokio::time::sleep(CALL_ENDS_WITHIN).await;
        let Some(open) = self.asks.ledger().still_open(&ask.id).ok().cloned() else { return };
        self.cut_spans_beside(&open, Sight::Seen).await;
        let (mut looked_at, mut least_pause) = (Instant::now(), Duration::ZERO);
        loop {
            tokio::time::sleep(LOOK_WITH_DESK).await;
            let Some(open) = self.asks.ledger().still_open(&ask.id).ok().cloned() else { return };
            let has_desk = self.board.presence.has_desk(ask.session.as_ref());
            if open.claim.is_none()
                && looked_at.elapsed() >= least_pause.max(if has_desk { Duration::ZERO } else { LOOK_WITHOUT_DESK })
            {
                let began = Instant::now();
                let is_changed = self.move_span_start(&open).await;
                self.cut_spans_beside(&open, Sight::Missed).await;
                if is_changed || !has_desk {
                    self.renew_loss(&open).await;
                }
                (looked_at, least_pause) = (Instant::now(), began.elapsed() * PAUSE_PER_LOOK);
            }
        }
    }

    /// Brings a call's checkpoint up to date just before an answer is sent. It says whether the card is still true.
    pub(in crate::gate) async fn confirm_span(self: &Arc<Self>, open: &OpenAsk, allows: bool) -> bool {
        if open.unseen || open.claim.is_some() {
            return true;
        }
        let (note, session) = (Note::of(open), self.session(open.ask.session.as_ref()));
        if Duration::from_millis(monotonic_ms().saturating_sub(note.opened_ms)) > CALL_ENDS_WITHIN + LOOK_WITH_DESK {
            self.cut_spans_beside(open, Sight::Missed).await;
        }
        let record = self.writer_of(open).filter(|_| allows);
        let (Some(call), Some(session), Some(record)) = (note.call(), &session, record) else {
            // An agent with no hook goes on within the same span, whatever the answer.
            if session.is_some_and(|session| !self.has_hooks(&session)) {
                self.move_span_start(open).await;
            }
            return true;
        };
        // A held call gets a new span when its hook lets go, so it needs one now only to keep its card's promise.
        if note.role != Role::Held || open.ask.assessment.loss.is_some() {
            let mut earlier = self.renew_span(session, Some((&record, call))).await;
            earlier.retain(|span| Label::of(span).name == record.label().name);
            let is_unstarted = !may_be_running(&note) && self.has_not_started(open).await;
            self.retire_spans(session, earlier, (!is_unstarted).then_some(Sight::Missed)).await;
        }
        self.renew_loss(open).await
    }

    /// Gives the record of an ask's call, if that may write.
    fn writer_of(&self, open: &OpenAsk) -> Option<Record> {
        open.call.as_ref().and_then(|id| self.calls.find(id)).filter(|it| it.aftermath.may_write)
    }

    /// Lets the span that waits with an ask begin now, and says whether the tree had changed.
    async fn move_span_start(self: &Arc<Self>, open: &OpenAsk) -> bool {
        let Some(session) = self.session(open.ask.session.as_ref()) else { return false };
        let label = match self.writer_of(open) {
            _ if may_be_running(&Note::of(open)) => return false,
            Some(record) => record.label(),
            // Only the agent's own question shows that it has paused.
            None if open.ask.channel != Channel::External && !self.has_hooks(&session) => Label::default(),
            None => return false,
        };
        let look = move |gate: &Self| {
            let span = gate.checkpoints.open_span(&session.id, &label)?;
            let store = gate.checkpoints.store().ok()?;
            Some((span.id, store.look(span.id, &gate.settings.now().undo.limits()).ok()??, store))
        };
        let Some((span, look, store)) = self.aside(look).await.flatten() else { return false };
        if self.has_not_started(open).await {
            self.aside(move |_| store.rebase(span, look)).await;
        }
        true
    }

    /// Says whether it is certain that nobody has answered an ask, not even at the agent's own dialog.
    pub(super) async fn has_not_started(&self, open: &OpenAsk) -> bool {
        if let Some(session) = open.ask.session.as_ref().filter(|_| open.ask.card.desk_dialog) {
            let Ok(terminal) = self.supervisors.terminal(session).await else { return false };
            self.supervisors.catch_up(session).await;
            let is_recent = |at: &u64| *at >= Note::of(open).opened_ms && at + ANSWER_SHOWS_WITHIN_MS > monotonic_ms();
            if terminal.last_answer_key_ms().filter(is_recent).is_some() {
                return false;
            }
        }
        self.unanswered(&open.ask.id).is_some()
    }

    fn unanswered(&self, id: &AskId) -> Option<OpenAsk> {
        self.asks.ledger().still_open(id).ok().filter(|open| open.claim.is_none()).cloned()
    }

    /// Works out a card's loss again. A card that promised an undo which no longer holds is replaced, and gives false.
    async fn renew_loss(self: &Arc<Self>, open: &OpenAsk) -> bool {
        let (session, Some(call), Some(id)) =
            (self.session(open.ask.session.as_ref()), Note::of(open).call().cloned(), open.call.clone())
        else {
            return true;
        };
        let loss = match self.aside(move |gate| Doomed::of(&call, gate.around(session.as_ref()))).await.flatten() {
            Some(doomed) => self.loss(doomed, id).await,
            None => None,
        };
        let shown = &open.ask.assessment.loss;
        if shown.as_ref().is_some_and(|it| it.saved) && loss.as_ref().is_some_and(|it| !it.saved) {
            self.outdate(&open.ask, NO_LONGER_SAVED.into());
            return false;
        }
        if loss != *shown && self.unanswered(&open.ask.id).is_some() {
            self.asks.ledger().reassess(&open.ask.id, |it| it.loss = loss);
        }
        true
    }
}

/// Says whether a request may come from a command that is already running, as one for the network does.
fn may_be_running(note: &Note) -> bool {
    let is_wider = |call: &ToolCall| call.shell().is_some() && matches!(call.reach, Reach::Wider(_));
    note.role != Role::Held && note.call().is_some_and(is_wider)
}
