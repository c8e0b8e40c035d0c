//! Gemini CLI draws its input box before it has loaded trust and history, and loses what is typed meanwhile.
//! It also prints notices above its question of trust, which move that dialog.

use std::time::{Duration, Instant};

use sayso_protocol::holder::Screen;

use super::input;
use crate::screen::menus;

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
    /// Says whether the box or the question is up too early to take keys. `starts` counts the session's `SessionStart` hooks.
    pub fn is_loading(&mut self, screen: &Screen, starts: u64) -> bool {
        if !screen.bracketed_paste {
            self.0.get_or_insert(Start { earlier_starts: starts, ..Start::default() });
            return false;
        }
        let is_up = || input::find(&screen.rows).is_some() || menus::trust(&screen.rows).is_some();
        let Some(start) = self.0.as_mut().filter(|_| is_up()) else { return false };
        start.still.take_if(|(rows, _)| *rows != screen.rows || starts == start.earlier_starts);
        let (_, still_since) = start.still.get_or_insert_with(|| (screen.rows.clone(), Instant::now()));
        let waited = start.box_since.get_or_insert_with(Instant::now).elapsed();
        if still_since.elapsed() > LOADED_AFTER || waited > GIVE_UP_AFTER {
            self.0 = None;
        }
        self.0.is_some()
    }
}
