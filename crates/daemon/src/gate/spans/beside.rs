//! The spans of a session's other calls while one of its cards waits.
//!
//! Some agents run no call of a batch until all are answered, and some tell of their ends only then. So such a span is
//! open while a person reads the card, and perhaps edits.

use std::sync::Arc;

use sayso_checkpoint::{Sight, Span};

use crate::{asks::OpenAsk, checkpoints::Label, gate::Gate};

impl Gate {
    /// Closes off what has changed in the spans of the calls that do not wait, with this sight, and lets them go on.
    pub(super) async fn cut_spans_beside(self: &Arc<Self>, open: &OpenAsk, sight: Sight) {
        let Some(session) = self.session(open.ask.session.as_ref()).filter(|it| self.has_hooks(it)) else { return };
        let asked: Vec<_> = self.asks.ledger().open_asks_of(&session.id).filter_map(|it| it.call.clone()).collect();
        let id = session.id.clone();
        let find = move |gate: &Self| {
            let waiting: Vec<_> = asked.iter().filter_map(|call| Some(gate.calls.find(call)?.label().name)).collect();
            let mut spans = gate.checkpoints.open_spans(&id);
            spans.retain(|span| {
                !Label::of(span).lingers && !waiting.contains(&Label::of(span).name) && gate.has_changes(span)
            });
            spans
        };
        let changed = self.aside(find).await.unwrap_or_default();
        if changed.is_empty() || !self.has_not_started(open).await {
            return;
        }
        self.aside(move |gate| {
            for span in changed {
                let Some(next) = gate.checkpoints.follow(&gate.settings.now().undo, &span, false) else { continue };
                // The call may have ended meanwhile, and then nothing would end the new span.
                let is_over = gate.calls.labelled(&session.id, &Label::of(&span)).is_none_or(|(it, _)| it.has_run());
                if is_over { gate.checkpoints.discard(next) } else { gate.end_span(&session.id, &span, sight) }
            }
        })
        .await;
    }

    pub(super) fn has_changes(&self, span: &Span) -> bool {
        let limits = self.settings.now().undo.limits();
        self.checkpoints.store().and_then(|store| store.look(span.id, &limits)).is_ok_and(|look| look.is_some())
    }
}
