//! A call's checkpoint while its card waits: what the card says would be lost, and whose the changes meanwhile are.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sayso_checkpoint::Sight;
use sayso_protocol::{Ask, AskId, CallId, Loss, Reach, Session, ToolCall};
use sayso_system::clock::monotonic_ms;

use crate::{
    asks::OpenAsk,
    checkpoints::PATIENCE,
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
/// The pause after a look is at least this many times as long as the look was.
const PAUSE_PER_LOOK: u32 = 30;
const NO_SESSION: &str = "it runs outside every session";
const NO_CHECKPOINT: &str = "it has no checkpoint";
const NO_LONGER_SAVED: &str = "What it would destroy has changed, and can no longer all be undone.";

impl Gate {
    /// Readies the checkpoint of a call that is about to get an ask, and gives what its card says would be lost.
    pub(in crate::gate) async fn foresee(
        self: &Arc<Self>,
        session: Option<&Session>,
        id: Option<&CallId>,
        call: &ToolCall,
        is_card: bool,
    ) -> Option<Loss> {
        let (of, what) = (session.cloned(), call.clone());
        let doom = move |gate: &Self| Doomed::of(&what, gate.around(of.as_ref()));
        let doomed = if is_card { self.aside(doom).await.flatten() } else { None };
        let Some((session, record)) = session.zip(id.and_then(|id| self.calls.find(id))) else {
            return doomed.map(|doomed| doomed.loss(Err(NO_SESSION)));
        };
        let is_held = record.has_hook && record.entry.state == sayso_protocol::CallState::Waiting;
        if is_held && doomed.is_some() {
            self.drop_span(&record).await;
            self.open_span(session, &record, call, CARD_PATIENCE).await;
        } else if !is_held && (is_card || !record.has_hook) {
            // Only a call that now wants to leave its sandbox can have been tried since its hook.
            let sight = if record.has_hook && !call.leaves_sandbox() { Sight::Missed } else { Sight::Seen };
            self.cut_span(session, &record, call, sight).await;
        }
        self.loss(doomed?, record.entry.id).await
    }

    /// Begins a new span for a call, and ends the one before it. An agent may have tried the call before it asks, and
    /// one with no hook has finished whatever it did earlier.
    async fn cut_span(self: &Arc<Self>, session: &Session, record: &Record, call: &ToolCall, sight: Sight) {
        let id = session.id.clone();
        let mut earlier = self.aside(move |gate| gate.checkpoints.open_spans(&id)).await.unwrap_or_default();
        let waiting: Vec<_> = self.asks.ledger().open_asks_of(&session.id).filter_map(|it| it.call.clone()).collect();
        earlier.retain(|span| match crate::checkpoints::Label::of(span).name {
            name if name == record.label().name => true,
            name => !Self::has_hooks(session) && !record.has_hook && !waiting.contains(&CallId(name)),
        });
        self.open_span(session, record, call, PATIENCE).await;
        // A call that only reads has no span, so the earlier one goes on.
        if self.calls.find(&record.entry.id).is_some_and(|it| it.aftermath.may_write) {
            let (id, sight) = (session.id.clone(), if session.agent.is_some() { sight } else { Sight::Missed });
            self.aside(move |gate| earlier.iter().for_each(|span| gate.end_span(&id, span, sight))).await;
        }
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
        let (mut looked_at, mut least_pause) = (Instant::now(), Duration::ZERO);
        loop {
            tokio::time::sleep(LOOK_WITH_DESK).await;
            let Some(open) = self.unanswered(&ask.id).filter(|open| open.call.is_some()) else {
                if self.asks.ledger().still_open(&ask.id).is_ok_and(|open| open.call.is_some()) {
                    continue;
                }
                return;
            };
            let has_desk = self.board.presence.has_desk(ask.session.as_ref());
            if looked_at.elapsed() >= least_pause.max(if has_desk { Duration::ZERO } else { LOOK_WITHOUT_DESK }) {
                let began = Instant::now();
                let is_changed = self.move_span_start(&open).await;
                if is_changed || !has_desk {
                    self.renew_loss(&open).await;
                }
                (looked_at, least_pause) = (Instant::now(), began.elapsed() * PAUSE_PER_LOOK);
            }
        }
    }

    /// Brings a call's checkpoint up to date just before a yes is sent. It says whether the card is still true.
    pub(in crate::gate) async fn confirm_span(self: &Arc<Self>, open: &OpenAsk) -> bool {
        let (note, session) = (Note::of(open), self.session(open.ask.session.as_ref()));
        let record = open.call.as_ref().and_then(|id| self.calls.find(id)).filter(|it| it.aftermath.may_write);
        let (Some(call), Some(session), Some(record), false) = (note.call(), session, record, open.unseen) else {
            return true;
        };
        // The call may name other files by now, so a span is begun afresh wherever the call cannot have started.
        if may_be_running(&note) {
            self.cut_span(&session, &record, call, Sight::Missed).await;
        } else if note.role == Role::Held {
            if open.ask.assessment.loss.is_some() {
                self.drop_span(&record).await;
                self.open_span(&session, &record, call, PATIENCE).await;
            }
        } else {
            let (id, label) = (session.id.clone(), record.label());
            let earlier = self.aside(move |gate| gate.checkpoints.open_span(&id, &label)).await.flatten();
            self.open_span(&session, &record, call, PATIENCE).await;
            let is_unstarted = self.has_not_started(open).await;
            let retire = move |gate: &Self| match earlier {
                Some(span) if is_unstarted => gate.checkpoints.discard(span.id),
                Some(span) => gate.end_span(&session.id, &span, Sight::Missed),
                None => {}
            };
            self.aside(retire).await;
        }
        self.renew_loss(open).await
    }

    /// Lets a waiting call's span begin now, and says whether the tree had changed.
    async fn move_span_start(self: &Arc<Self>, open: &OpenAsk) -> bool {
        let record = open.call.as_ref().and_then(|id| self.calls.find(id)).filter(|it| it.aftermath.may_write);
        let Some(record) = record.filter(|_| !may_be_running(&Note::of(open))) else { return false };
        let look = move |gate: &Self| {
            let span = gate.checkpoints.open_span(&record.session, &record.label())?;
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
    async fn has_not_started(&self, open: &OpenAsk) -> bool {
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
