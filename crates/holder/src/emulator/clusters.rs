//! Characters that take other room in terminals than the grid would give them.
//!
//! A program that moves the cursor by columns writes over the wrong characters wherever the two differ. So the grid
//! is made to count as tmux and the C library's `wcwidth` do.

use alacritty_terminal::{
    index::Column,
    term::cell::{Cell, Flags},
};

use super::Emulator;

const JOINER: char = '\u{200d}';

impl Emulator {
    /// Draws text and the sequences among it, none of which holds anything but ASCII.
    pub(super) fn draw_text(&mut self, bytes: &[u8]) {
        let (mut drawn, mut chunk_start) = (0, 0);
        if bytes.is_ascii() {
            self.is_joining = false;
            return self.draw(bytes);
        }
        for chunk in bytes.utf8_chunks() {
            for (offset, c) in chunk.valid().char_indices() {
                let joins = std::mem::replace(&mut self.is_joining, c == JOINER) && !c.is_ascii() && !c.is_control();
                if joins || is_spacing_mark(c) {
                    self.draw(&bytes[drawn..chunk_start + offset]);
                    drawn = chunk_start + offset + c.len_utf8();
                    if joins { self.last_written().push_zerowidth(c) } else { self.draw_in_one_column(c) }
                }
            }
            self.is_joining &= chunk.invalid().is_empty();
            chunk_start += chunk.valid().len() + chunk.invalid().len();
        }
        self.draw(&bytes[drawn..]);
    }

    fn draw_in_one_column(&mut self, c: char) {
        self.draw(b" ");
        self.last_written().c = c;
    }

    fn last_written(&mut self) -> &mut Cell {
        let grid = self.term.grid_mut();
        let column = grid.cursor.point.column.0.saturating_sub(usize::from(!grid.cursor.input_needs_wrap));
        let line = grid.cursor.point.line;
        let is_right_half = grid[line][Column(column)].flags.contains(Flags::WIDE_CHAR_SPACER);
        &mut grid[line][Column(column.saturating_sub(usize::from(is_right_half)))]
    }
}

/// Says whether terminals differ about a cell's width, as they do for joined characters and the emoji selector.
pub fn has_disputed_width(cell: &Cell) -> bool {
    cell.zerowidth().is_some_and(|marks| marks.iter().any(|mark| matches!(*mark, JOINER | '\u{fe0f}')))
}

/// Says whether the grid gives a character no column though `wcwidth` gives it one. Most are Indic vowel signs.
#[rustfmt::skip]
fn is_spacing_mark(c: char) -> bool {
    matches!(
        u32::from(c),
        0xad | 0x605 | 0x70f | 0x890 | 0x891 | 0x8e2 | 0x9be | 0x9d7 | 0xb3e | 0xb57 | 0xbbe | 0xbd7 | 0xcc0 | 0xcc2
            | 0xcc7 | 0xcc8 | 0xcca | 0xccb | 0xcd5 | 0xcd6 | 0xd3e | 0xd4e | 0xd57 | 0xdcf | 0xddf | 0x1715 | 0x1734
            | 0x1b35 | 0x1b3b | 0x1b3d | 0x1b43 | 0x1b44 | 0x1baa | 0x1bf2 | 0x1bf3 | 0xa8fa | 0xa953 | 0xa9c0
            | 0xff9e | 0xff9f | 0xffa0
    )
}
