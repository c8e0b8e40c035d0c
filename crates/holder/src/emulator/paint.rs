//! The bytes that bring a desk's terminal to the emulator's state, and back to normal.

use std::io::Write;

use alacritty_terminal::{
    grid::{Cursor, Dimensions},
    index::{Column, Line},
    term::{
        TermMode,
        cell::{Cell, Flags},
    },
    vte::ansi::{CharsetIndex, StandardCharset},
};
use unicode_width::UnicodeWidthChar;

use super::{
    Emulator,
    modes::{PLAIN_INPUT, PLAIN_OUTPUT},
    rows,
};

const PLAIN_PEN: &[u8] = b"\x1b[0m\x1b]8;;\x1b\\\x1b(B\x1b[4l";

/// What a desk had been sent when it stopped following.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    history: u64,
    alternate: bool,
}

impl Mark {
    /// Returns a desk that got this far to a plain primary screen.
    pub fn write_reset(&mut self, out: &mut Vec<u8>) {
        if std::mem::take(&mut self.alternate) {
            out.extend_from_slice(b"\x1b[<16u\x1b[?1049l");
        }
        out.extend_from_slice(PLAIN_INPUT);
        out.extend_from_slice(PLAIN_OUTPUT);
    }
}

impl Emulator {
    pub fn mark(&mut self) -> Mark {
        self.pack_history();
        Mark { history: self.history.count(), alternate: self.is_alternate() }
    }

    /// Replaces a desk's screen with ours, after the history that it has not seen.
    pub fn paint(&mut self, mut since: Mark, desk_rows: u16, out: &mut Vec<u8>) {
        self.pack_history();
        since.write_reset(out);
        // Not ED 2, which some terminals answer by copying the screen to their history.
        for row in (1..=desk_rows).rev() {
            let _ = write!(out, "\x1b[{row}H\x1b[2K");
        }
        let before = out.len();
        self.history.write_since(since.history, out);
        if out.len() > before {
            out.extend(std::iter::repeat_n(b'\n', usize::from(desk_rows).saturating_sub(1)));
        }
        let alternate = self.is_alternate();
        if alternate {
            self.with_primary(|primary| {
                primary.write_rows(out);
                primary.write_cursor(&primary.term.grid().cursor, 0, out);
            });
            self.modes.write_keyboard(false, out);
            out.extend_from_slice(b"\x1b[?1049h");
            out.extend_from_slice(PLAIN_PEN);
            out.extend_from_slice(b"\x1b[2J");
        }
        self.write_rows(out);
        self.write_cursor(&self.term.grid().saved_cursor, 0, out);
        out.extend_from_slice(b"\x1b7");
        out.extend_from_slice(PLAIN_PEN);
        if let Some((top, bottom)) = self.modes.region {
            let _ = write!(out, "\x1b[{top};{bottom}r");
        }
        self.write_live_cursor(out);
        self.modes.write_keyboard(alternate, out);
        self.modes.write(out);
        for (mode, sequence) in [(TermMode::APP_KEYPAD, "\x1b="), (TermMode::LINE_FEED_NEW_LINE, "\x1b[20h")] {
            if self.term.mode().contains(mode) {
                out.extend_from_slice(sequence.as_bytes());
            }
        }
        if let Some(title) = &self.title {
            let _ = write!(out, "\x1b]0;{title}\x07");
        }
    }

    /// Leaves a desk's terminal fit for a shell, with the cursor under what the program drew.
    pub fn write_farewell(&mut self, mark: &mut Mark, out: &mut Vec<u8>) {
        mark.write_reset(out);
        out.extend_from_slice(b"\x1b[?6l");
        if self.modes.recoloured {
            out.extend_from_slice(b"\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07");
        }
        let used = self.with_primary(|primary| primary.used_rows());
        let _ = write!(out, "\x1b[{}H{}\x1b[J", used.max(1), if used > 0 { "\r\n" } else { "" });
    }

    /// Draws the banner over the top row, or with `None` the row itself again.
    pub fn write_top_row(&self, banner: Option<&str>, out: &mut Vec<u8>) {
        self.write_row(0, banner, out);
    }

    /// Says whether this row and all below it are blank, with the cursor above them.
    pub fn is_unused_from(&self, row: usize) -> bool {
        self.used_rows() <= row && (self.term.grid().cursor.point.line.0 as usize) < row
    }

    /// Draws a text over a row, or with `None` the row itself again.
    pub fn write_row(&self, row: usize, cover: Option<&str>, out: &mut Vec<u8>) {
        out.extend_from_slice(PLAIN_PEN);
        let _ = write!(out, "\x1b[?6l\x1b[{}H\x1b[2K", row + 1);
        match cover {
            None => rows::write_styled(self.row(row), out),
            Some(text) => {
                let mut room = self.term.columns() - 1;
                let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
                let text: String = text.chars().filter(|c| !c.is_control()).take_while(fits).collect();
                let _ = write!(out, "\x1b[1;30;43m {text}{:room$}\x1b[0m", "");
            }
        }
        self.write_live_cursor(out);
    }

    fn write_rows(&self, out: &mut Vec<u8>) {
        let mut continues = false;
        for index in 0..self.term.screen_lines() {
            let mut bytes = Vec::new();
            let row = self.row(index);
            rows::write_styled(row, &mut bytes);
            if !continues && !bytes.is_empty() {
                let _ = write!(out, "\x1b[{}H", index + 1);
            }
            out.append(&mut bytes);
            // Only a row that fills its last column lets the next one flow from it.
            continues =
                rows::wraps(row) && !row.iter().any(|cell| cell.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER));
        }
    }

    fn write_live_cursor(&self, out: &mut Vec<u8>) {
        let mode = self.term.mode();
        let mut origin = 0;
        if mode.contains(TermMode::ORIGIN) {
            out.extend_from_slice(b"\x1b[?6h");
            origin = self.modes.region.map_or(0, |(top, _)| i32::from(top) - 1);
        }
        self.write_cursor(&self.term.grid().cursor, origin, out);
        if mode.contains(TermMode::INSERT) {
            out.extend_from_slice(b"\x1b[4h");
        }
    }

    /// Places the cursor and sets its pen, from a default pen.
    fn write_cursor(&self, cursor: &Cursor<Cell>, origin: i32, out: &mut Vec<u8>) {
        let (Line(line), Column(mut column)) = (cursor.point.line, cursor.point.column);
        let blank = Cell::default();
        // No sequence puts the cursor past the last column; writing that column again does.
        let last_cell = (cursor.input_needs_wrap && column + 1 == self.term.columns()).then(|| {
            let row = self.row(line as usize);
            column -= usize::from(row[column - 1].flags.contains(Flags::WIDE_CHAR));
            &row[column]
        });
        let _ = write!(out, "\x1b[{};{}H", (line - origin).max(0) + 1, column + 1);
        let last_cell = last_cell.filter(|cell| column + cell.c.width().unwrap_or(1) <= self.term.columns());
        if let Some(cell) = last_cell {
            rows::write_pen(&blank, cell, out);
            rows::write_character(cell, out);
        }
        rows::write_pen(last_cell.unwrap_or(&blank), &cursor.template, out);
        if cursor.charsets[CharsetIndex::G0] == StandardCharset::SpecialCharacterAndLineDrawing {
            out.extend_from_slice(b"\x1b(0");
        }
    }
}
