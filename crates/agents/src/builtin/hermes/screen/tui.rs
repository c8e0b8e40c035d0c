//! The dialogs and the input line of `hermes --tui`.

use super::{
    Input, Why, cards,
    menu::Menu,
    route::Layout,
    squeezed,
    tui_frame::{self, BOX_INDENT, DoubleBox, cells, is_aside, is_blank, is_leftover, is_status},
};
use crate::screen::reading::{Dialog, Stroke};

const APPROVAL_TITLE: &str = "approval required";
const APPROVAL_START: &str = "⚠ approval required ·";
const HINT_START: &str = "↑/↓ select";
const CURSOR: char = '▸';
/// In a narrower pane Hermes cuts each row of the command.
const NARROWEST_PANE: usize = 28;
const BUSY_PLACEHOLDER: &str = "Ctrl+C to interrupt…";
const PLACEHOLDERS: [&str; 7] = [
    "Ask me anything…",
    "Try \"explain this codebase\"",
    "Try \"write a test for…\"",
    "Try \"refactor the auth module\"",
    "Try \"/help\" for commands",
    "Try \"fix the lint errors\"",
    "Try \"how does the config loader work?\"",
];

pub fn input(rows: &[String]) -> Input {
    let Some((at, status)) = rows.iter().enumerate().rfind(|(_, row)| is_status(row)) else {
        return if read(rows, usize::MAX).is_some() { Input::Modal } else { Input::Missing };
    };
    let mut under = rows.iter().enumerate().skip(at + 1).filter(|(_, row)| !is_blank(row));
    // The status line may be set to come after the input. A dialog hides the input.
    let above = || rows.iter().enumerate().take(at).next_back().filter(|(_, row)| typed(row).is_some());
    let Some((row, line)) = under.next().or_else(above) else { return Input::Modal };
    let Some(text) = typed(line) else {
        return if read(rows, usize::MAX).is_some() { Input::Modal } else { Input::Missing };
    };
    let state = status.split('│').next().unwrap_or_default();
    let cut = cells(line) + 4 >= cells(status);
    let placeholder = PLACEHOLDERS.iter().any(|whole| *whole == text || (cut && whole.starts_with(text)));
    // Hermes can set this status after a quick turn has ended, and it then stays. A turn shows a ticker instead.
    let is_stale = state.trim() == "─ running…";
    if text == BUSY_PLACEHOLDER || state.contains(['…', '·']) && !is_stale {
        Input::Working
    } else if (text.is_empty() || placeholder) && under.next().is_none() {
        Input::Empty { row }
    } else {
        Input::Draft
    }
}

pub fn input_row(rows: &[String]) -> Option<usize> {
    rows.iter().rposition(|row| typed(row).is_some())
}

/// What follows the prompt symbol, which a profile's name may come before.
fn typed(row: &str) -> Option<&str> {
    let (name, text) = row.strip_prefix(' ')?.split_once(['❯', '⚔', 'Ψ', '◉', '✦'])?;
    let is_name = name.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_name.then(|| text.trim_start().trim_end_matches(is_leftover))
}

pub fn read(rows: &[String], columns: usize) -> Option<Result<Dialog, Why>> {
    let status = rows.iter().rposition(|row| is_status(row));
    let after = status.map_or(0, |at| at.saturating_sub(1));
    if status.is_some() && rows.iter().skip(after).any(|row| typed(row).is_some()) {
        return None;
    }
    let above = rows.get(..status.unwrap_or(rows.len()))?;
    let dialog = above.get(..=above.iter().rposition(|row| !is_aside(row))?)?;
    // Dialogs are set off from the transcript by a blank row.
    let start = dialog.iter().rposition(|row| row.is_empty() || (is_blank(row) && !row.starts_with(BOX_INDENT)));
    let start = start.map_or(0, |at| at + 1);
    let block = dialog.get(start..)?;
    let any = |text: &str| block.iter().any(|row| row.starts_with(text));
    let approving = |row: &String| row.strip_prefix(BOX_INDENT).is_some_and(|line| line.starts_with(APPROVAL_START));
    let foreign = status.and_then(|at| rows.iter().skip(at + 1).find(|row| !is_blank(row)));
    let reading = if any(" ╔") || any(BOX_INDENT) {
        approval(rows, dialog, columns)
    } else if any(" 🔐") || any(" 🔑") {
        Err("Hermes asks for a password or a secret, which is never a card".into())
    } else if any(" Enter send ·") {
        Err("Hermes waits for a typed answer, which --tui takes only at the desk".into())
    } else if any(&format!(" {HINT_START}")) {
        question(rows, start, block)
    } else if rows.iter().any(approving) {
        Err(format!("something unknown is under the box: {:?}", block.last()?.trim()))
    } else {
        return None;
    };
    Some(foreign.map_or(reading, |row| Err(format!("something unknown is under the dialog: {:?}", row.trim()))))
}

