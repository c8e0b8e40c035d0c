//! The checkpoints around calls. A call's span begins before it can run, and ends as soon as it is known to be over.
//!
//! `waiting` keeps what people change while a card waits out of its call's span, and `beside` out of those of other
//! calls. `turns` ends what no hook has ended.

mod beside;
mod turns;
mod undoable;
mod waiting;

use std::{sync::Arc, time::Duration};

use sayso_checkpoint::{Sight, Span, SpanId};
use sayso_protocol::{CallState, Class, Session, SessionId, ToolCall};
use sayso_system::clock::unix_ms;
use tokio::sync::oneshot;
pub use turns::UNASKED_CHANGES;

use super::{
    Gate,
    calls::{Aftermath, Leave, Record},
};
use crate::{
    checkpoints::{Label, Saved, TOO_SLOW},
    foresight::Scope,
};

const OUTLASTED: &str =
    "it went on after its turn had ended, and from then on only the paths that it names were followed";
const NO_HOOK_BEFORE: &str = "the agent did not tell of it before it ran";

impl Gate {
    /// Does work that reads files on a thread where it may block.
    async fn aside<T: Send + 'static>(self: &Arc<Self>, work: impl FnOnce(&Self) -> T + Send + 'static) -> Option<T> {
        let gate = self.clone();
        tokio::task::spawn_blocking(move || work(&gate)).await.ok()
    }

    /// Begins a call's span, if it may write. It gives the span once that is saved.
    async fn open_span(
        self: &Arc<Self>,
        session: &Session,
        record: &Record,
        call: &ToolCall,
        patience: Duration,
    ) -> Option<SpanId> {
        if record.entry.class == Class::Read {
            return None;
        }
        let (of, call) = (session.clone(), call.clone());
        let mut scope = self.aside(move |gate| Scope::of(&call, gate.around(Some(&of)))).await?;
        // With no hook after the call, its span also holds what the agent does next without asking.
        scope.is_exact &= record.has_hook;
        let (mut aftermath, mut span) = (Aftermath::of(&scope, None), None);
        if scope.may_write {
            Saved { span, trouble: aftermath.trouble } =
                self.begin_span(&session.id, record.label(), scope, patience).await;
        }
        self.calls.update(record, |record| record.aftermath = aftermath);
        span
    }

    /// Begins the span of a call that waits in its hook. An earlier one, which its card relied on, goes only once that is done.
    pub(super) async fn restart_span(
        self: &Arc<Self>,
        session: &Session,
        record: &Record,
        call: &ToolCall,
        patience: Duration,
    ) {
        let had_span = self.calls.find(&record.entry.id).is_some_and(|it| it.aftermath.may_write);
        if let Some(span) = self.open_span(session, record, call, patience).await.filter(|_| had_span) {
            self.drop_spans(record, Some(span)).await;
        }
    }

    async fn begin_span(
        self: &Arc<Self>,
        session: &SessionId,
        label: Label,
        scope: Scope,
        patience: Duration,
    ) -> Saved {
        let saving = async {
            drop(self.undoing.enter(session).await);
            let (gate, id, (done, saved)) = (self.clone(), session.clone(), oneshot::channel());
            tokio::task::spawn_blocking(move || {
                let saved = gate.checkpoints.begin(&gate.settings.now().undo, &id, &label, &scope);
                if !scope.is_exact || saved.trouble.is_some() {
                    gate.note_undo(&id, saved.trouble.clone());
                }
                // If nobody waits any more, the call has gone ahead or been given up, and the span would be untrue.
                if let Err(Saved { span: Some(span), .. }) = done.send(saved) {
                    gate.checkpoints.discard(span);
                }
            });
            saved.await.unwrap_or_else(|_| Saved::failed("the checkpoint failed; see daemon.log"))
        };
        tokio::time::timeout(patience, saving).await.unwrap_or_else(|_| Saved::failed(TOO_SLOW))
    }

    /// Forgets the open spans of a call that has not run, but for one.
    pub(super) async fn drop_spans(self: &Arc<Self>, record: &Record, kept: Option<SpanId>) {
        if self.calls.find(&record.entry.id).is_some_and(|it| it.aftermath.may_write) {
            let (session, name) = (record.session.clone(), record.label().name);
            let is_dropped = move |span: &Span| Label::of(span).name == name && Some(span.id) != kept;
            self.aside(move |gate| {
                let open = gate.checkpoints.open_spans(&session);
                open.into_iter().filter(is_dropped).for_each(|span| gate.checkpoints.discard(span.id));
            })
            .await;
        }
    }

    /// Ends the span of a call whose hook says that it has run.
    pub(super) async fn close_span(self: &Arc<Self>, session: &Session, record: Record, call: &ToolCall) {
        if record.entry.class == Class::Read {
            return;
        }
        let (session, call) = (session.clone(), call.clone());
        self.aside(move |gate| {
            let scope = || Scope::of(&call, gate.around(Some(&session)));
            match gate.checkpoints.open_span(&session.id, &record.label()) {
                Some(span) => {
                    // A command in the background has yet to change what it names. Its turn's end closes this span.
                    if call.shell().is_some_and(|shell| shell.background) {
                        let named = Scope { is_exact: true, ..scope() };
                        gate.checkpoints.begin(&gate.settings.now().undo, &session.id, &record.label(), &named);
                    }
                    gate.end_span(&session.id, &span, Sight::Seen);
                }
                None if record.aftermath == Aftermath::default() => {
                    let unseen = Aftermath::of(&scope(), Some(NO_HOOK_BEFORE.into()));
                    gate.calls.update(&record, |record| record.aftermath = unseen);
                }
                None => {}
            }
            if record.was_cut_short && !record.aftermath.is_plain {
                gate.note_trouble(&record, OUTLASTED.into());
            }
        })
        .await;
    }

    /// Ends the span of a call that the agent's own record shows to be over.
    pub(super) fn close_span_soon(self: Arc<Self>, record: Record) {
        // Some agents write a call down as given up while it still runs.
        if record.aftermath.may_write && record.entry.state != CallState::Cancelled {
            tokio::task::spawn_blocking(move || {
                let span = self.checkpoints.open_span(&record.session, &record.label());
                span.iter().for_each(|span| self.end_span(&record.session, span, Sight::Seen));
            });
        }
    }

    /// Keeps what changed in a span. If its call was refused, that was not the call's work.
    fn end_span(&self, session: &SessionId, span: &Span, sight: Sight) {
        let (call, sight) = match self.calls.labelled(session, &Label::of(span)) {
            Some((record, Leave::Withheld)) if record.has_hook => return self.checkpoints.discard(span.id),
            // Its hook hung up before the call was let go.
            None if !Label::of(span).name.is_empty() => return self.checkpoints.discard(span.id),
            Some((_, Leave::Withheld)) | None => (None, sight),
            Some((record, Leave::Unknown)) if record.has_hook && sight == Sight::Seen => (Some(record), Sight::Missed),
            Some((record, Leave::Given | Leave::Unknown)) => (Some(record), sight),
        };
        let is_plain = call.as_ref().is_some_and(|it| it.has_hook && it.aftermath.is_plain);
        let sight = if is_plain && sight == Sight::Missed { Sight::TargetsOnly } else { sight };
        match (self.checkpoints.end(&self.settings.now().undo, span.id, sight), call) {
            (Ok(false), call) if call.is_none() || Label::of(span).lingers => self.checkpoints.discard(span.id),
            (Ok(false), _) => {}
            (Ok(true), call) => {
                if call.is_none() {
                    self.record_unasked_changes(session, span);
                }
                self.roster.update(session, |it| it.undo.get_or_insert_default().changed_at = Some(unix_ms()));
            }
            (Err(why), call) => {
                self.note_undo(session, Some(why.clone()));
                self.note_trouble(&call.unwrap_or_else(|| self.record_unasked_changes(session, span)), why);
            }
        }
    }

    fn note_trouble(&self, record: &Record, why: String) {
        self.calls.update(record, |record| record.aftermath.trouble = Some(why));
    }

    /// Shows on the session whether its tree could be saved.
    fn note_undo(&self, session: &SessionId, trouble: Option<String>) {
        self.roster.update(session, |session| {
            let status = session.undo.get_or_insert_default();
            (status.on, status.why) = (trouble.is_none(), trouble);
        });
    }
}
