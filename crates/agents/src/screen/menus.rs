//! Dialogs that are no approvals: the question whether to trust a folder, and those that no reader knows.

use sayso_protocol::{AskKind, AskOption, Card, MessageUse, holder::Row};

use crate::screen::{
    cursor_list::{CursorList, Entry, inside},
    reading::{Dialog, Reading, Stroke},
};

const TRUST_QUESTIONS: [&str; 3] = ["Trust this folder?", "Trust this repository?", "Do you trust the"];
const SECRETS: [&str; 7] =
    ["password", "passphrase", "passcode", "secret", "paste code", "enter your api key", "token:"];
const PLAIN_KEYS: [(&str, &str, &str); 6] = [
    ("enter", "Enter", "\r"),
    ("escape", "Esc", "\x1b"),
    ("up", "Up", "\x1b[A"),
    ("down", "Down", "\x1b[B"),
    ("y", "Y", "y"),
    ("n", "N", "n"),
];
const MAX_ROWS_ABOVE: usize = 16;

pub fn trust(rows: &[String]) -> Option<Reading> {
    let list = CursorList::find(rows)?;
    let top = top_of(rows, list.entries.first()?.row);
    let text = plain_text(&rows[top..list.entries.first()?.row]);
    let prose = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // A plain yes is an answer to the last line, whatever else the dialog quotes.
    let offers_trust = list.entries.iter().any(|entry| entry.label.to_lowercase().contains("trust"))
        || text.lines().last().is_some_and(|last| last.starts_with("Do you trust the") && last.ends_with("folder?"));
    (offers_trust && TRUST_QUESTIONS.iter().any(|question| prose.contains(question))).then(|| {
        // The cursor need not step away and back, because this dialog comes before anything else has the input.
        let routes = (0..list.entries.len()).map(|target| list.route(rows, top, target)).collect();
        Reading::Dialog(Dialog { routes, ..list_dialog("Trust this folder?", text, &list, rows, top) }.into())
    })
}

/// Makes a card of an unknown dialog, from its own text and the keys that make sense on it.
pub fn generic(rows: &[String]) -> Reading {
    const TITLE: &str = "A dialog is open in the terminal";
    let Some(last) = rows.iter().rposition(|row| !row.is_empty()) else {
        return Reading::Refused("the screen is blank".into());
    };
    if let Some(list) = CursorList::find_unknown(rows).filter(|list| !names_a_secret(&plain_text(&rows[list.end..]))) {
        let first = list.entries.first().map_or(0, |entry| entry.row);
        let top = top_of(rows, first);
        let mut dialog = list_dialog(TITLE, plain_text(&rows[top..first]), &list, rows, top);
        dialog.card.options.push(option("escape", "Esc", Some("Presses Esc".into())));
        dialog.routes.push(vec![list.stroke(rows, top, list.selected, "\x1b")]);
        return Reading::Dialog(dialog.into());
    }
    let top = last.saturating_sub(MAX_ROWS_ABOVE);
    let (region, text) = (&rows[top..], plain_text(&rows[top..=last]));
    if names_a_secret(&text) {
        return Reading::Refused("it may ask for a secret, which belongs only in the terminal".into());
    }
    // A dialog with a spinner or a counter would make a new card at each redraw.
    if text.chars().any(|c| ('\u{2801}'..='\u{28ff}').contains(&c)) {
        return Reading::Refused("the dialog is still changing".into());
    }
    let options = PLAIN_KEYS.map(|(id, label, _)| option(id, label, Some(format!("Presses {label}")))).to_vec();
    let press = |(_, _, keys): (_, _, &str)| {
        vec![Stroke { top, rows: region.iter().cloned().map(Row::Is).collect(), keys: keys.into() }]
    };
    let dialog = Dialog {
        card: card(TITLE, text, options),
        selected: 1,
        seconds_left: None,
        routes: PLAIN_KEYS.map(press).to_vec(),
    };
    Reading::Dialog(dialog.into())
}

fn names_a_secret(text: &str) -> bool {
    SECRETS.iter().any(|secret| text.to_lowercase().contains(secret))
}

fn list_dialog(title: &str, text: String, list: &CursorList, rows: &[String], top: usize) -> Dialog {
    let detail = |entry: &Entry| Some(plain_text(&rows[entry.detail.clone()])).filter(|detail| !detail.is_empty());
    let options = (1..).zip(&list.entries).map(|(at, it): (u32, _)| option(&at.to_string(), &it.label, detail(it)));
    Dialog {
        card: card(title, text, options.collect()),
        selected: list.selected + 1,
        seconds_left: None,
        routes: (0..list.entries.len()).map(|target| route(list, rows, top, target)).collect(),
    }
}

