//! Gemini CLI draws its input box before it has loaded trust and history, and loses what is typed meanwhile.

use std::time::{Duration, Instant};

use sayso_protocol::holder::Screen;

use super::input;

/// A resumed conversation is drawn after the `SessionStart` hook, so the screen must then stand still for this long.
const LOADED_AFTER: Duration = Duration::from_millis(700);
/// The wait ends after this long, since a run may have no hooks, or a screen that never stands still.
const GIVE_UP_AFTER: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct StartWatch(Option<Start>);

#[derive(Default)]
struct Start {
    earlier_starts: u64,
    box_since: Option<Instant>,
    still: Option<(Vec<String>, Instant)>,
}

impl StartWatch {
    /// Says whether the box is up too early to take a message. `starts` counts the session's `SessionStart` hooks.
    pub fn is_loading(&mut self, screen: &Screen, starts: u64) -> bool {
        if !screen.bracketed_paste {
            self.0.get_or_insert(Start { earlier_starts: starts, ..Start::default() });
            return false;
        }
        let Some(start) = self.0.as_mut().filter(|_| input::find(&screen.rows).is_some()) else { return false };
        start.still.take_if(|(rows, _)| *rows != screen.rows || starts == start.earlier_starts);
        let (_, still_since) = start.still.get_or_insert_with(|| (screen.rows.clone(), Instant::now()));
        let waited = start.box_since.get_or_insert_with(Instant::now).elapsed();
        if still_since.elapsed() > LOADED_AFTER || waited > GIVE_UP_AFTER {
            self.0 = None;
        }
        self.0.is_some()
    }
}
