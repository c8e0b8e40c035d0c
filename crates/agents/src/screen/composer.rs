//! The box in which a full-screen agent takes messages. While it is missing, something else holds the input.

use std::time::{Duration, Instant};

use sayso_protocol::holder::Screen;

use crate::Activity;

/// A box that is missing for this long means a dialog. A redraw can hide it for a shorter time.
const DIALOG_AFTER: Duration = Duration::from_millis(600);
const DIALOG_AT_START_AFTER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composer {
    Empty,
    /// Text is typed, or the box is in another mode, or the cursor is elsewhere.
    InUse,
    Missing,
}

/// Reads a box that lies between the screen's last two rules and starts with `prompt`.
pub fn read(screen: &Screen, prompt: char) -> Composer {
    let mut rules = screen.rows.iter().enumerate().rev().filter(|(_, row)| row.starts_with("──")).map(|(at, _)| at);
    let (Some(bottom), Some(top)) = (rules.next(), rules.next()) else { return Composer::Missing };
    let first = top + 1;
    let alone = first + 1 == bottom && (screen.cursor_row, screen.cursor_column) == (first, 2);
    match screen.rows[first].chars().next() {
        Some(start) if start == prompt && alone && screen.typed_row.chars().all(|c| c == prompt) => Composer::Empty,
        Some(start) if start == prompt || start == '!' => Composer::InUse,
        _ => Composer::Missing,
    }
}

/// Tells idle from a menu or a login screen, which agents do not report.
#[derive(Default)]
pub struct DialogWatch {
    missing_since: Option<Instant>,
}

impl DialogWatch {
    /// Gives the reported activity, or `Blocked` if a dialog hides the box. It is `None` until the screen has had time
    /// to agree with `reported`.
    pub fn correct(&mut self, reported: Activity, screen: &Screen, composer: Composer) -> Option<Activity> {
        let blank = screen.rows.iter().all(String::is_empty);
        let patience = match reported {
            Activity::Idle if composer == Composer::Missing => DIALOG_AFTER,
            Activity::Starting if composer == Composer::Missing && !blank => DIALOG_AT_START_AFTER,
            _ => {
                self.missing_since = None;
                return Some(reported);
            }
        };
        let lasted = self.missing_since.get_or_insert_with(Instant::now).elapsed() >= patience;
        lasted.then(|| Activity::Blocked("a dialog or menu is open".into()))
    }
}
