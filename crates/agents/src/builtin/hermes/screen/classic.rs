//! The classic interface's approval and clarify panels.

use sayso_protocol::holder::Row;

use super::{
    Why, cards,
    frame::Frame,
    menu::Menu,
    prompt::{Mark, Prompt},
    route::Layout,
    squeezed,
};
use crate::screen::reading::{Dialog, Stroke};

const APPROVAL_TITLE: &str = "Dangerous Command";
const QUESTION_TITLE: &str = "Hermes needs your input";
const MENU_HINT: &str = "  ↑/↓ to select, Enter to confirm";
const TYPING_HINT: &str = "  type your answer and press Enter";
const TYPING_PLACEHOLDER: &str = "type your answer here and press Enter";
const TYPING_GUIDE: &str = "Type your answer in the prompt below, then press Enter.";
const OTHER_CHOSEN: &str = "Other (type below)";
const CURSOR: char = '❯';
const LABEL_INDENT: &str = "    ";
/// In one write, because an answer that wraps moves the panel, and no region could say where to.
const ANSWER: &str = "{message}\r";

pub fn read(rows: &[String], columns: usize, prompt: &Prompt) -> Option<Result<Dialog, Why>> {
    let frame = |hint| {
        check_nothing_typed(prompt, rows, columns)?;
        Frame::above(prompt, hint, rows, columns)
    };
    Some(match prompt.mark {
        Mark::Idle | Mark::Working => return None,
        Mark::Password => Err("Hermes asks for a password or a secret, which is never a card".into()),
        Mark::Warning if rows.iter().take(prompt.row).rev().take(3).any(|row| row.starts_with("  type 1/2/3")) => {
            Err("Hermes asks to confirm a slash command, which is not an approval".into())
        }
        Mark::Warning => frame(MENU_HINT).and_then(|frame| approval(&frame)),
        Mark::Choosing => frame(MENU_HINT).and_then(|frame| question(&frame, prompt, rows, columns)),
        Mark::Typing => frame(TYPING_HINT).and_then(|frame| open_question(&frame)),
    })
}

/// Why a panel with no input line under it is not to be answered.
pub fn stray_panel(rows: &[String]) -> Option<Why> {
    let titled =
        |row: &String| row.contains(['│', '╭']) && (row.contains(APPROVAL_TITLE) || row.contains(QUESTION_TITLE));
    rows.iter().any(titled).then(|| "a panel is on the screen, but Hermes's input line is not under it".into())
}

fn check_nothing_typed(prompt: &Prompt, rows: &[String], columns: usize) -> Result<(), Why> {
    let cut = rows.get(prompt.row).is_some_and(|row| row.chars().count() + 1 >= columns);
    let placeholder = prompt.text == TYPING_PLACEHOLDER || (cut && TYPING_PLACEHOLDER.starts_with(prompt.text));
    let empty = if prompt.mark == Mark::Typing { placeholder } else { prompt.text.is_empty() };
    if !empty || prompt.has_more {
        return Err("a draft is typed on the input line".into());
    }
    prompt.foreign.map_or(Ok(()), |row| Err(format!("something unknown is under the panel: {:?}", row.trim())))
}

fn layout<'a>(frame: &'a Frame, menu: &'a Menu) -> Layout<'a> {
    Layout { top: frame.top, region: &frame.region, menu, first_line: 1, cursor_column: 2 }
}

fn approval(frame: &Frame) -> Result<Dialog, Why> {
    let title = frame.lines.first().map_or("", |line| line.trim_start_matches(['⚠', '\u{fe0f}', ' ']));
    if !frame.heading.is_empty() || title != APPROVAL_TITLE {
        return Err(format!("the panel's title is not Hermes's English {APPROVAL_TITLE:?}"));
    }
    let menu = Menu::read(&frame.lines, CURSOR, LABEL_INDENT)?;
    let command = match frame.lines.get(1..menu.lines.start).unwrap_or_default() {
        // A short pane has no blank rows around the command.
        [above, command @ .., below] if above.is_empty() && below.is_empty() => command,
        command => command,
    };
    let warning = frame.lines.get(menu.lines.end..).unwrap_or_default();
    let (card, entries) = cards::approval(title, command, warning, &menu)?;
    let routes = entries.into_iter().map(|entry| layout(frame, &menu).route_from_anywhere(entry)).collect();
    Ok(Dialog { card, selected: menu.selected + 1, seconds_left: frame.seconds_left, routes })
}

fn question_lines(frame: &Frame) -> Result<&[String], Why> {
    match frame.heading.as_str() {
        QUESTION_TITLE => Ok(&frame.lines),
        _ => Err(format!("the panel's title is not Hermes's English {QUESTION_TITLE:?}")),
    }
}

fn question(frame: &Frame, prompt: &Prompt, rows: &[String], columns: usize) -> Result<Dialog, Why> {
    let lines = question_lines(frame)?;
    let menu = Menu::read(lines, CURSOR, LABEL_INDENT)?;
    if lines.iter().skip(menu.lines.end).any(|line| !line.is_empty()) {
        return Err("something unknown is under the question's choices".into());
    }
    let choices = cards::choices(&menu)?;
    let layout = layout(frame, &menu);
    let mut routes: Vec<_> = (0..choices.len()).map(|entry| layout.route_from_anywhere(entry)).collect();
    let typing = typing_stroke(frame, &layout, prompt, rows, columns);
    let card = cards::question(lines.get(..menu.lines.start).unwrap_or_default(), &choices, typing.is_some())?;
    routes.extend(typing.map(|last| layout.route_from_anywhere(choices.len()).into_iter().chain([last]).collect()));
    Ok(Dialog { card, selected: menu.selected + 1, seconds_left: frame.seconds_left, routes })
}

/// The same panel once "Other" has opened the input line. None in a pane where its texts would wrap.
fn typing_stroke(frame: &Frame, layout: &Layout, prompt: &Prompt, rows: &[String], columns: usize) -> Option<Stroke> {
    let other = layout.menu.entries.last().filter(|entry| entry.line + 1 == layout.menu.lines.end)?;
    let mut stroke = layout.stroke(layout.menu.entries.len().checked_sub(1), ANSWER);
    let Row::Is(label) = stroke.rows.get_mut(layout.first_line + other.line)? else { return None };
    *label = label.replace(cards::OTHER, &format!("{OTHER_CHOSEN:0$}", cards::OTHER.len()));
    *stroke.rows.get_mut(frame.hint.checked_sub(frame.top)?)? = Row::StartsWith(TYPING_HINT.into());
    let input = format!("{} {TYPING_PLACEHOLDER}", rows.get(prompt.row)?.replacen('?', "✎", 1));
    let fits = input.chars().count() < columns;
    *stroke.rows.get_mut(prompt.row.checked_sub(frame.top)?)? = Row::Is(input);
    fits.then_some(stroke)
}

fn open_question(frame: &Frame) -> Result<Dialog, Why> {
    let lines = question_lines(frame)?;
    let guide = (0..lines.len()).rev().find(|&at| squeezed(lines.iter().skip(at)) == squeezed([TYPING_GUIDE]));
    let Some(asked) = guide.and_then(|at| lines.get(..at)) else {
        return Err("\"Other\" is chosen at the desk, and Hermes waits for the words".into());
    };
    let routes = vec![vec![Stroke { top: frame.top, rows: frame.region.clone(), keys: ANSWER.into() }]];
    Ok(Dialog { card: cards::question(asked, &[], true)?, selected: 1, seconds_left: frame.seconds_left, routes })
}