/// The menu, whose hint must end the dialog and count `unnumbered` entries fewer than it has.
fn menu(lines: &[String], unnumbered: usize, escape: &str) -> Result<Menu, Why> {
    let hint = lines.iter().rposition(|line| line.starts_with(HINT_START));
    let (body, hint) = hint.and_then(|at| lines.split_at_checked(at)).ok_or("Hermes's English hint is missing")?;
    let menu = Menu::read(body, CURSOR, "")?;
    let count = menu.entries.len().saturating_sub(unnumbered);
    let due = format!("{HINT_START} · Enter confirm · 1-{count} quick pick · Esc/Ctrl+C {escape}");
    if squeezed(hint) != squeezed([&due]) {
        return Err(format!("what is under the options is not the hint {due:?}"));
    }
    Ok(menu)
}

/// Arrows that arrive together push this cursor past the ends and out of sight, so a route starts where it was seen.
fn routes(layout: &Layout, entries: impl IntoIterator<Item = usize>) -> Vec<Vec<Stroke>> {
    entries.into_iter().map(|entry| layout.route_from(layout.menu.selected, entry)).collect()
}

fn approval(rows: &[String], dialog: &[String], columns: usize) -> Result<Dialog, Why> {
    if let Some(last) = dialog.last().filter(|last| !last.starts_with(" ╚") && !last.starts_with(BOX_INDENT)) {
        return Err(format!("something unknown is under the box: {:?}", last.trim()));
    }
    let frame = DoubleBox::ending(dialog)?;
    let Some(first) = frame.lines.first().and_then(|line| line.strip_prefix(APPROVAL_START)) else {
        return Err(format!("the box's title is not Hermes's English {APPROVAL_TITLE:?}; it may be a confirmation"));
    };
    if columns < NARROWEST_PANE {
        return Err("the pane is so narrow that Hermes may have cut the command".into());
    }
    let menu = menu(&frame.lines, 0, "deny")?;
    let head = frame.lines.get(..menu.lines.start).unwrap_or_default();
    let start = command_start(head, frame.room, rows.get(..frame.top).unwrap_or_default())?;
    let warning: Vec<_> = [first.to_owned()].into_iter().chain(head.iter().take(start).skip(1).cloned()).collect();
    let command: Vec<_> = head.iter().skip(start).map(|line| line.chars().skip(1).collect()).collect();
    let (card, entries) = cards::approval(APPROVAL_TITLE, &command, &warning, &menu)?;
    let region = tui_frame::region(rows, frame.top);
    let layout = Layout { top: frame.top, region: &region, menu: &menu, first_line: 1, cursor_column: 3 };
    Ok(Dialog { card, selected: menu.selected + 1, seconds_left: None, routes: routes(&layout, entries) })
}

/// The command is indented by one cell. So is the warning's next line after one that it fills exactly, and then only
/// the tool call in the transcript can tell the two apart.
fn command_start(head: &[String], room: usize, transcript: &[String]) -> Result<usize, Why> {
    let indented = |line: &String| line.is_empty() || line.starts_with(' ');
    let first = head.iter().rposition(|line| !indented(line)).map_or(0, |at| at + 1);
    let full = |line: &&String| cells(line) + line.matches('⚠').count() >= room;
    let doubtful = head.iter().skip(first.saturating_sub(1)).take_while(full).count();
    if doubtful == 0 || first + 1 >= head.len() {
        return Ok(first);
    }
    let transcript = squeezed(transcript.iter().map(|row| row.trim_end_matches(is_leftover)));
    let call = transcript.rsplit_once("Terminal(\"Running").map_or("", |(_, call)| call);
    (first..=first + doubtful)
        .find(|&start| call.starts_with(&format!("{}\")", squeezed(head.iter().skip(start)))))
        .ok_or_else(|| "at this width the end of the warning cannot be told from the start of the command".into())
}

fn question(rows: &[String], top: usize, block: &[String]) -> Result<Dialog, Why> {
    let lines = block.iter().map(|row| row.strip_prefix(' ').map(|line| line.trim_end_matches(is_leftover).to_owned()));
    let lines: Vec<_> = lines.collect::<Option<_>>().ok_or("a row is out of line with the question")?;
    let menu = menu(&lines, 1, "cancel")?;
    let mut asked: Vec<_> = lines.iter().take(menu.lines.start).cloned().collect();
    let first = asked.first_mut().ok_or("the question is clipped: its start is missing")?;
    *first = first.strip_prefix("ask ").ok_or("the question is clipped: its start is missing")?.into();
    let choices = cards::choices(&menu)?;
    let card = cards::question(&asked, &choices, false)?;
    let region = tui_frame::region(rows, top);
    let layout = Layout { top, region: &region, menu: &menu, first_line: 0, cursor_column: 1 };
    Ok(Dialog { card, selected: menu.selected + 1, seconds_left: None, routes: routes(&layout, 0..choices.len()) })
}
