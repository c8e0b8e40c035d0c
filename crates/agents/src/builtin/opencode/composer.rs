//! OpenCode's input box: a bar down its left, a rule beneath, and the agent and the model in its last row.

use sayso_protocol::holder::Screen;
use unicode_width::UnicodeWidthChar;

use crate::{InputBox, screen::composer::Composer};

const BAR: char = '┃';
const CORNER: char = '╹';
const RULE: char = '▀';
/// From the bar to the text.
const INDENT: usize = 3;
/// Shown while no conversation is open.
const PLACEHOLDER: &str = "Ask anything…";

/// A menu leaves the box drawn behind it, but takes the cursor away.
pub fn read(screen: &Screen) -> Composer {
    let Some(rows) = rows_of_box(screen) else { return Composer::Missing };
    let [_, typed @ .., _, mode] = rows.text.as_slice() else { return Composer::Missing };
    let at_start = (screen.cursor_row, screen.cursor_column) == (rows.top + 1, rows.left + INDENT);
    let blank =
        matches!(typed, [only] if only.is_empty()) || typed.first().is_some_and(|it| it.starts_with(PLACEHOLDER));
    if at_start && blank && !mode.starts_with("Shell") { Composer::Empty } else { Composer::InUse }
}

pub fn input_box(screen: &Screen) -> InputBox {
    match (read(screen), rows_of_box(screen).map(|rows| rows.top..rows.top + rows.text.len())) {
        (Composer::Empty, Some(rows)) => InputBox::Empty(rows),
        (Composer::InUse, Some(rows)) => InputBox::Filled(rows),
        _ => InputBox::Missing,
    }
}

pub fn shows_no_conversation(screen: &Screen) -> bool {
    rows_of_box(screen).is_some_and(|rows| rows.text.iter().any(|row| row.starts_with(PLACEHOLDER)))
}

struct Rows {
    top: usize,
    left: usize,
    text: Vec<String>,
}

/// The box that has the cursor.
fn rows_of_box(screen: &Screen) -> Option<Rows> {
    let below = screen.rows.iter().enumerate().skip(screen.cursor_row).filter(|_| screen.cursor_visible);
    let (bottom, rule) = below.into_iter().find(|(_, row)| row.trim_start().starts_with(CORNER))?;
    let left = rule.len() - rule.trim_start().len();
    // A theme with no background draws no rule. Otherwise it tells where the sidebar begins.
    let width = Some(rule.chars().filter(|c| *c == RULE).count()).filter(|width| *width > 0).unwrap_or(screen.columns);
    let inside = |row: &String| Some(cells(row, left, left + width).strip_prefix(BAR)?.trim().to_string());
    let mut text: Vec<_> = screen.rows[..bottom].iter().rev().map_while(inside).collect();
    text.reverse();
    let top = bottom - text.len();
    (top < screen.cursor_row).then_some(Rows { top, left, text })
}

fn cells(row: &str, first: usize, last: usize) -> String {
    let placed = row.chars().scan(0, |next, c| Some((std::mem::replace(next, *next + c.width().unwrap_or(0)), c)));
    placed.filter(|(column, _)| (first..=last).contains(column)).map(|(_, c)| c).collect()
}
