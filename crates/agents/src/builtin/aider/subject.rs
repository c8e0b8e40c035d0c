//! Gives the call that one of Aider's questions is about. Aider has no tools, so their names are sayso's.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Card, Form, ToolCall};

use super::screen::wording::{ADD_FILE, CREATE_FILE, EDIT_FILE, RUN_COMMAND, RUN_COMMANDS};
use crate::{Grounds, Subject, seam::edits::Before};

/// Says what a yes does beyond what Aider's question says. Aider would not notice that a new file has come to exist.
pub fn caution(card: &Card, root: impl FnOnce() -> Option<PathBuf>) -> Option<String> {
    if card.title == ADD_FILE {
        return Some("Aider reads a file in its chat, and edits it unasked".into());
    }
    let named = card.command.as_deref().filter(|_| card.title == CREATE_FILE)?;
    let exists = !matches!(Before::of(Some(&root()?), named.as_ref()), Before::Missing);
    exists.then(|| "This file has come to exist since Aider asked, and a yes lets Aider change or replace it".into())
}

/// A question about anything but the model's commands and files has no subject. `may_be_read_only` takes a file and
/// the root.
pub fn of(card: &Card, root: Option<PathBuf>, may_be_read_only: impl Fn(&Path, &Path) -> bool) -> Option<Subject> {
    let named = card.command.as_deref()?;
    let paths = vec![root.as_ref().map_or(named.into(), |root| root.join(named))];
    let (tool, action, grounds) = match card.title.as_str() {
        // Aider gives each line of a block to a shell of its own.
        RUN_COMMAND | RUN_COMMANDS => {
            ("shell", Action::shell(named, if card.exact { Form::Lines } else { Form::Screen }), Grounds::Routine)
        }
        CREATE_FILE if card.reason.is_some() => {
            ("edit", Action::Edit { paths, diff: None }, Grounds::Insists("the file has come to exist".into()))
        }
        CREATE_FILE => ("edit", Action::Edit { paths, diff: None }, Grounds::Routine),
        // This question is all that guards a file which the user gave with `--read`.
        EDIT_FILE if root.as_ref().is_none_or(|root| may_be_read_only(&root.join(named), root)) => {
            ("edit", Action::Edit { paths, diff: None }, Grounds::Insists("the file may be read-only".into()))
        }
        EDIT_FILE => ("edit", Action::Edit { paths, diff: None }, Grounds::Routine),
        // No question comes before an edit of a file in the chat. Aider never offers to add a read-only one.
        ADD_FILE => ("add", Action::Edit { paths, diff: None }, Grounds::Routine),
        _ => return None,
    };
    Some(Subject { call: ToolCall { folder: root, ..ToolCall::new(tool, action) }, grounds })
}

#[test]
fn only_a_question_about_a_command_has_a_shell_call() {
    let subject = |title: &str, exact| {
        let card = Card { title: title.into(), command: Some("ls".into()), exact, ..Card::default() };
        of(&card, Some("/shop".into()), |_, _| true).map(|it| (it.call.action, it.grounds == Grounds::Routine))
    };
    let paths = || vec!["/shop/ls".into()];
    assert_eq!(subject(RUN_COMMAND, true), Some((Action::shell("ls", Form::Lines), true)));
    assert_eq!(subject(RUN_COMMANDS, false), Some((Action::shell("ls", Form::Screen), true)));
    assert_eq!(subject(CREATE_FILE, false), Some((Action::Edit { paths: paths(), diff: None }, true)));
    assert_eq!(subject(EDIT_FILE, false), Some((Action::Edit { paths: paths(), diff: None }, false)));
    assert_eq!(subject(ADD_FILE, false), Some((Action::Edit { paths: paths(), diff: None }, true)));
    assert_eq!(subject("Open URL for more info?", false), None);
}

#[test]
fn a_file_that_has_come_to_exist_is_not_called_new() {
    let shop = tempfile::tempdir().unwrap();
    let card = Card { title: CREATE_FILE.into(), command: Some("a".into()), ..Card::default() };
    assert_eq!(caution(&card, || Some(shop.path().into())), None);
    std::fs::write(shop.path().join("a"), "mine").unwrap();
    assert!(caution(&card, || Some(shop.path().into())).is_some());
}
