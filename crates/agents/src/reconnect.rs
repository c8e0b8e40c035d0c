//! When to try an agent's private server again, and when its silence becomes a fault to show.

use std::time::{Duration, Instant};

/// A server that is starting, or busy, may be out of reach for this long.
const PATIENCE: Duration = Duration::from_secs(15);
/// The pause between tries while the patience lasts, and afterwards.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LATER_PAUSE: Duration = Duration::from_secs(2);

pub struct Reconnect {
    pub due: Instant,
    failing_since: Option<Instant>,
    /// No try has succeeded for longer than the patience lasts.
    pub is_overdue: bool,
}

impl Reconnect {
    pub fn new() -> Self {
        Self { due: Instant::now(), failing_since: None, is_overdue: false }
    }

    pub fn note_try(&mut self, has_connected: bool, now: Instant) {
        self.failing_since = (!has_connected).then(|| self.failing_since.unwrap_or(now));
        self.is_overdue = self.failing_since.is_some_and(|since| now - since > PATIENCE);
        self.due = now + if has_connected || self.is_overdue { LATER_PAUSE } else { FIRST_PAUSE };
    }
}

#[test]
fn only_an_unbroken_run_of_failures_is_overdue() {
    let (mut reconnect, start) = (Reconnect::new(), Instant::now());
    for (has_connected, waits, is_overdue) in [(false, 2, false), (false, 4, true), (true, 5, false), (false, 7, false)]
    {
        reconnect.note_try(has_connected, start + PATIENCE * waits);
        assert_eq!(reconnect.is_overdue, is_overdue, "{waits}");
    }
}
