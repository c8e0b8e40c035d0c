//! A one-shot run, whose output is a pipe. Aider then draws without moving the cursor back up, so the cursor waits some
//! blank rows under the question, and what is typed shows there.

use sayso_protocol::holder::{Row, Screen};

use super::read;
use crate::screen::reading::Reading;

pub fn read_piped(screen: &Screen, history_subject: Option<&str>) -> Reading {
    let (rows, cursor) = (&screen.rows, screen.cursor_row);
    let asked = rows.iter().take(cursor).rposition(|row| !row.is_empty());
    // While the model writes, the terminal itself would echo the letter, and keep it for the next question.
    let waits = |asked: &usize| asked + 1 < cursor && screen.cursor_column > 0 && !screen.line_mode;
    let Some(asked) = asked.filter(waits) else { return Reading::Clear("Aider waits at no question".into()) };
    let mut reading = read(rows, Some(asked), history_subject);
    if let Reading::Dialog(dialog) = &mut reading {
        for route in &mut dialog.routes {
            let [letter, enter] = route.as_mut_slice() else { continue };
            enter.rows.clone_from(&letter.rows);
            if let Some(row) = enter.rows.get_mut(cursor - enter.top) {
                *row = Row::Is(" ".repeat(screen.cursor_column) + &letter.keys);
            }
        }
    }
    reading
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUESTION: &str = "Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]:";

    fn screen(typed: &str) -> Screen {
        let rows = ["", "echo hi", QUESTION, "", "", typed].map(String::from).to_vec();
        Screen { rows, cursor_row: 5, cursor_column: QUESTION.len() + 1, ..Screen::default() }
    }

    #[test]
    fn enter_waits_for_the_letter_at_the_cursor() {
        let Reading::Dialog(dialog) = read_piped(&screen(""), Some("echo hi")) else { panic!("no card") };
        let typed = screen(&format!("{:1$}n", "", QUESTION.len() + 1));
        assert_eq!(dialog.routes[1][1].rows, typed.rows.iter().cloned().map(Row::Is).collect::<Vec<_>>());
        assert!(matches!(read_piped(&typed, Some("echo hi")), Reading::Refused(_)));
    }

    #[test]
    fn a_question_is_only_text_while_the_terminal_echoes() {
        assert!(matches!(read_piped(&Screen { line_mode: true, ..screen("") }, Some("echo hi")), Reading::Clear(_)));
    }
}
