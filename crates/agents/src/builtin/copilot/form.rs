//! The form in which the model asks questions. It shows one field at a time, and each list gets a card of its own.

use sayso_protocol::{Card, Choice, MessageUse, Question, holder::Row, option};

use crate::{
    Reading,
    screen::{
        cursor_list::CursorList,
        reading::{Dialog, Stroke},
    },
};

const HEADING: &str = " Copilot needs information.";
const ONE_CHOICE: &str = " ↑/↓ select · enter accept";
const OTHER: &str = "Other (type your answer)";
/// With the cursor on that entry, a box of three rows opens below the form and pushes it up.
const BOX_ROWS: usize = 3;
const EMPTY_BOX: &str = "❯ Type your answer...";
const TYPING: &str = "its question waits for an answer typed in the terminal";

fn is_rule(row: &str) -> bool {
    row.starts_with("──")
}

/// Gives the rows of the form's two rules.
pub fn find(rows: &[String]) -> Option<(usize, usize)> {
    let top = rows.windows(2).rposition(|pair| is_rule(&pair[0]) && pair[1] == HEADING)?;
    Some((top, (top + 1..rows.len()).find(|&at| is_rule(&rows[at]))?))
}

/// Reads a field that takes one choice, or typed words. Any other is left to the generic card.
pub fn read(rows: &[String]) -> Option<Reading> {
    let (top, bottom) = find(rows)?;
    if rows[bottom + 1..].iter().any(|row| is_rule(row)) {
        return Some(Reading::Refused(TYPING.into()));
    }
    let list = CursorList::find(rows)?;
    let (other, entries) = list.entries.split_last().filter(|(last, _)| last.label == OTHER)?;
    let help = rows.get(list.end..bottom)?.concat();
    (help.starts_with(ONE_CHOICE) && list.selected < entries.len()).then_some(())?;
    let prose = |rows: &[String]| rows.iter().map(|row| row.trim()).collect::<Vec<_>>().join(" ");
    let mut paragraphs: Vec<_> = rows.get(top + 2..entries.first()?.row)?.split(String::is_empty).map(prose).collect();
    let field = paragraphs.pop()?;
    // A form of several fields has their tabs above the field.
    paragraphs.pop_if(|_| help.contains("tab "));
    let text = format!("{} ({})", paragraphs.join(" "), field.trim_end_matches(':')).trim().into();
    let choices = entries.iter().map(|it| Choice { label: it.label.clone(), detail: None }).collect();
    let mut card = Card::asking(vec![Question { header: None, text, choices, multiple: false, free_text: true }]);

    let mut typed = list.route(rows, top, entries.len());
    let mut opened: Vec<_> = list.region(rows, top, Some(entries.len())).into_iter().map(Row::Is).collect();
    opened[other.row - top] = Row::StartsWith(" ❯ Other (type your answer".into());
    opened.extend((list.end..bottom + 2).map(|_| Row::StartsWith(String::new())).chain([Row::Is(EMPTY_BOX.into())]));
    *typed.last_mut()? = Stroke { top: top.checked_sub(BOX_ROWS)?, rows: opened, keys: "{message}\r".into() };
    let route = |id: &str| match id {
        option::TEXT => Some(typed.clone()),
        option::DENY => Some(vec![list.stroke(rows, top, list.selected, "\x1b")]),
        number => Some(list.route(rows, top, number.parse::<usize>().ok()?.checked_sub(1)?)),
    };
    let routes = card.options.iter().map(|it| route(&it.id)).collect::<Option<_>>()?;
    card.options.iter_mut().filter(|it| it.id == option::DENY).for_each(|it| it.message = MessageUse::None);
    let card = Card { exact: false, desk_dialog: true, ..card };
    Some(Reading::Dialog(Dialog { card, selected: list.selected + 1, seconds_left: None, routes }.into()))
}
