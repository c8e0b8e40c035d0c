//! pi's question whether to trust a folder, which comes before the extension can tell of anything.

use sayso_protocol::{AskKind, AskOption, Card, MessageUse};

use crate::screen::{
    cursor_list::{CursorList, Entry},
    reading::Dialog,
};

pub const QUESTION: &str = "Trust project folder?";
const LAST_CHOICE: &str = "Do not trust (this session only)";

/// Gives the dialog only if each choice is whole on a row of its own.
pub fn dialog(rows: &[String]) -> Option<Dialog> {
    let (top, list) = (rows.iter().rposition(|row| row.trim() == QUESTION)?, CursorList::find_by(rows, &['→'])?);
    let (first, last) = (list.entries.first()?, list.entries.last()?);
    (first.label == "Trust" && last.label == LAST_CHOICE).then_some(())?;
    let text: Vec<_> = rows.get(top..first.row)?.iter().map(|row| row.trim()).filter(|row| !row.is_empty()).collect();
    let option = |(number, entry): (u32, &Entry)| AskOption {
        id: number.to_string(),
        label: entry.label.clone(),
        detail: None,
        message: MessageUse::None,
    };
    let card = Card {
        kind: AskKind::Menu,
        title: "Trust this folder?".into(),
        details: Some(text.join("\n")),
        options: (1..).zip(&list.entries).map(option).collect(),
        desk_dialog: true,
        ..Card::default()
    };
    let routes = (0..list.entries.len()).map(|target| list.route(rows, top, target)).collect();
    Some(Dialog { card, selected: list.selected + 1, seconds_left: None, routes })
}
