//! Reads Aider's screen, where every question is a line prompt and answered ones stay in view.

mod history;
mod piped;
mod prompt;
mod question;
mod subject;
#[cfg(test)]
mod tests;
pub mod wording;

pub use history::{first_answer, pending_subject};
pub use piped::read_piped;
pub use prompt::{Input, input};
use sayso_protocol::{Card, holder::Row};

use crate::screen::reading::{Dialog, Reading, Stroke, squeezed};
use question::Question;
use wording::Subject;

/// Exactly why a question gets no card.
type Why = String;

/// A saved screen has neither a cursor nor a history. With a cursor, a subject counts only if the history has it.
pub fn read(rows: &[String], cursor_row: Option<usize>, history_subject: Option<&str>) -> Reading {
    let Some(question) = Question::find(rows, cursor_row) else {
        return Reading::Clear("none of Aider's (Y)es/(N)o questions waits at the cursor".into());
    };
    question
        .and_then(|question| dialog(rows, &question, cursor_row.is_some(), history_subject))
        .map_or_else(Reading::Refused, |dialog| Reading::Dialog(Box::new(dialog)))
}

fn dialog(rows: &[String], question: &Question, live: bool, history_subject: Option<&str>) -> Result<Dialog, Why> {
    let above = subject::before_retries(rows.get(..question.top).unwrap_or_default(), &question.title);
    let (top, command) = match (question.subject, history_subject) {
        (Subject::None, _) => (question.top, None),
        (_, Some(recorded)) => (subject::top_of(recorded, above)?, Some(recorded.to_owned())),
        (_, None) if live => return Err("Aider's chat history does not end with this question's subject".into()),
        (kind, None) => subject::drawn(kind, above).map(|(top, text)| (top, Some(text)))?,
    };
    if let Some(command) = &command {
        subject::check_count(question.subject, command, history_subject.is_some())?;
    }
    let card = Card {
        title: question.title.clone(),
        // A file named like a command must not match a rule for that command.
        exact: history_subject.is_some() && question.subject.runs(),
        command,
        options: question.choices.iter().map(|choice| choice.option()).collect(),
        desk_dialog: true,
        ..Card::default()
    };
    let routes = question.choices.iter().map(|choice| route(rows, top, question, choice.letter)).collect();
    Ok(Dialog { card, selected: question.default, seconds_left: None, routes })
}

/// Enter alone means Yes, so it waits until the letter, and nothing else, is seen after the question.
fn route(rows: &[String], top: usize, question: &Question, letter: char) -> Vec<Stroke> {
    let region = |typed: Option<char>| {
        let shown = |(at, row): (usize, &String)| match typed {
            Some(letter) if at == question.input_row => Row::Is(format!("{}{letter}", question.before_input)),
            _ => Row::Is(row.clone()),
        };
        rows.iter().enumerate().skip(top).map(shown).collect()
    };
    vec![
        Stroke { top, rows: region(None), keys: letter.into() },
        Stroke { top, rows: region(Some(letter)), keys: "\r".into() },
    ]
}
