//! The checkpoints around calls. A call's span begins before it can run, and ends as soon as it is known to be over.
//!
//! `waiting` keeps what people change while a card waits out of the span, and `turns` ends what no hook has ended.

mod turns;
mod waiting;

use std::{sync::Arc, time::Duration};

use sayso_checkpoint::{Sight, Span};
use sayso_protocol::{CallState, Class, Session, SessionId, ToolCall};
use sayso_system::clock::unix_ms;

use super::{
    Gate,
    calls::{Aftermath, Leave, Record},
};
use crate::{
    checkpoints::{Label, Saved, TOO_SLOW},
    foresight::Scope,
};

const OUTLASTED: &str = "it went on after its turn had ended, and what it changed then is not saved";
const NO_HOOK_BEFORE: &str = "the agent did not tell of it before it ran";

impl Gate {
    /// Does work that reads files on a thread where it may block.
    async fn aside<T: Send + 'static>(self: &Arc<Self>, work: impl FnOnce(&Self) -> T + Send + 'static) -> Option<T> {
        let gate = self.clone();
        tokio::task::spawn_blocking(move || work(&gate)).await.ok()
    }

    /// Begins a call's span, if it may write.
    pub(super) async fn open_span(
        self: &Arc<Self>,
        session: &Session,
        record: &Record,
        call: &ToolCall,
        patience: Duration,
    ) {
        if record.entry.class == Class::Read {
            return;
        }
        let (of, call) = (session.clone(), call.clone());
        let Some(mut scope) = self.aside(move |gate| Scope::of(&call, gate.around(Some(&of)))).await else { return };
        // With no hook after the call, its span also holds what the agent does next without asking.
        scope.is_exact &= record.has_hook;
        let mut aftermath = Aftermath::of(&scope, None);
        if scope.may_write {
            aftermath.trouble = self.begin_span(&session.id, record.label(), scope, patience).await;
        }
        self.calls.update(record, |record| record.aftermath = aftermath);
    }

    /// Begins a span, and says why the tree is not saved, if so.
    async fn begin_span(
        self: &Arc<Self>,
        session: &SessionId,
        label: Label,
        scope: Scope,
        patience: Duration,
    ) -> Option<String> {
        drop(self.undoing.lock().await);
        let (gate, id) = (self.clone(), session.clone());
        let mut saving = tokio::task::spawn_blocking(move || {
            let saved = gate.checkpoints.begin(&gate.settings.now().undo, &id, &label, &scope);
            if !scope.is_exact || saved.trouble.is_some() {
                gate.note_undo(&id, saved.trouble.clone());
            }
            saved
        });
        let saved = match tokio::time::timeout(patience, &mut saving).await {
            Ok(saved) => saved.unwrap_or_else(|error| Saved::failed(error.to_string())),
            Err(_) => {
                // The call may run meanwhile, so this checkpoint could show a part of its work.
                let gate = self.clone();
                tokio::spawn(async move {
                    if let Ok(Saved { span: Some(span), .. }) = saving.await {
                        gate.aside(move |gate| gate.checkpoints.discard(span)).await;
                    }
                });
                Saved::failed(TOO_SLOW)
            }
        };
        saved.trouble
    }

    /// Forgets the span of a call that has not run.
    pub(super) async fn drop_span(self: &Arc<Self>, record: &Record) {
        // Until its release, only a call that had a card can have a span.
        if self.calls.find(&record.entry.id).is_some_and(|it| it.aftermath.may_write) {
            let (session, label) = (record.session.clone(), record.label());
            let drop_it = move |gate: &Self| {
                gate.checkpoints.open_span(&session, &label).map(|it| gate.checkpoints.discard(it.id))
            };
            self.aside(drop_it).await;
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
                None if record.was_cut_short => gate.note_trouble(&record, OUTLASTED.into()),
                None => {}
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
            Some((_, Leave::Withheld)) | None => (None, sight),
            Some((record, Leave::Unknown)) => (Some(record), Sight::Missed),
            Some((record, Leave::Given)) => (Some(record), sight),
        };
        match (self.checkpoints.end(&self.settings.now().undo, span.id, sight), call) {
            (Ok(false), None) => self.checkpoints.discard(span.id),
            (Ok(false), Some(_)) => {}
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
