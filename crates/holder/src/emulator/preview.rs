//! A copy of a session's screen as styled text, for a program that draws it inside a screen of its own.

use alacritty_terminal::{
    term::cell::{Cell, Flags},
    vte::ansi::{Color, NamedColor},
};
use sayso_protocol::Size;

use super::{Effects, Emulator, rows};

pub struct Preview(Emulator);

/// Neighbouring cells that look alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub text: String,
    pub look: Look,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub foreground: Ink,
    pub background: Ink,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underlined: bool,
    pub inverse: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ink {
    #[default]
    Default,
    Palette(u8),
    Rgb(u8, u8, u8),
}

impl Preview {
    pub fn new(size: Size) -> Self {
        Self(Emulator::new(size, None))
    }

    /// Draws a viewer's output, and says whether the screen is whole, which in the middle of a frame it is not.
    pub fn feed(&mut self, output: &[u8]) -> bool {
        self.0.feed(output, &mut Effects::default());
        !self.0.in_frame()
    }

    pub fn rows(&self) -> Vec<Vec<Stretch>> {
        let stretch = |cells: &[Cell]| Stretch {
            text: rows::text(cells, |cell| cell.flags.contains(Flags::HIDDEN)),
            look: cells.first().map(look).unwrap_or_default(),
        };
        let row = |index| self.0.row(index).chunk_by(|a, b| look(a) == look(b)).map(stretch).collect();
        (0..self.0.size().rows.into()).map(row).collect()
    }
}

fn look(cell: &Cell) -> Look {
    Look {
        foreground: ink(cell.fg),
        background: ink(cell.bg),
        bold: cell.flags.contains(Flags::BOLD),
        dim: cell.flags.contains(Flags::DIM),
        italic: cell.flags.contains(Flags::ITALIC),
        underlined: cell.flags.intersects(Flags::ALL_UNDERLINES),
        inverse: cell.flags.contains(Flags::INVERSE),
    }
}

fn ink(colour: Color) -> Ink {
    match colour {
        Color::Spec(rgb) => Ink::Rgb(rgb.r, rgb.g, rgb.b),
        Color::Indexed(index) => Ink::Palette(index),
        Color::Named(name) if name <= NamedColor::BrightWhite => Ink::Palette(name as u8),
        Color::Named(_) => Ink::Default,
    }
}

#[test]
fn a_preview_keeps_colours_and_wide_text_and_drops_every_control() {
    let mut preview = Preview::new(Size { columns: 20, rows: 2 });
    assert!(preview.feed("a\x1b]52;c;eA==\x07\x1b[1;31m日本\x1b[0mb".as_bytes()));
    let row = &preview.rows()[0];
    assert_eq!(row.iter().map(|stretch| stretch.text.trim_end()).collect::<Vec<_>>(), ["a", "日本", "b"]);
    assert_eq!(row[1].look, Look { foreground: Ink::Palette(1), bold: true, ..Look::default() });
}
