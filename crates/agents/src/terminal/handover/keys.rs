//! The keys of a handover into an input box: those that enter the message, submit it, or take it out again.

use std::time::{Duration, Instant};

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Row, Screen},
};

use super::{DESK_TYPED, Handover, MAX_SUBMIT_WRITES, MAX_SUBMITS, PASTE_SHOWS_WITHIN, Progress, RECEIPT_WITHIN};
use crate::{InputBox, Lease, Messaging, Terminal, Typing, Way, terminal::new_id};

/// A message that is still in the box this long after the submitting key gets that key again.
const SUBMIT_AGAIN_AFTER: Duration = Duration::from_millis(1500);
/// A message that had the submitting key is taken out of the box only after this long.
const CLEAR_AFTER: Duration = Duration::from_secs(4);
/// The box must show the effect of the clearing keys within this long.
const CLEARED_WITHIN: Duration = Duration::from_secs(3);
const MAX_CLEARINGS: u32 = 200;
const PASTE_RECHECK: Duration = Duration::from_millis(10);

impl Handover {
    /// Submits the message that the box holds, or takes it out again.
    pub(super) async fn tend_box(
        &mut self,
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        lease: Option<Lease>,
    ) -> Result<Progress, Refusal> {
        let is_spent = self.is_abandoned || self.submits >= MAX_SUBMITS || self.submit_writes >= MAX_SUBMIT_WRITES;
        if self.submits > 0 && self.since.elapsed() < if is_spent { CLEAR_AFTER } else { SUBMIT_AGAIN_AFTER } {
            return Ok(Progress::Underway);
        }
        let screen = terminal.seen().screen.clone();
        let InputBox::Filled(rows) = agent.input_box(&screen) else { return Ok(Progress::Underway) };
        let rows = screen.rows.get(rows).unwrap_or_default().to_vec();
        if screen.last_answer_key_ms != self.attempt.desk_key_ms && self.typed_rows.as_ref() != Some(&rows) {
            let waits = self.since.elapsed() < RECEIPT_WITHIN;
            return Ok(if waits { Progress::Underway } else { Progress::InDoubt(DESK_TYPED) });
        }
        if self.typed_rows.replace(rows.clone()) != Some(rows) && lease.is_none() {
            self.shown_since = Instant::now();
        }
        let Ok(Way::Typed(typing)) = agent.way(&self.attempt.message, &screen).await else {
            return Ok(Progress::Underway);
        };
        let pause = Duration::from_millis(typing.pause_ms);
        let is_whole = self.submits > 0 || shows_whole(&screen, &typing);
        if !is_spent && (!is_whole && self.since.elapsed() < PASTE_SHOWS_WITHIN || self.shown_since.elapsed() < pause) {
            return Ok(Progress::Underway);
        }
        drop(lease);
        if is_spent || !is_whole {
            self.is_abandoned = true;
            return self.clear(agent, terminal, &screen, &typing).await;
        }
        self.submit_writes += 1;
        let stage = guarded(agent, &screen, &typing, typing.submit);
        if terminal.write(&self.write_id(self.submit_writes), vec![stage], false).await?.failure.is_none() {
            (self.submits, self.since) = (self.submits + 1, Instant::now());
            sayso_system::chaos::point("submitted");
        }
        Ok(Progress::Underway)
    }

    async fn clear(
        &mut self,
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        screen: &Screen,
        typing: &Typing,
    ) -> Result<Progress, Refusal> {
        let stage = guarded(agent, screen, typing, &agent.clearing_keys(screen));
        if terminal.write(&new_id(), vec![stage], false).await?.failure.is_some() {
            return Ok(Progress::Underway);
        }
        self.clearings += 1;
        let (before, mut watched) = (box_of(agent, screen), terminal.clone());
        let effect = async move {
            loop {
                let now = watched.seen().screen.clone();
                match agent.input_box(&now) {
                    InputBox::Filled(_) if box_of(agent, &now) == before && watched.end().is_none() => {}
                    shown => return shown,
                }
                watched.changed().await;
            }
        };
        Ok(match tokio::time::timeout(CLEARED_WITHIN, effect).await {
            Ok(_) if self.clearings < MAX_CLEARINGS => Progress::Underway,
            _ => Progress::InDoubt("it is still in the agent's input box, which could not be cleared"),
        })
    }
}

/// Waits until the box shows the whole message and has been still for the agent's pause, or until that is overdue.
pub async fn await_paste(agent: &mut dyn Messaging, terminal: &Terminal, typing: &Typing) {
    let (started, mut last, mut still_since) = (Instant::now(), None, Instant::now());
    while started.elapsed() < PASTE_SHOWS_WITHIN && terminal.end().is_none() {
        let screen = terminal.seen().screen.clone();
        let is_there = matches!(agent.input_box(&screen), InputBox::Filled(_)) && shows_whole(&screen, typing);
        let now = is_there.then(|| box_of(agent, &screen));
        // Something else has taken the box's place, and may be a request that needs the supervisor.
        if agent.input_box(&screen) == InputBox::Missing {
            return;
        }
        if now.is_none() || now != last {
            (last, still_since) = (now, Instant::now());
        } else if still_since.elapsed() >= Duration::from_millis(typing.pause_ms) {
            return;
        }
        tokio::time::sleep(PASTE_RECHECK).await;
    }
}

fn shows_whole(screen: &Screen, typing: &Typing) -> bool {
    typing.shown_end.as_ref().is_none_or(|end| screen.ends_at_cursor(end))
}

/// Gives the first row of the box, and its rows.
fn box_of(agent: &dyn Messaging, screen: &Screen) -> (usize, Vec<String>) {
    match agent.input_box(screen) {
        InputBox::Empty(rows) | InputBox::Filled(rows) => {
            (rows.start, screen.rows.get(rows).unwrap_or_default().into())
        }
        InputBox::Missing => (0, screen.rows.clone()),
    }
}

/// Makes keys that are written only while the box is as this screen shows it, and nobody has typed since.
pub fn guarded(agent: &dyn Messaging, screen: &Screen, typing: &Typing, keys: &str) -> GuardedKeys {
    let (top, rows) = box_of(agent, screen);
    let mut expect = vec![
        Expect::AgentInForeground,
        Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms },
        Expect::Rows { top, rows: rows.into_iter().map(Row::Is).collect() },
    ];
    expect.extend(typing.guards.iter().cloned());
    GuardedKeys { expect, patience_ms: 0, keys: keys.into() }
}
