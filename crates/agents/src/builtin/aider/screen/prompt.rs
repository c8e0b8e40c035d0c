//! The line that takes chat messages.

use super::{question::Question, wording::is_report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Aider is working or asking, or is in multi-line mode, where Enter sends nothing.
    Missing,
    Empty {
        row: usize,
    },
    /// The draft starts in the row `top`.
    Draft {
        top: usize,
    },
}

pub fn input(rows: &[String], cursor_row: Option<usize>) -> Input {
    find(rows, cursor_row).unwrap_or(Input::Missing)
}

fn find(rows: &[String], cursor_row: Option<usize>) -> Option<Input> {
    let row = cursor_row.or_else(|| rows.iter().rposition(|row| !row.is_empty()))?;
    let (mode, typed) = split(rows.get(row)?)?;
    if Question::find(rows, cursor_row).is_some() {
        return None;
    }
    // Each row of a draft repeats the prompt.
    let same_prompt = |row: &&String| split(row).is_some_and(|(other, _)| other == mode);
    let earlier = rows.iter().take(row).rev().take_while(same_prompt).count();
    let above = rows.get(..row - earlier)?;
    // Only the chat's files come between the rule and the prompt. A command that Aider runs may have a prompt too.
    // With `--no-pretty` the rule is a blank row.
    let rule = above.iter().rposition(|row| is_rule(row)).or_else(|| above.iter().rposition(String::is_empty));
    if above.iter().skip(rule.map_or(0, |at| at + 1)).any(|row| is_report(row) || split(row).is_some()) {
        return None;
    }
    if earlier > 0 || !typed.is_empty() || rows.iter().skip(row + 1).any(|row| !row.is_empty()) {
        return Some(Input::Draft { top: row - earlier });
    }
    (rule.is_some() && !mode.ends_with("multi")).then_some(Input::Empty { row })
}

/// The mode and the typed text of a row such as `diff> hello`, or `> hello` in the model's own edit format.
pub fn split(row: &str) -> Option<(&str, &str)> {
    let (mode, rest) = row.split_once('>')?;
    let format = mode.strip_suffix(" multi").unwrap_or(mode);
    let typed = if rest.is_empty() { rest } else { rest.strip_prefix(' ')? };
    format.chars().all(|c| c.is_ascii_lowercase() || c == '-').then_some((mode, typed))
}

pub fn is_rule(row: &str) -> bool {
    !row.is_empty() && row.chars().all(|c| c == '─')
}
