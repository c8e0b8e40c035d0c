//! Drawing a line over a desk's screen, and taking it away without a trace.

use std::io::Write;

use alacritty_terminal::{grid::Dimensions, term::TermMode};

use super::{Emulator, paint::PLAIN_PEN, rows};

/// A banner stays among this many bottom rows. A terminal that shrinks pushes its top rows into its history, from
/// where nothing could take a banner out again.
const LOW_ROWS: usize = 4;
/// The least room in which a banner shares a row.
const MIN_SHARED_COLUMNS: usize = 56;
/// The room that it leaves there after the row's text or cursor.
const GAP_COLUMNS: usize = 2;

/// A row, from this column to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub row: usize,
    pub column: usize,
}

impl Emulator {
    /// Finds where a banner hides least, on a terminal of this size. With `spares_text` it hides none, or has no place.
    pub fn spot_for_banner(&self, rows: usize, columns: usize, spares_text: bool) -> Option<Spot> {
        let cursor = self.term.grid().cursor.point;
        let has_cursor = |row: usize| row == cursor.line.0 as usize;
        let whole = |row| Spot { row, column: 0 };
        let is_wordless = |&row: &usize| {
            !has_cursor(row) && self.row(row).iter().all(|cell| matches!(cell.c, ' ' | '\u{2500}'..='\u{257f}'))
        };
        let beside_text = |row| {
            let text_end = self.row(row).iter().rposition(|cell| cell.c != ' ').map_or(0, |last| last + 1);
            let column = text_end.max(if has_cursor(row) { cursor.column.0 } else { 0 }) + GAP_COLUMNS;
            (column + MIN_SHARED_COLUMNS <= columns).then_some(Spot { row, column })
        };
        let low = || (0..rows).rev().take(LOW_ROWS);
        low().find(is_wordless).map(whole).or_else(|| low().find_map(beside_text)).or_else(|| match spares_text {
            true => (0..rows).rfind(is_wordless).map(whole).or_else(|| (0..rows).rev().find_map(beside_text)),
            false => low().find(|&row| !has_cursor(row)).map(whole),
        })
    }

    /// Says whether this row and all below it are blank, with the cursor above them.
    pub fn is_unused_from(&self, row: usize) -> bool {
        self.used_rows() <= row && (self.term.grid().cursor.point.line.0 as usize) < row
    }

    /// Draws a text that has no control characters. It cannot wrap, however wide the terminal takes it to be.
    pub fn cover(&self, Spot { row, column }: Spot, text: &str, out: &mut Vec<u8>) {
        out.extend_from_slice(PLAIN_PEN);
        let _ = write!(out, "\x1b[?6l\x1b[?7l\x1b[{};{}H\x1b[30;103m{text}\x1b[0m", row + 1, column + 1);
        self.hand_back(out);
    }

    /// Draws a row again. Erasing one makes a terminal forget that it was wrapped, so its whole line is drawn.
    pub fn uncover(&self, row: usize, out: &mut Vec<u8>) {
        // Wrapping at the foot of a scrolling region would scroll it.
        let joins = |above: &usize| self.modes.region.is_none() && rows::flows(self.row(*above));
        let first = (0..row).rev().take_while(joins).last().unwrap_or(row);
        let last = (row..self.term.screen_lines() - 1).take_while(joins).last().map_or(row, |above| above + 1);
        out.extend_from_slice(PLAIN_PEN);
        let _ = write!(out, "\x1b[?6l\x1b[?7{}", if first < last { 'h' } else { 'l' });
        (first..=last).for_each(|row| drop(write!(out, "\x1b[{}H\x1b[2K", row + 1)));
        self.write_some_rows(first..last + 1, out);
        self.hand_back(out);
    }

    /// Leaves the cursor, its pen and wrapping as the program has them.
    fn hand_back(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"\x1b[?7h");
        self.write_live_cursor(out);
        if !self.term.mode().contains(TermMode::LINE_WRAP) {
            out.extend_from_slice(b"\x1b[?7l");
        }
    }
}
