//! After an answer through the hub, the interface keeps that request's dialog up and queues later ones behind it.
//!
//! The key that dismisses one would refuse a request that is still open. So it is pressed only while the hub has none,
//! and while the hook scripts hold the next call back.

use std::time::{Duration, Instant};

use sayso_protocol::holder::{GuardedKeys, Screen};
use sayso_system::clock::monotonic_ms;

use super::{
    events::{Asked, Events},
    screen,
};

/// Ctrl+N denies as `n` does, and would type nothing into the input box.
const DENY: &str = "\x0e";
const DECLINE: &str = "\x1b";
/// Longer than the interface takes to remove a dialog that was answered in it.
const REDRAW: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct StaleDialogs {
    /// The request that sayso answered last, and the desk's last key at that time.
    answered: Option<(Asked, Option<u64>)>,
    answered_at: Option<Instant>,
    /// Since when a dialog shows while the hub has no request.
    orphaned_since: Option<Instant>,
}

impl StaleDialogs {
    /// For a request that was first in the queue. `screen` is from just before the answer.
    pub fn note_answer(&mut self, asked: Asked, screen: &Screen) {
        let shown = screen::dialog(screen).is_some_and(|dialog| dialog.is_about(&asked));
        // Otherwise its dialog is yet to come, unless that key has removed it.
        let is_recent = |key| u128::from(monotonic_ms().saturating_sub(key)) < REDRAW.as_millis();
        self.answered =
            (shown || !screen.last_answer_key_ms.is_some_and(is_recent)).then_some((asked, screen.last_answer_key_ms));
        self.answered_at = Some(Instant::now());
    }

    /// The write that dismisses the dialog on this screen, if that is stale.
    pub fn dismissal(&mut self, screen: &Screen, events: &Events) -> Option<GuardedKeys> {
        self.answered.take_if(|(_, key)| *key != screen.last_answer_key_ms);
        let dialog = screen::dialog(screen);
        let orphaned = dialog.is_some() && !events.has_requests() && events.may_have_left_a_dialog();
        self.orphaned_since = orphaned.then(|| self.orphaned_since.unwrap_or_else(Instant::now));
        let dialog = dialog.filter(|_| !events.has_requests())?;
        let answered = self.answered.as_ref().is_some_and(|(asked, _)| dialog.is_about(asked));
        let keys = if dialog.is_question { DECLINE } else { DENY };
        (answered || self.orphaned_since.is_some_and(|since| since.elapsed() >= REDRAW)).then(|| GuardedKeys {
            expect: screen::unchanged(screen, dialog.rows),
            patience_ms: 0,
            keys: keys.into(),
        })
    }

    /// Hears that the key has been pressed. Another is due only if a dialog is still there after a redraw.
    pub fn note_key(&mut self) {
        *self = Self { orphaned_since: Some(Instant::now()), ..Self::default() };
    }

    /// Says whether a key may soon be pressed, or may still be on its way.
    pub fn is_waiting(&self) -> bool {
        let is_due = self.answered.is_some() && self.answered_at.is_some_and(|at| at.elapsed() < REDRAW);
        is_due || self.orphaned_since.is_some()
    }
}

#[test]
fn no_key_is_pressed_while_a_request_is_open() {
    use serde_json::json;
    let rows = [" Cline needs permission", " Approve tool call?", " editor"].map(String::from).to_vec();
    let (screen, mut events) = (Screen { rows, ..Screen::default() }, Events::default());
    let mut stale = StaleDialogs::default();
    stale.note_answer(Asked::Call { id: None, tool: "editor".into(), input: json!({}) }, &screen);
    assert!(stale.is_waiting() && stale.dismissal(&screen, &events).is_some());
    let payload = json!({"approvalId": "next", "toolName": "editor", "inputJson": "{}"});
    events.take(&json!({"event": "approval.requested", "payload": payload}));
    assert!(stale.dismissal(&screen, &events).is_none());
}