/// Gives the keys that choose an entry. A cursor that is already there steps away and back, to show that the list is
/// live. An old list that is still in view cannot do that, and Enter would go to whatever has the input now.
fn route(list: &CursorList, rows: &[String], top: usize, target: usize) -> Vec<Stroke> {
    let (up, down) = ("\x1b[A", "\x1b[B");
    let detour = match target {
        _ if target != list.selected => Vec::new(),
        0 => vec![(0, down), (1, up)],
        _ => vec![(target, up), (target - 1, down)],
    };
    detour.into_iter().map(|(at, keys)| list.stroke(rows, top, at, keys)).chain(list.route(rows, top, target)).collect()
}

fn card(title: &str, text: String, options: Vec<AskOption>) -> Card {
    Card {
        kind: AskKind::Menu,
        title: title.into(),
        details: Some(text),
        options,
        desk_dialog: true,
        ..Card::default()
    }
}

fn option(id: &str, label: &str, detail: Option<String>) -> AskOption {
    AskOption { id: id.into(), label: label.into(), detail, message: MessageUse::None }
}

/// Finds the row below the dialog's upper edge.
fn top_of(rows: &[String], first_entry: usize) -> usize {
    let furthest = first_entry.saturating_sub(MAX_ROWS_ABOVE);
    let is_edge = |row: &usize| rows[*row].trim_start().starts_with(['─', '╭', '▔']);
    (furthest..first_entry).rfind(is_edge).map_or(furthest, |edge| edge + 1)
}

fn plain_text(rows: &[String]) -> String {
    let rows =
        rows.iter().map(|row| inside(row).trim().to_string()).filter(|row| row.chars().any(char::is_alphanumeric));
    rows.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::screens::dialog;

    fn rows(text: &str) -> Vec<String> {
        text.lines().map(String::from).collect()
    }

    #[test]
    fn a_menu_keeps_its_card_while_the_cursor_moves() {
        let first = dialog(generic(&rows("Pick a theme\n❯ 1. Dark\n  2. Light, for\n     the day\nenter to confirm")));
        let second = dialog(generic(&rows("Pick a theme\n  1. Dark\n❯ 2. Light, for\n     the day\nenter to confirm")));
        assert_eq!((&first.card, first.selected, second.selected), (&second.card, 1, 2));
        assert_eq!(first.card.options[1].label, "Light, for the day");
        assert_eq!(first.routes[1].last(), second.routes[1].last());
        assert!(first.routes[..2].iter().chain(&second.routes[..2]).all(|route| route.len() > 1));
    }

    #[test]
    fn a_row_that_describes_an_entry_is_never_a_choice() {
        let labels = |screen: &str| {
            let options = dialog(generic(&rows(screen))).card.options;
            options.into_iter().map(|option| option.label).collect::<Vec<_>>()
        };
        let head = "  Resume session\n\n  ⌕ type to search\n    shop\n\n";
        let two =
            format!("{head}    Plums\n    1 second ago · 3KB\n\n  ❯ Pears\n    2 days ago · 1KB\n\n  esc to close");
        assert_eq!(labels(&two), ["Plums", "Pears", "Esc"]);
        let Dialog { card, selected, routes, .. } = dialog(generic(&rows(&two)));
        assert_eq!((card.options[1].detail.as_deref(), selected, routes[0].len()), (Some("2 days ago · 1KB"), 2, 2));
        let keys = PLAIN_KEYS.map(|(_, label, _)| label);
        assert_eq!(labels(&format!("{head}  ❯ Plums\n    1 second ago · 3KB\n\n  esc to close")), keys);
        assert_eq!(labels("  ❯ Plums\n    No code changes\n\n    (current)"), keys);
        assert_eq!(labels("  Go on?\n\n  ❯ No\n    Yes\n\n  esc to close"), ["No", "Yes", "Esc"]);
    }

    #[test]
    fn a_password_prompt_is_never_a_card() {
        for screen in ["[sudo] Password for me:", "❯ 1. Me\n  2. Root\nPassword:"] {
            assert!(matches!(generic(&rows(screen)), Reading::Refused(_)), "{screen}");
        }
    }

    #[test]
    fn only_a_question_of_trust_is_a_trust_card() {
        assert!(trust(&rows(" Trust this folder?\n\n ❯ No, exit\n   Yes, I trust this folder")).is_some());
        assert!(trust(&rows(" Trust this repository?\n\n ❯ No, exit\n   Yes, I trust this repository")).is_some());
        assert!(trust(&rows(" Run: echo Trust this folder?\n\n ❯ 1. Yes\n   2. No")).is_none());
    }
}
