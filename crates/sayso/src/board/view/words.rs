//! Short texts that several parts of the board share, and fitting them into a row.

use std::cell::Cell;

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use sayso_protocol::{Session, SessionState, text::visible_line};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::board::passage::tone;

pub const MINUTE_MS: i64 = 60_000;
const UNITS: [(i64, char); 3] = [(24 * 60 * MINUTE_MS, 'd'), (60 * MINUTE_MS, 'h'), (MINUTE_MS, 'm')];

/// Words ages, and remembers when the first of them will change, so that the board can sleep until then.
pub struct Clock {
    pub now: i64,
    holds_for_ms: Cell<Option<u64>>,
}

impl Clock {
    pub fn new(now: i64) -> Self {
        Self { now, holds_for_ms: Cell::new(None) }
    }

    pub fn age(&self, since: i64) -> String {
        let age = self.now.saturating_sub(since).max(0);
        let (unit, letter) = UNITS.into_iter().find(|(unit, _)| age >= *unit).unwrap_or(UNITS[2]);
        self.changes_in(unit - age % unit);
        if age < MINUTE_MS { "<1m".into() } else { format!("{}{letter}", age / unit) }
    }

    pub fn changes_in(&self, ms: i64) {
        let ms = ms.max(1).unsigned_abs();
        self.holds_for_ms.set(Some(self.holds_for_ms.get().map_or(ms, |before| before.min(ms))));
    }

    pub fn holds_for_ms(&self) -> Option<u64> {
        self.holds_for_ms.get()
    }
}

/// Gives a session's sign, its state in words, and the look of both.
pub fn state(session: &Session) -> (&'static str, String, Style) {
    let has_failed = !session.stopped && session.exit_code.is_some_and(|code| code != 0);
    let (sign, style) = match session.state {
        _ if session.stale => return ("?", "no link".into(), tone::WARNING),
        SessionState::Asking | SessionState::Blocked => ("◆", tone::NEEDY),
        SessionState::Idle => ("●", tone::GOOD),
        SessionState::Starting | SessionState::Working => ("○", tone::ACCENT),
        SessionState::Lost => ("×", tone::WARNING),
        SessionState::Exited if has_failed => ("×", tone::BAD),
        SessionState::Exited => return ("·", if session.stopped { "stopped" } else { "exited" }.into(), tone::FAINT),
    };
    let words = session.exit_code.map_or(session.state.to_string(), |code| format!("exit {code}"));
    (sign, words, style)
}

/// Makes untrusted text one harmless row of at most this many columns.
pub fn fitted(text: &str, columns: usize) -> String {
    let text = visible_line(text);
    if text.width() <= columns {
        return text;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < columns
    };
    text.chars().take_while(fits).chain((columns > 0).then_some('…')).collect()
}

/// Does the same, and fills the columns.
pub fn padded(text: &str, columns: usize) -> String {
    let text = fitted(text, columns);
    let padding = " ".repeat(columns.saturating_sub(text.width()));
    text + &padding
}

/// Puts some spans at the left of a row, and others at its right if there is room.
pub fn spread(mut left: Vec<Span<'static>>, right: Vec<Span<'static>>, columns: usize) -> Line<'static> {
    let used: usize = left.iter().chain(&right).map(Span::width).sum();
    if used < columns {
        left.push(Span::raw(" ".repeat(columns - used)));
        left.extend(right);
    }
    Line::from(left)
}

/// Keeps at most this many rows, and ends the last with an ellipsis if there were more.
pub fn cut_short(mut rows: Vec<Line<'static>>, most: usize, columns: usize) -> Vec<Line<'static>> {
    if rows.len() > most {
        rows.truncate(most);
        if let Some([mark, text]) = rows.last_mut().map(|row| row.spans.as_mut_slice()) {
            text.content = fitted(&format!("{}…", text.content), columns.saturating_sub(mark.width())).into();
        }
    }
    rows
}

#[test]
fn an_age_is_coarse_and_the_board_sleeps_until_the_first_one_changes() {
    let clock = Clock::new(0);
    assert_eq!(clock.age(-2 * 60 * MINUTE_MS - 1), "2h");
    assert_eq!(clock.holds_for_ms(), Some(3_599_999));
    assert_eq!([clock.age(-45_000), clock.age(-MINUTE_MS), clock.age(5_000)], ["<1m", "1m", "<1m"]);
    assert_eq!(clock.holds_for_ms(), Some(15_000));
}
