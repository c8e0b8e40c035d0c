//! Takes back the letter of an answer that was stopped before its Enter.

use std::{fs, path::Path, time::Duration};

use sayso_protocol::holder::{Expect, Screen};

use super::screen::wording::CHOICES;

/// This file in the session's folder says which question sayso last began to answer, so that a later daemon knows too.
const NOTE: &str = "aider-answering";
/// A letter whose Enter was sent stays at the cursor for less than this, until Aider has acted on it.
pub const LEFT_AFTER: Duration = Duration::from_millis(500);
pub const BACKSPACE: &str = "\x7f";

/// Names a question by the history's length, together with the desk's last key.
fn moment(history_length: u64, screen: &Screen) -> String {
    format!("{history_length} {:?}", screen.last_answer_key_ms)
}

pub fn note_answer(folder: &Path, history_length: u64, screen: &Screen) -> std::io::Result<()> {
    fs::write(folder.join(NOTE), moment(history_length, screen))
}

/// Gives what must hold for [`BACKSPACE`] to be pressed, if the cursor stands behind a letter that sayso typed. It is
/// sayso's if the question is still open, and nobody has typed at the desk since the answer began.
pub fn find(folder: &Path, history_length: u64, screen: &Screen) -> Option<Vec<Expect>> {
    let row = screen.rows.get(screen.cursor_row)?;
    let before = row.strip_suffix(|typed| CHOICES.iter().any(|choice| choice.letter == typed))?;
    (before.trim().is_empty() || before.ends_with("]: ")).then_some(())?;
    (fs::read_to_string(folder.join(NOTE)).ok()? == moment(history_length, screen)).then_some(vec![
        Expect::AgentInForeground,
        Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms },
        Expect::TypedRow { text: screen.typed_row.clone(), cursor_column: screen.cursor_column },
    ])
}

#[test]
fn only_a_letter_that_sayso_typed_at_this_question_is_taken_back() {
    let folder = tempfile::tempdir().unwrap();
    let screen = |typed: &str, last_answer_key_ms| {
        let rows = vec![format!("Run shell command? (Y)es/(N)o [Yes]:{typed}")];
        Screen { rows, last_answer_key_ms, ..Screen::default() }
    };
    let is_found = |length, typed, key| find(folder.path(), length, &screen(typed, key)).is_some();
    assert!(!is_found(7, " n", Some(1)));
    note_answer(folder.path(), 7, &screen("", Some(1))).unwrap();
    assert!(is_found(7, " n", Some(1)));
    assert!(!is_found(7, " n", Some(2)) && !is_found(9, " n", Some(1)) && !is_found(7, "", Some(1)));
}
