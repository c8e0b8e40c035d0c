//! What the start and the end of a turn mean for checkpoints.

use std::{path::Path, sync::Arc};

use sayso_checkpoint::{Sight, Span, SpanId};
use sayso_protocol::{Action, CallState, Class, GateState, RunOptions, Session, SessionId, ToolCall};
use sayso_system::clock::unix_ms;

use crate::{
    checkpoints::{Label, PATIENCE},
    foresight::{Scope, project_root},
    gate::{
        Gate,
        calls::{Leave, Record},
        moves::AGENT,
        start::coverage,
    },
    sessions::Turn,
    store::TurnMark,
};

/// Stands as the tool of the changes that an agent with no hook made without asking.
pub const UNASKED_CHANGES: &str = "edits";

impl Gate {
    /// Takes the first look at a session's tree, while its agent starts.
    pub(in crate::gate) fn prepare_checkpoints(self: Arc<Self>, session: Session) {
        tokio::task::spawn_blocking(move || {
            let root = project_root(Path::new(&session.cwd), &self.disk);
            self.note_undo(&session.id, self.checkpoints.prepare(&self.settings.now().undo, root.as_deref()));
        });
    }

    /// Says whether the session's agent tells of each call before it runs.
    pub(super) fn has_hooks(&self, session: &Session) -> bool {
        let as_if_gated = || {
            let options = RunOptions { observe: false, ..session.options.clone() };
            Some(coverage(&Session { options, ..session.clone() }, self.site.built_in_adapter(session)?, None))
        };
        let gate = if session.options.observe { as_if_gated() } else { session.gate.clone() };
        gate.is_some_and(|gate| gate.state == GateState::On)
    }

    pub(in crate::gate) async fn follow_turn(self: &Arc<Self>, id: &SessionId, turn: Turn) {
        let Some(session) = self.session(Some(id)) else { return };
        match turn {
            Turn::Begins { .. } if session.agent.is_none() || self.has_hooks(&session) => {}
            Turn::Begins { prompt } => {
                prompt.into_iter().for_each(|text| self.mark_turn(id, TurnMark::Prompt(text)));
                let id = id.clone();
                if self.aside(move |gate| gate.checkpoints.open_spans(&id).is_empty()).await == Some(true) {
                    self.open_stretch(&session).await;
                }
            }
            Turn::Ends { .. } | Turn::Last => {
                let closing = self.aside(move |gate| {
                    gate.close_turn(&session, matches!(turn, Turn::Ends { is_seen: true }));
                    if matches!(turn, Turn::Last) {
                        gate.settle_lingering(&session.id, false);
                    }
                });
                let _ = tokio::time::timeout(PATIENCE, closing).await;
                self.mark_turn(id, TurnMark::End);
            }
        }
    }

    /// Begins the span for what an agent with no hook changes unasked.
    pub(super) async fn open_stretch(self: &Arc<Self>, session: &Session) -> Option<SpanId> {
        let folder = session.cwd.clone();
        let root = self.aside(move |gate| project_root(Path::new(&folder), &gate.disk)).await??;
        let scope = Scope { root: Some(root), may_write: true, ..Scope::default() };
        self.begin_span(&session.id, Label::default(), scope, PATIENCE).await.span
    }

    fn close_turn(&self, session: &Session, is_seen: bool) {
        for span in self.checkpoints.open_spans(&session.id) {
            if Label::of(&span).lingers {
                self.end_span(&session.id, &span, Sight::Doubtful);
                continue;
            }
            let (record, leave) = self.calls.labelled(&session.id, &Label::of(&span)).unzip();
            let is_asked = |record: &Record| {
                self.asks.ledger().open_asks_of(&session.id).any(|open| open.call.as_ref() == Some(&record.entry.id))
            };
            match &record {
                // A subagent's card may wait while the agent itself is idle.
                Some(record) if is_asked(record) => continue,
                Some(record) if record.has_hook && !record.has_run() => {
                    self.calls.update(record, |record| record.was_cut_short = true);
                }
                _ => {}
            }
            if leave == Some(Leave::Given)
                && record.as_ref().is_some_and(|it| it.has_hook && it.entry.command.is_some())
            {
                self.checkpoints.follow(&self.settings.now().undo, &span, true);
            }
            // A call that others followed has ended at some unknown time, and so has one of a plain command.
            let ends_now = session.agent.is_some()
                && record.is_none_or(|it| !it.has_hook || !it.has_run() && self.calls.is_newest(&it));
            self.end_span(&session.id, &span, if is_seen && ends_now { Sight::Seen } else { Sight::Missed });
        }
    }

    /// Puts on record what commands that outlasted their turn have changed so far. With `goes_on` they are followed further.
    pub fn settle_lingering(&self, session: &SessionId, goes_on: bool) {
        for span in self.checkpoints.open_spans(session).iter().filter(|span| Label::of(span).lingers) {
            if goes_on && !self.has_changes(span) {
                continue;
            }
            if goes_on {
                self.checkpoints.follow(&self.settings.now().undo, span, true);
            }
            self.end_span(session, span, Sight::Doubtful);
        }
    }

    /// Gives the changes of a span that belongs to no call a record of their own.
    pub(super) fn record_unasked_changes(&self, session: &SessionId, span: &Span) -> Record {
        let folder = self.session(Some(session)).map(|session| session.cwd.into());
        let call =
            ToolCall { folder, ..ToolCall::new(UNASKED_CHANGES, Action::Edit { paths: Vec::new(), diff: None }) };
        let mut record = Record::new(session, &format!("span {}", span.id.0), &call, Class::Write, span.began_at);
        record.settle(CallState::Ran, AGENT);
        record.aftermath.may_write = true;
        self.calls.update(&record, |_| ());
        if let Err(error) = self.checkpoints.store().and_then(|store| store.relabel(span.id, &record.label().text())) {
            tracing::warn!("changes of session {session} are missing from its timeline: {error:#}");
        }
        record
    }

    fn mark_turn(&self, session: &SessionId, mark: TurnMark) {
        if let Err(error) = self.store.mark_turn(session, unix_ms(), &mark) {
            tracing::warn!("a turn of session {session} is not recorded: {error:#}");
        }
    }
}
