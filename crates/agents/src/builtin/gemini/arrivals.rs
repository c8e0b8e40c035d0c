//! The dialogs that have been announced and not yet drawn.
//!
//! Gemini CLI checks the calls of one reply side by side, and shows the dialog of the first that waits. So a dialog that
//! arrives late can take the place of the one being answered, and its key with it. None arrives while its hook waits,
//! and no hook is let go during an answer. That leaves the hooks that were let go before.

use std::time::{Duration, Instant};

use serde_json::Value;

/// A dialog that is this much later than the others waits behind the one on the screen.
const MARGIN: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// By default, Gemini CLI waits this long at most for a hook of the user's.
const KEPT_FOR: Duration = Duration::from_secs(60);

pub struct Arrivals {
    /// The details of each dialog, and when its hook was let go.
    announced: Vec<(Value, Instant)>,
    last_drawn: Instant,
    /// How long a dialog takes from its hook to the screen. A busy machine or a hook of the user's makes it longer.
    lag: Duration,
    /// Gemini CLI has been seen running since the last announcement.
    has_heard: bool,
    /// When the first of the probes that it has not read was sent.
    probed: Option<Instant>,
    /// When its last stall ended. It learned only then that the hooks had been let go.
    resumed: Instant,
}

impl Arrivals {
    /// A hook may have ended just before this daemon came, and its details are unknown.
    pub fn new(now: Instant) -> Self {
        let announced = vec![(Value::Null, now)];
        Self { announced, last_drawn: now, lag: Duration::ZERO, has_heard: false, probed: None, resumed: now }
    }

    pub fn announce(&mut self, details: Value, now: Instant) {
        // An overdue twin was cancelled or drawn unnoticed, and would pass for this one when it is drawn.
        let kept_for = |earlier: &Value| if *earlier == details { self.lag + MARGIN } else { KEPT_FOR };
        self.announced.retain(|(earlier, at)| *at + kept_for(earlier) > now);
        self.announced.push((details, now));
        self.has_heard = false;
        self.probed = None;
    }

    pub fn mark_drawn(&mut self, details: &Value, now: Instant) {
        let Some(index) = self.announced.iter().position(|(announced, _)| announced == details) else { return };
        let (_, at) = self.announced.remove(index);
        // One that was announced before another was drawn may have waited for that one's answer.
        if at >= self.last_drawn {
            self.lag = now - at;
        }
        self.last_drawn = now;
    }

    /// Gives how long another dialog may still take the place of the one on the screen, if one may.
    pub fn unsettled_for(&self, now: Instant) -> Option<Duration> {
        let newest = self.announced.last()?.1.max(self.resumed);
        (newest + self.lag + MARGIN).min(self.last_drawn.max(newest) + LONGEST_WAIT).checked_duration_since(now)
    }

    /// Says whether a stall could explain a dialog that has not come.
    pub fn may_have_stalled(&self) -> bool {
        !self.has_heard && !self.announced.is_empty()
    }

    pub fn mark_probed(&mut self, now: Instant) {
        self.probed.get_or_insert(now);
    }

    /// Notes that it has read a probe. If that was slow or an earlier one failed, the wait begins again.
    pub fn mark_heard(&mut self, now: Instant) {
        self.has_heard = true;
        if self.probed.take().is_some_and(|probed| now > probed + MARGIN) {
            self.resumed = now;
        }
    }
}

#[test]
fn an_answer_waits_only_while_another_dialog_may_be_on_its_way() {
    // Each case has the announcements and the drawings by their milliseconds, and the wait at the last drawing.
    for (announced, drawn, wait_ms) in [
        (vec![], vec![("ls", 400)], Some(600)),
        (vec![("ls", 9000)], vec![("ls", 9050)], None),
        (vec![("ls", 9000), ("rm", 9020)], vec![("ls", 9050)], Some(1020)),
        (vec![("rm", 9000), ("ls", 9020)], vec![("ls", 9050)], Some(980)),
        (vec![("ls", 9000), ("ls", 9020)], vec![("ls", 9050)], Some(1020)),
        (vec![("ls", 9000), ("rm", 9020)], vec![("ls", 12_000)], Some(1020)),
        (vec![("ls", 9000), ("rm", 9020)], vec![("ls", 9050), ("rm", 9100)], None),
        (vec![("ls", 9000), ("rm", 9020), ("mv", 9040)], vec![("ls", 9050), ("rm", 20_000)], None),
        (vec![("ls", 9000), ("rm", 30_000)], vec![("ls", 40_000)], Some(5000)),
    ] {
        let start = Instant::now();
        let (mut arrivals, at) = (Arrivals::new(start), |ms| start + Duration::from_millis(ms));
        announced.iter().for_each(|&(name, ms)| arrivals.announce(name.into(), at(ms)));
        drawn.iter().for_each(|&(name, ms)| arrivals.mark_drawn(&name.into(), at(ms)));
        let last_ms = drawn.last().unwrap().1;
        assert_eq!(arrivals.unsettled_for(at(last_ms)), wait_ms.map(Duration::from_millis), "{announced:?} {drawn:?}");
        assert_eq!(arrivals.unsettled_for(at(last_ms + 5001)), None);
    }
}

#[test]
fn a_dialog_that_was_never_seen_does_not_slow_its_repeat() {
    let start = Instant::now();
    let (mut arrivals, at) = (Arrivals::new(start), |ms| start + Duration::from_millis(ms));
    arrivals.announce("ls".into(), at(9000));
    arrivals.announce("ls".into(), at(30_000));
    arrivals.mark_drawn(&"ls".into(), at(30_050));
    assert_eq!(arrivals.unsettled_for(at(30_050)), None);
}

#[test]
fn the_wait_begins_again_after_a_stall() {
    let (quick, slow, after_a_failure) = (vec![17_000], vec![13_000], vec![11_000, 17_000]);
    for (probes_ms, wait) in [(quick, None), (slow, Some(MARGIN)), (after_a_failure, Some(MARGIN))] {
        let start = Instant::now();
        let (mut arrivals, at) = (Arrivals::new(start), |ms| start + Duration::from_millis(ms));
        arrivals.announce("ls".into(), at(9000));
        assert!(arrivals.may_have_stalled());
        for ms in probes_ms {
            arrivals.mark_probed(at(ms));
        }
        arrivals.mark_heard(at(17_100));
        assert_eq!((arrivals.unsettled_for(at(17_100)), arrivals.may_have_stalled()), (wait, false));
    }
}
