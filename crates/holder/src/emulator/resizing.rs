//! Changing the size. As in a terminal, rows that no longer fit go to the history, and come back when there is room.

use alacritty_terminal::{grid::Dimensions, index::Line, term::cell::Flags, vte::ansi::Color};
use sayso_protocol::Size;

use super::{Effects, Emulator, dimensions, history::History};

impl Emulator {
    pub fn resize(&mut self, size: Size) {
        let size = size.clamped();
        if size == self.size {
            return;
        }
        self.with_primary(Self::pack_history);
        let scrolled = self.history.count();
        self.guarded(|emulator| emulator.with_primary(|primary| primary.unpack_history(size.rows.into())));
        self.size = size;
        self.modes.region = None;
        self.guarded(|emulator| emulator.term.resize(dimensions(size)));
        self.with_primary(Self::pack_history);
        self.history.count_at_least(scrolled);
    }

    /// Gives the newest lines of the history back to the grid, which alone can wrap them anew and show them again.
    fn unpack_history(&mut self, lines: usize) {
        let packed = self.history.take_newest(lines);
        if packed.is_empty() {
            return;
        }
        let mut replay = Self { history: History::InGrid, ..Self::new(self.size, None) };
        replay.feed(&packed, &mut Effects::default());
        let (screen, grid) = (self.term.grid(), replay.term.grid_mut());
        let mut written = grid.cursor.point.line.0 as usize;
        // The last row may go on in the screen's first.
        if !packed.ends_with(b"\n") {
            let (line, last) = (grid.cursor.point.line, grid.last_column());
            let left = last.0 - grid.cursor.point.column.0;
            if left == 0 {
                let spacer =
                    if grid.cursor.input_needs_wrap { Flags::empty() } else { Flags::LEADING_WIDE_CHAR_SPACER };
                grid[line][last].flags.insert(Flags::WRAPLINE | spacer);
            }
            written += 1;
        }
        let rows = Line(0)..Line(screen.screen_lines() as i32);
        grid.scroll_up::<Color>(&rows, written);
        (0..rows.end.0).for_each(|line| grid[Line(line)] = screen[Line(line)].clone());
        (grid.cursor, grid.saved_cursor) = (screen.cursor.clone(), screen.saved_cursor.clone());
        std::mem::swap(self.term.grid_mut(), grid);
    }
}
