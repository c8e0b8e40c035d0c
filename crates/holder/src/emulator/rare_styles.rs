//! Blinking and overlining, for which the grid's cells have no room.
//!
//! Each is kept as a tag among a cell's combining marks. The tags count only while the cell also has the one flag that
//! the grid leaves unused, so that the grid's own reset of the pen ends them.

use alacritty_terminal::term::cell::{Cell, Flags};

use super::Emulator;

const TAGGED: Flags = Flags::from_bits_retain(1 << 15);
const _: () = assert!(!Flags::all().intersects(TAGGED));
/// The tags are noncharacters, which no text can add as marks.
const BLINK: char = '\u{fdd0}';
const OVERLINE: char = '\u{fdd1}';
const CODES: [(char, &[u8]); 2] = [(BLINK, b";5"), (OVERLINE, b";53")];

pub fn is_tag(mark: char) -> bool {
    matches!(mark, BLINK | OVERLINE)
}

/// Gives the parameters that turn a cell's rare styles on.
pub fn codes(cell: &Cell) -> impl Iterator<Item = &'static [u8]> {
    CODES.into_iter().filter(|(tag, _)| has(cell, *tag)).map(|(_, code)| code)
}

/// Says whether the parameters of a styling sequence turn a rare style on or off.
pub fn are_named(parameters: &[u8]) -> bool {
    attributes(parameters).any(|attribute| matches!(attribute, 5 | 6 | 25 | 53 | 55))
}

fn has(cell: &Cell, tag: char) -> bool {
    cell.flags.contains(TAGGED) && cell.zerowidth().is_some_and(|marks| marks.contains(&tag))
}

/// Gives the numbers of a styling sequence, without those that only spell a colour.
fn attributes(parameters: &[u8]) -> impl Iterator<Item = u16> {
    let digit = |number: u16, byte: &u8| {
        if byte.is_ascii_digit() { number.saturating_mul(10).saturating_add((byte - b'0').into()) } else { u16::MAX }
    };
    let mut numbers = parameters.split(|&byte| byte == b';').map(move |text| text.iter().fold(0, digit));
    std::iter::from_fn(move || {
        let attribute = numbers.next()?;
        if matches!(attribute, 38 | 48 | 58) {
            let after_first = if numbers.next() == Some(2) { 2 } else { 0 };
            numbers.nth(after_first);
        }
        Some(attribute)
    })
}

impl Emulator {
    /// Applies a styling sequence that names a rare style.
    pub(super) fn set_rare_styles(&mut self, parameters: &str) {
        let [mut blinks, mut is_overlined] = [BLINK, OVERLINE].map(|tag| has(&self.term.grid().cursor.template, tag));
        for attribute in attributes(parameters.as_bytes()) {
            match attribute {
                0 => (blinks, is_overlined) = (false, false),
                5 | 6 | 25 => blinks = attribute != 25,
                53 | 55 => is_overlined = attribute == 53,
                _ => {}
            }
        }
        self.term.grid_mut().cursor.template.flags.remove(TAGGED);
        self.draw(format!("\x1b[{parameters}m").as_bytes());
        let pen = &mut self.term.grid_mut().cursor.template;
        for (tag, _) in [(BLINK, blinks), (OVERLINE, is_overlined)].into_iter().filter(|(_, is_on)| *is_on) {
            pen.flags.insert(TAGGED);
            pen.push_zerowidth(tag);
        }
    }

    /// Takes the tags off a pen that has been reset, so that later cells do not carry them.
    pub(super) fn drop_stale_tags(&mut self) {
        let pen = &mut self.term.grid_mut().cursor.template;
        if !pen.flags.contains(TAGGED) && pen.zerowidth().is_some_and(|marks| !marks.is_empty()) {
            let (link, underline) = (pen.hyperlink(), pen.underline_color());
            pen.extra = None;
            pen.set_hyperlink(link);
            pen.set_underline_color(underline);
        }
    }
}
