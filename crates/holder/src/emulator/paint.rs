//! The bytes that bring a desk's terminal to the emulator's state, and back to normal.

use std::{io::Write, ops::Range};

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
    Emulator, clusters,
    modes::{PLAIN_INPUT, PLAIN_OUTPUT},
    rows,
};

pub const PLAIN_PEN: &[u8] = b"\x1b[0m\x1b]8;;\x1b\\\x1b(B\x1b[4l";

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
        let may_overflow = self.may_overflow();
        if !may_overflow {
            self.write_rows(out);
        }
        self.write_cursor(&self.term.grid().saved_cursor, 0, out);
        out.extend_from_slice(b"\x1b7");
        out.extend_from_slice(PLAIN_PEN);
        if let Some((top, bottom)) = self.modes.region {
            let _ = write!(out, "\x1b[{top};{bottom}r");
        }
        if may_overflow {
            self.write_flowing_rows(out)
        } else {
            self.write_live_cursor(out)
        }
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

    fn write_rows(&self, out: &mut Vec<u8>) {
        self.write_some_rows(0..self.term.screen_lines(), out);
    }

    /// Writes rows onto blank ones.
    pub(super) fn write_some_rows(&self, indices: Range<usize>, out: &mut Vec<u8>) {
        let mut continues = false;
        for index in indices {
            let mut bytes = Vec::new();
            rows::write_styled(self.row(index), &mut bytes);
            if !continues && !bytes.is_empty() {
                let _ = write!(out, "\x1b[{}H", index + 1);
            }
            out.append(&mut bytes);
            continues = rows::flows(self.row(index));
        }
    }

    /// Says whether a terminal may well take some row for wider than it is here, and wrap it.
    fn may_overflow(&self) -> bool {
        let is_plain = !self.is_alternate() && self.modes.region.is_none() && !self.term.grid().cursor.input_needs_wrap;
        let mut cells = (0..self.term.screen_lines()).flat_map(|index| self.row(index));
        is_plain && !self.term.mode().contains(TermMode::ORIGIN) && cells.any(clusters::has_disputed_width)
    }

    /// Writes the rows one after another, with the cursor placed from the last, so that a row which overflows pushes
    /// the others down and is not written over.
    fn write_flowing_rows(&self, out: &mut Vec<u8>) {
        let cursor = &self.term.grid().cursor;
        let cursor_row = cursor.point.line.0 as usize;
        let last = (cursor_row..self.term.screen_lines())
            .rfind(|&index| rows::used(self.row(index)) > 0)
            .unwrap_or(cursor_row);
        out.extend_from_slice(b"\x1b[H");
        for index in 0..=last {
            rows::write_styled(self.row(index), out);
            let next_has_text = index < last && rows::used(self.row(index + 1)) > 0;
            if index < last && !(rows::flows(self.row(index)) && next_has_text) {
                out.extend_from_slice(b"\r\n");
            }
        }
        let _ = match (last - cursor_row, cursor.point.column.0.checked_sub(rows::used(self.row(last)))) {
            (0, Some(0)) => Ok(()),
            (0, Some(gap)) => write!(out, "\x1b[{gap}C"),
            (0, None) => write!(out, "\x1b[{}G", cursor.point.column.0 + 1),
            (up, _) => write!(out, "\x1b[{up}A\x1b[{}G", cursor.point.column.0 + 1),
        };
        write_template(&Cell::default(), cursor, out);
        self.write_insert_mode(out);
    }

    pub(super) fn write_live_cursor(&self, out: &mut Vec<u8>) {
        let mode = self.term.mode();
        let mut origin = 0;
        if mode.contains(TermMode::ORIGIN) {
            out.extend_from_slice(b"\x1b[?6h");
            origin = self.modes.region.map_or(0, |(top, _)| i32::from(top) - 1);
        }
        self.write_cursor(&self.term.grid().cursor, origin, out);
        self.write_insert_mode(out);
    }

    fn write_insert_mode(&self, out: &mut Vec<u8>) {
        if self.term.mode().contains(TermMode::INSERT) {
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
        write_template(last_cell.unwrap_or(&blank), cursor, out);
    }
}

/// Sets the pen and the character set with which the cursor writes.
fn write_template(pen: &Cell, cursor: &Cursor<Cell>, out: &mut Vec<u8>) {
    rows::write_pen(pen, &cursor.template, out);
    if cursor.charsets[CharsetIndex::G0] == StandardCharset::SpecialCharacterAndLineDrawing {
        out.extend_from_slice(b"\x1b(0");
    }
}
