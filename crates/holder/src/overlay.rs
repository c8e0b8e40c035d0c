//! What one desk is shown over the agent's screen: a banner, and for a moment a note of a few lines.
//!
//! The agent and the recording never see either.

use sayso_protocol::{Size, holder::Banner};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::emulator::{Emulator, Spot};

/// Long enough to read a few lines. A key ends a note sooner, and goes to the agent as usual.
const SHOW_NOTE_MS: u64 = 10_000;
/// A note covers at most one in this many of the screen's rows.
const ROWS_PER_NOTE_LINE: usize = 3;
/// A banner keeps this much of its text, which begins with who it is about, before its keys get any room.
const MIN_TEXT_COLUMNS: usize = 16;

#[derive(Default)]
pub struct Overlay {
    pub banner: Option<Banner>,
    note: Option<Note>,
    /// The rows that it is drawn on now.
    covered: Vec<usize>,
}

struct Note {
    lines: Vec<String>,
    until: u64,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.banner.is_none() && self.note.is_none()
    }

    pub fn set_note(&mut self, lines: Vec<String>, now: u64) {
        self.note = Some(Note { lines, until: now + SHOW_NOTE_MS });
    }

    pub fn end_note(&mut self) {
        self.note = None;
    }

    pub fn note_ends_at(&self) -> Option<u64> {
        self.note.as_ref().map(|note| note.until)
    }

    /// Draws it on a terminal of this size. A note goes on the bottom rows if they are unused, or else on the top ones.
    pub fn draw(&mut self, emulator: &Emulator, desk: Size, out: &mut Vec<u8>) {
        let own = emulator.size();
        let (rows, columns) = (usize::from(own.rows.min(desk.rows)), usize::from(own.columns.min(desk.columns)));
        let spot = self.banner.as_ref().and_then(|banner| emulator.spot_for_banner(rows, columns, banner.spares_text));
        let mut cover = |spot: Spot, text: &str, keys: &str| {
            emulator.cover(spot, &fitted(text, keys, columns - spot.column), out);
            self.covered.push(spot.row);
        };
        if let Some(note) = &self.note {
            let lines = &note.lines[..note.lines.len().min(rows / ROWS_PER_NOTE_LINE)];
            let low = spot.map_or(rows, |spot| spot.row).saturating_sub(lines.len());
            let top = if emulator.is_unused_from(low) { low } else { 0 };
            (top..).zip(lines).for_each(|(row, line)| cover(Spot { row, column: 0 }, line, ""));
        }
        if let Some((spot, banner)) = spot.zip(self.banner.as_ref()) {
            cover(spot, &banner.text, &banner.keys);
        }
    }

    /// Draws the rows that it covers again. The emulator must not have changed since it was drawn.
    pub fn lift(&mut self, emulator: &Emulator, out: &mut Vec<u8>) {
        self.covered.drain(..).for_each(|row| emulator.uncover(row, out));
    }

    /// Drops the note and takes nothing for drawn, before the terminal is painted afresh. Says whether anything was.
    pub fn forget(&mut self) -> bool {
        self.note = None;
        !std::mem::take(&mut self.covered).is_empty()
    }
}

/// Lays a text out at the left and its keys at the right, in exactly this many columns.
fn fitted(text: &str, keys: &str, columns: usize) -> String {
    // In a narrow pane, the first key is enough.
    let keys = keys.split_once(", ").filter(|_| keys.width() > columns / 2).map_or(keys, |(first, _)| first);
    let keys = if keys.is_empty() { String::new() } else { format!("  {keys} ") };
    let keys = cut(&keys, columns.saturating_sub(MIN_TEXT_COLUMNS));
    let text = cut(&format!(" {text}"), columns.saturating_sub(keys.width()));
    format!("{text}{:gap$}{keys}", "", gap = columns.saturating_sub(text.width() + keys.width()))
}

/// Leaves out control characters, and ends with an ellipsis if the text is too wide.
fn cut(text: &str, columns: usize) -> String {
    let text = text.replace(char::is_control, "");
    if text.width() <= columns {
        return text;
    }
    let Some(mut room) = columns.checked_sub(1) else { return String::new() };
    let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
    text.chars().take_while(fits).chain(['…']).collect()
}

#[test]
fn the_text_gives_way_to_the_keys_and_steers_nothing() {
    assert_eq!(fitted("tax asks", "a answers", 24), " tax asks         a ans…");
    assert_eq!(fitted("tax asks: make", "a answers, j jumps", 30), " tax asks: make     a answers ");
    assert_eq!(fitted("tax asks: 世界 \x1b[2J and more", "a answers", 34), " tax asks: 世界 [2J a…  a answers ");
}
