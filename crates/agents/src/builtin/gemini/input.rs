//! The box in which Gemini CLI takes messages.

use crate::screen::composer::Composer;

/// The box starts with one of these: usually the first, the second in yolo mode, and the third in shell mode.
const PROMPTS: [&str; 3] = [" > ", " * ", " ! "];
/// An empty box shows one of these. The second is that of Vim's insert mode.
const PLACEHOLDERS: [&str; 2] = ["  Type your message", "  Press 'Esc' for NORMAL"];
/// The mode is named within so many rows above the box.
const MODE_ROWS: usize = 4;

/// Finds the box's first row. Earlier messages start the same way, but a dialog is drawn below those.
pub fn find(rows: &[String]) -> Option<usize> {
    let is_edge = |row: &str| row.chars().take(2).any(|c| matches!(c, '╭' | '│' | '╰'));
    let is_prompt = |row: &str| PROMPTS.iter().any(|prompt| row.starts_with(prompt) || row == prompt.trim_end());
    rows.iter().rposition(|row| is_edge(row) || is_prompt(row)).filter(|&at| is_prompt(&rows[at]))
}

pub fn read(rows: &[String]) -> Composer {
    let Some(at) = find(rows) else { return Composer::Missing };
    let typed = rows[at].get(PROMPTS[0].len()..).unwrap_or_default();
    if PLACEHOLDERS.iter().any(|it| typed.starts_with(it)) { Composer::Empty } else { Composer::InUse }
}

/// Gemini CLI's approval mode, as far as it matters to sayso.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plan,
    Acting,
}

/// Reads the mode from the line just above the box.
pub fn mode(rows: &[String]) -> Option<Mode> {
    let named = |row: &String| match row.split_whitespace().collect::<Vec<_>>()[..] {
        ["plan", ..] => Some(Mode::Plan),
        ["YOLO" | "auto-accept", ..] | [_, "to", "accept", ..] => Some(Mode::Acting),
        _ => None,
    };
    rows[..find(rows)?].iter().rev().take(MODE_ROWS).take_while(|row| !row.starts_with('─')).find_map(named)
}
