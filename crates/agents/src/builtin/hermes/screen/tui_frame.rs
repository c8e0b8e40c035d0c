//! Where things are on the `--tui` screen.
//!
//! Its renderer redraws only what it thinks has changed, and it measures `⚠` wider than terminals do. So a row with
//! that sign ends a cell early, and pieces of old borders stay behind.

use sayso_protocol::holder::Row;
use unicode_width::UnicodeWidthChar;

use super::Why;

const STATUS_START: &str = " ─ ";
/// The margin, the side and the padding.
pub const BOX_INDENT: &str = " ║ ";

pub fn is_leftover(c: char) -> bool {
    " ║│┃".contains(c)
}

pub fn is_blank(row: &str) -> bool {
    row.chars().all(is_leftover)
}

pub fn is_status(row: &str) -> bool {
    row.starts_with(STATUS_START)
}

/// A row that Hermes may put between a dialog and the status line.
pub fn is_aside(row: &str) -> bool {
    let tasks = row.ends_with(" background task running") || row.ends_with(" background tasks running");
    is_blank(row) || tasks || row.starts_with(" ↳ ")
}

/// What the screen must show from a dialog's first row down.
pub fn region(rows: &[String], top: usize) -> Vec<Row> {
    let status = rows.iter().rposition(|row| is_status(row));
    let guard = |(at, row): (usize, &String)| {
        if Some(at) == status { Row::StartsWith(STATUS_START.into()) } else { Row::Is(row.clone()) }
    };
    rows.iter().enumerate().skip(top).map(guard).collect()
}

pub fn cells(text: &str) -> usize {
    text.chars().map(|c| c.width().unwrap_or(0)).sum()
}

pub struct DoubleBox {
    /// The screen row of the top border.
    pub top: usize,
    /// The rows inside, without the sides.
    pub lines: Vec<String>,
    /// How many cells a line can have.
    pub room: usize,
}

impl DoubleBox {
    /// The box whose bottom border is the last of `rows`.
    pub fn ending(rows: &[String]) -> Result<Self, Why> {
        let mut upwards = rows.iter().enumerate().rev();
        let border = upwards.next().map(|(_, row)| row).filter(|row| row.starts_with(" ╚") && row.ends_with('╝'));
        let border = border.ok_or("the box is clipped: its bottom border is missing")?;
        let top_border = border.replace('╚', "╔").replace('╝', "╗");
        let room = cells(border).saturating_sub(cells(BOX_INDENT) + cells(" ║"));
        let mut lines = Vec::new();
        for (at, row) in upwards {
            if *row == top_border {
                lines.reverse();
                return Ok(Self { top: at, lines, room });
            }
            lines.push(inside(row, room).ok_or_else(|| format!("row {} is out of line with the box", at + 1))?);
        }
        Err("the box is clipped: its top border is missing".into())
    }
}

fn inside(row: &str, room: usize) -> Option<String> {
    let row = row.strip_prefix(BOX_INDENT)?;
    let mut used = 0;
    let end = row.find(|c: char| {
        used += c.width().unwrap_or(0);
        used > room
    });
    let (line, side) = row.split_at_checked(end?)?;
    (side.contains('║') && is_blank(side) && cells(side) <= 3).then(|| line.trim_end().into())
}
