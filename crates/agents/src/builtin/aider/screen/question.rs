//! The question that waits at the cursor, however it wraps.

use unicode_width::UnicodeWidthStr;

use super::{
    Why,
    prompt::{self, is_rule},
    squeezed,
    wording::{CHOICES, Choice, QUESTIONS, Subject, YES_OR_NO},
};

const UNKNOWN: &str = "the question is not one of Aider's known ones";

pub struct Question {
    /// Its first screen row.
    pub top: usize,
    pub title: String,
    pub subject: Subject,
    pub choices: Vec<&'static Choice>,
    /// The choice that a bare Enter means, from 1.
    pub default: usize,
    /// The screen row on which a letter would show, and all that would come before it there.
    pub input_row: usize,
    pub before_input: String,
}

impl Question {
    pub fn find(rows: &[String], cursor_row: Option<usize>) -> Option<Result<Self, Why>> {
        let input_row = cursor_row.or_else(|| rows.iter().rposition(|row| !row.is_empty()))?;
        let line = rows.get(input_row)?;
        let columns = columns(rows);
        // An answer that wraps gets the chat's prompt before it, so a live question can look like an idle Aider.
        let spilled = line.is_empty() || prompt::split(line).is_some();
        let last = if spilled { input_row.checked_sub(1)? } else { input_row };
        let used = rows.get(last)?.width();
        if line.is_empty() && columns.is_none_or(|columns| used + 1 < columns) {
            return None;
        }
        let block = block(rows, last)?;
        let text = squeezed(block);
        let (asked, offered) = text.rsplit_once(YES_OR_NO)?;
        let (offered, typed) = offered.split_once("]:")?;
        let draft = !typed.is_empty() || prompt::split(line).is_some_and(|(_, typed)| !typed.is_empty());
        let before_input = match line.as_str() {
            "" if columns == Some(used) => " ".into(),
            "" => String::new(),
            line => format!("{line} "),
        };
        let read = || {
            if draft {
                return Err("a draft is typed after the question".into());
            }
            if let Some(row) = rows.iter().skip(input_row + 1).find(|row| !row.is_empty()) {
                return Err(format!("something unknown is under the question: {:?}", row.trim()));
            }
            if !spilled && columns == Some(used + 2) {
                return Err("at this width the answer would move the cursor off the question's row".into());
            }
            let (choices, default) = choices(offered)?;
            let tail = text.len() - asked.len();
            let (start, title, subject) = wording(block, tail, columns).ok_or(UNKNOWN)?;
            Ok(Self { top: last + 1 - block.len() + start, title, subject, choices, default, input_row, before_input })
        };
        Some(read())
    }
}

/// The pane's width, where one of Aider's rules shows it.
fn columns(rows: &[String]) -> Option<usize> {
    let widest = rows.iter().map(|row| row.width()).max()?;
    rows.iter().any(|row| is_rule(row) && row.width() == widest).then_some(widest)
}

/// The paragraph that ends at `last`, if its last question wraps as far as that row. Otherwise it was answered.
fn block(rows: &[String], last: usize) -> Option<&[String]> {
    let rows = rows.get(..=last)?;
    let start = rows.iter().rposition(|row| row.is_empty() || is_rule(row)).map_or(0, |at| at + 1);
    let block = rows.get(start..)?;
    let choices = (0..block.len()).rev().find(|&at| squeezed(block.iter().skip(at)).contains(YES_OR_NO))?;
    let end = (choices..block.len()).find(|&at| squeezed(block.iter().take(at + 1).skip(choices)).contains("]:"))?;
    let in_chat = block.get(choices).is_some_and(|row| prompt::split(row).is_some());
    let carries_on = |row: &String| row.starts_with(' ') || prompt::split(row).is_some();
    (!in_chat && block.iter().skip(end + 1).all(carries_on)).then_some(block)
}

/// Reads what follows Yes and No, as in `/(S)kipall[Yes`.
fn choices(offered: &str) -> Result<(Vec<&'static Choice>, usize), Why> {
    let mut choices: Vec<_> = CHOICES.iter().take(2).collect();
    let mut rest = offered;
    for choice in CHOICES.iter().skip(2) {
        if let Some(after) = rest.strip_prefix(&squeezed(["/", choice.drawn])) {
            choices.push(choice);
            rest = after;
        }
    }
    match rest {
        "[Yes" => Ok((choices, 1)),
        "[No" => Ok((choices, 2)),
        _ => Err("the question's choices are not Aider's known ones".into()),
    }
}

/// The row of the block at which a known question starts. `tail` bytes of the squeezed block are its choices.
fn wording(block: &[String], tail: usize, columns: Option<usize>) -> Option<(usize, String, Subject)> {
    (0..block.len()).rev().find_map(|start| {
        let rows = block.get(start..)?;
        let text = squeezed(rows);
        let asked = text.get(..text.len().checked_sub(tail)?).filter(|asked| !asked.contains(YES_OR_NO))?;
        QUESTIONS.iter().find_map(|&(wording, subject)| {
            let title = match squeezed([wording]).split_once('*') {
                None => (squeezed([wording]) == asked).then(|| wording.to_owned()),
                Some((before, after)) => {
                    (asked.starts_with(before) && asked.ends_with(after)).then(|| rejoined(rows, columns))
                }
            };
            Some((start, title?, subject))
        })
    })
}

/// The question without its choices. A row that falls short of the edge ended in a space.
fn rejoined(rows: &[String], columns: Option<usize>) -> String {
    let edge = columns.or_else(|| rows.iter().map(|row| row.width()).max()).unwrap_or(0);
    let text: String =
        rows.iter().map(|row| if row.width() < edge { format!("{row} ") } else { row.clone() }).collect();
    text.rsplit_once(YES_OR_NO).map_or(text.as_str(), |(asked, _)| asked).trim_end().into()
}
