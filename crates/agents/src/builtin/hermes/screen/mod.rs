//! Reads Hermes's screen, in its classic interface and with `--tui`.

mod cards;
mod classic;
mod frame;
mod menu;
mod prompt;
mod route;
#[cfg(test)]
mod tests;
mod tui;
mod tui_frame;

use std::ops::Range;

use crate::screen::{
    cursor_list::CursorList,
    menus,
    reading::{Dialog, Reading, squeezed},
};
use prompt::{Mark, Prompt};

/// The state of the line that takes chat messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Missing,
    Working,
    Empty {
        row: usize,
    },
    Draft,
    /// A dialog takes the keys, so Enter would confirm it.
    Modal,
}

/// Exactly why a dialog gets no card.
type Why = String;

pub fn read(rows: &[String], columns: usize) -> Reading {
    let dialog = match Prompt::find(rows) {
        Some(prompt) => classic::read(rows, columns, &prompt),
        None => tui::read(rows, columns).or_else(|| classic::stray_panel(rows).map(Err)),
    };
    dialog.map_or_else(|| Reading::Clear("none of Hermes's dialogs holds its input line".into()), reading)
}

pub fn input(rows: &[String]) -> Input {
    Prompt::find(rows).map_or_else(|| tui::input(rows), |prompt| prompt.input(rows))
}

/// Gives the row of the input line while an agent is at work. Hermes builds its agent in the first turn, and until then
/// its status bar has no size for the context.
pub fn working_row(rows: &[String]) -> Option<usize> {
    let prompt = Prompt::find(rows).map(|prompt| prompt.row);
    let above = prompt.and_then(|row| rows.get(..row)).unwrap_or_default();
    let bar = above.iter().rfind(|row| row.trim_start().starts_with('⚕'));
    let is_at_work = input(rows) == Input::Working && !bar.is_some_and(|bar| bar.contains("│ ctx -- │"));
    prompt.or_else(|| tui::input_row(rows)).filter(|_| is_at_work)
}

/// The card of a picker such as `/model`'s, which is no approval and which no reader knows.
pub fn picker(rows: &[String]) -> Option<Reading> {
    let prompt = Prompt::find(rows).filter(|prompt| prompt.mark == Mark::Idle && prompt.is_under_a_picker(rows))?;
    let above = rows.get(..prompt.row).filter(|above| CursorList::find(above).is_some())?;
    Some(menus::generic(above))
}

/// Gives the rows of `--tui` from its input line down, as far as any status line. It is `None` in the classic interface.
pub fn tui_input_rows(rows: &[String]) -> Option<Range<usize>> {
    let top = tui::input_row(rows).filter(|_| Prompt::find(rows).is_none())?;
    Some(top..(top..rows.len()).find(|at| tui_frame::is_status(&rows[*at])).unwrap_or(rows.len()))
}

/// The conversation's id in the newest banner, which `/clear` draws again.
pub fn session_id(rows: &[String]) -> Option<String> {
    let is_id =
        |id: &&str| id.split('_').map(str::len).eq([8, 6, 6]) && id.chars().all(|c| c == '_' || c.is_ascii_hexdigit());
    let named = rows.iter().rev().filter_map(|row| row.strip_prefix('│')?.trim_start().strip_prefix("Session: "));
    named.filter_map(|rest| rest.split_whitespace().next()).find(is_id).map(String::from)
}

/// Whether Hermes takes this paste as it is. It swaps a longer one for the name of a file.
pub fn arrives_whole(message: &str) -> bool {
    const COLLAPSED_LINE_BREAKS: usize = 5;
    const COLLAPSED_CHARACTERS: usize = 2000;
    message.matches(['\n', '\r']).count() < COLLAPSED_LINE_BREAKS && message.chars().count() < COLLAPSED_CHARACTERS
}

fn reading(dialog: Result<Dialog, Why>) -> Reading {
    dialog.map_or_else(Reading::Refused, |dialog| Reading::Dialog(Box::new(dialog)))
}

/// Wrapped prose as one line. Never for a command, whose spaces matter.
fn unwrapped(lines: &[String]) -> String {
    lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
