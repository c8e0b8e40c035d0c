//! Finding the input box and the dialogs on Cline's screen.

use std::ops::Range;

use sayso_protocol::holder::{Expect, Row, Screen};

use super::{commands, events::Asked};
use crate::{
    screen::{composer::Composer, reading::squeezed},
    seam::describe::list,
};

/// The empty box shows one of these. They are grey, not faint, so only their words tell them from a draft.
const PLACEHOLDERS: [&str; 3] = ["What can I do for you?", "Ask anything...", "Plan something..."];
const APPROVAL: &str = "Cline needs permission";
const QUESTION: &str = "Cline is asking a question";
/// The status lines below a dialog, which tick, begin with the row that names the modes.
const STATUS: &str = "Plan ";

/// The rows of the box that has the cursor, with its rules.
pub fn input_box(screen: &Screen) -> Option<Range<usize>> {
    let is_rule = |row: &String| row.trim_start().starts_with("──");
    let (above, below) = screen.rows.split_at_checked(screen.cursor_row).filter(|_| screen.cursor_visible)?;
    let (top, bottom) = (above.iter().rposition(is_rule)?, above.len() + below.iter().position(is_rule)?);
    screen.rows[top + 1].trim_start().starts_with('❯').then_some(top..bottom + 1)
}

pub fn composer(screen: &Screen) -> Composer {
    let Some(rows) = input_box(screen) else { return Composer::Missing };
    let placeholder = |(indent, words): (&str, &str)| {
        screen.cursor_column == indent.len() + 2 && PLACEHOLDERS.iter().any(|whole| whole.starts_with(words))
    };
    let empty =
        screen.cursor_row == rows.start + 1 && screen.rows[screen.cursor_row].split_once("❯ ").is_some_and(placeholder);
    if empty { Composer::Empty } else { Composer::InUse }
}

/// Says whether the page with the logo is shown, which the interface leaves at its first message and after a resume.
pub fn is_first_page(screen: &Screen) -> bool {
    // Only there is the box centred. On a narrow screen it is told by its placeholder.
    let first = input_box(screen).map(|rows| &screen.rows[rows.start + 1]);
    first.is_some_and(|row| row.starts_with("  ") || row.contains(PLACEHOLDERS[0]))
}

/// Gives the conditions that these rows are unchanged, and that no key has come from a desk.
pub fn unchanged(screen: &Screen, rows: Range<usize>) -> Vec<Expect> {
    vec![
        Expect::AgentInForeground,
        Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms },
        Expect::Rows { top: rows.start, rows: screen.rows[rows].iter().cloned().map(Row::Is).collect() },
    ]
}

pub struct Dialog {
    pub rows: Range<usize>,
    pub is_question: bool,
    /// What is below the title, without white space, so that wrapping makes no difference.
    words: String,
}

pub fn dialog(screen: &Screen) -> Option<Dialog> {
    // A dialog takes the box's place, so with the box there these words are the model's.
    let has_title = |row: &String| matches!(row.strip_prefix(' '), Some(APPROVAL | QUESTION));
    let top = screen.rows.iter().rposition(has_title).filter(|_| input_box(screen).is_none())?;
    let status = screen.rows.iter().rposition(|row| row.contains(STATUS)).filter(|status| *status > top);
    let rows = top..status.unwrap_or(screen.rows.len());
    let words = squeezed(&screen.rows[top + 1..rows.end]);
    Some(Dialog { is_question: screen.rows[top].ends_with(QUESTION), rows, words })
}

impl Dialog {
    pub fn is_about(&self, asked: &Asked) -> bool {
        let start = match asked {
            Asked::Question { text, .. } => text.clone(),
            Asked::Call { tool, input, .. } => {
                let listed = list(&input["commands"]).iter().map(|command| Some(format!("${}", command.as_str()?)));
                let listed = listed.collect::<Option<String>>().filter(|it| tool == commands::TOOL && !it.is_empty());
                format!("Approve tool call?{tool}{}", listed.map(|listed| listed + "[y]").unwrap_or_default())
            }
        };
        self.is_question == matches!(asked, Asked::Question { .. }) && self.words.starts_with(&squeezed([start]))
    }
}
