//! Turning rows of cells back into text, with or without their styles.

use alacritty_terminal::{
    term::cell::{Cell, Flags},
    vte::ansi::{Color, NamedColor},
};

use super::rare_styles;

pub const MAX_COMBINING_MARKS: usize = 16;

const SPACERS: Flags = Flags::WIDE_CHAR_SPACER.union(Flags::LEADING_WIDE_CHAR_SPACER);
const LAYOUT: Flags = SPACERS.union(Flags::WIDE_CHAR).union(Flags::WRAPLINE);
const ATTRIBUTES: [(Flags, &[u8]); 11] = [
    (Flags::BOLD, b";1"),
    (Flags::DIM, b";2"),
    (Flags::ITALIC, b";3"),
    (Flags::UNDERLINE, b";4"),
    (Flags::DOUBLE_UNDERLINE, b";4:2"),
    (Flags::UNDERCURL, b";4:3"),
    (Flags::DOTTED_UNDERLINE, b";4:4"),
    (Flags::DASHED_UNDERLINE, b";4:5"),
    (Flags::INVERSE, b";7"),
    (Flags::HIDDEN, b";8"),
    (Flags::STRIKEOUT, b";9"),
];

/// Whether the row goes on in the next one.
pub fn wraps(row: &[Cell]) -> bool {
    row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE))
}

/// Says whether writing the row takes the cursor on to the next, which only one that fills its last column does.
pub fn flows(row: &[Cell]) -> bool {
    wraps(row) && !row.iter().any(|cell| cell.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER))
}

/// Counts the columns up to the last that shows anything.
pub fn used(row: &[Cell]) -> usize {
    let blank = Cell::default();
    let shows = |cell: &Cell| {
        cell.c != ' ' || cell.extra.is_some() || cell.flags.intersects(LAYOUT) || !same_style(cell, &blank)
    };
    if wraps(row) { row.len() } else { row.iter().rposition(shows).map_or(0, |last| last + 1) }
}

/// The row's characters, one space for each cell that `hide` picks.
pub fn text(row: &[Cell], hide: impl Fn(&Cell) -> bool) -> String {
    let mut text = Vec::new();
    for cell in row.iter().filter(|cell| !cell.flags.intersects(SPACERS)) {
        if hide(cell) { text.push(b' ') } else { write_character(cell, &mut text) }
    }
    String::from_utf8(text).unwrap_or_default()
}

/// Writes the row from a default pen, and leaves the pen default.
pub fn write_styled(row: &[Cell], out: &mut Vec<u8>) {
    let blank = Cell::default();
    let mut pen = &blank;
    let mut after_wide = false;
    for (column, cell) in row[..used(row)].iter().enumerate() {
        let leads_wrap = cell.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) && column + 1 == row.len();
        if std::mem::take(&mut after_wide) || leads_wrap {
            continue;
        }
        write_pen(pen, cell, out);
        pen = cell;
        after_wide = cell.flags.contains(Flags::WIDE_CHAR);
        // Shifting can leave a wide character in the last column, where writing it would wrap.
        if after_wide && column + 1 == row.len() { out.push(b' ') } else { write_character(cell, out) }
    }
    write_pen(pen, &blank, out);
}

pub fn write_character(cell: &Cell, out: &mut Vec<u8>) {
    let mut push = |c: char| match c {
        ' '..='~' => out.push(c as u8),
        '\t' => out.push(b' '),
        _ => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
    };
    push(cell.c);
    let marks = cell.zerowidth().unwrap_or_default().iter().copied();
    marks.filter(|&mark| !rare_styles::is_tag(mark)).take(MAX_COMBINING_MARKS).for_each(push);
}

fn same_style(a: &Cell, b: &Cell) -> bool {
    a.fg == b.fg && a.bg == b.bg && a.flags.difference(LAYOUT) == b.flags.difference(LAYOUT)
}

/// Writes what changes the pen from one cell's style to another's.
pub fn write_pen(from: &Cell, to: &Cell, out: &mut Vec<u8>) {
    let extras = from.extra.is_some() || to.extra.is_some();
    if !extras && same_style(from, to) {
        return;
    }
    if extras && from.hyperlink() != to.hyperlink() {
        let link = to.hyperlink();
        out.extend_from_slice(format!("\x1b]8;;{}\x1b\\", link.as_ref().map_or("", |link| link.uri())).as_bytes());
    }
    let restart = from.flags.difference(LAYOUT) != to.flags.difference(LAYOUT)
        || from.underline_color() != to.underline_color()
        || !rare_styles::codes(from).eq(rare_styles::codes(to));
    let blank = Cell::default();
    let from = if restart { &blank } else { from };
    let start = out.len();
    out.push(0x1b);
    if restart {
        out.extend_from_slice(b";0");
        ATTRIBUTES
            .iter()
            .filter(|(flag, _)| to.flags.contains(*flag))
            .for_each(|(_, code)| out.extend_from_slice(code));
        rare_styles::codes(to).for_each(|code| out.extend_from_slice(code));
        if let Some(colour) = to.underline_color() {
            write_colour(50, colour, out);
        }
    }
    if from.fg != to.fg {
        write_colour(30, to.fg, out);
    }
    if from.bg != to.bg {
        write_colour(40, to.bg, out);
    }
    // Each parameter was written after a separator; the first one's becomes the bracket.
    match out.get_mut(start + 1) {
        Some(separator) => {
            *separator = b'[';
            out.push(b'm');
        }
        None => out.truncate(start),
    }
}

fn write_colour(base: u8, colour: Color, out: &mut Vec<u8>) {
    let mut parameters = |numbers: &[u8]| {
        for &number in numbers {
            let digits = [b'0' + number / 100, b'0' + number / 10 % 10, b'0' + number % 10];
            out.push(b';');
            out.extend_from_slice(&digits[usize::from(number < 100) + usize::from(number < 10)..]);
        }
    };
    match colour {
        Color::Spec(rgb) => parameters(&[base + 8, 2, rgb.r, rgb.g, rgb.b]),
        Color::Indexed(index) => parameters(&[base + 8, 5, index]),
        Color::Named(name) if name <= NamedColor::White => parameters(&[base + name as u8]),
        Color::Named(name) if name <= NamedColor::BrightWhite => parameters(&[base + 52 + name as u8]),
        Color::Named(_) => parameters(&[base + 9]),
    }
}
