//! The parts of the box in which Gemini CLI asks about a tool call.

use super::input;
use crate::{
    Reading,
    screen::{
        cursor_list::{CursorList, inside},
        reading::squeezed,
    },
};

pub const ONCE: &str = "Allow once";
pub const DENY: &str = "No, suggest";
const QUESTIONS: &str = "Answer Questions";
const PLAN: &str = "Ready to start implementation?";
const WIDENING: &str = "To run [Shell], allow access to the following?";
/// However a dialog is cut, one of these texts is left of it.
const SIGNS: [&str; 6] = [ONCE, DENY, QUESTIONS, PLAN, "Esc to cancel", "Modify in progress"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Shell,
    /// A command wants more than the sandbox allows.
    Widening,
    Edit,
    Tool,
    Question,
}

pub struct Shown {
    pub kind: Kind,
    /// The screen row of the box's upper edge.
    pub top: usize,
    /// Its place among the calls that the model made together, from 1, and their number.
    pub place: (usize, usize),
    pub header: String,
    /// The command or the diff. For the other kinds, all that is above the list.
    pub subject: Vec<String>,
    /// The security warning under a command or a diff.
    pub caution: Option<String>,
    /// What the sandbox would be opened for, such as `Write: /srv/data`.
    pub grants: Vec<String>,
    pub list: CursorList,
}

pub fn find(rows: &[String]) -> Result<Shown, Reading> {
    let refused = |why: &str| Reading::Refused(why.into());
    if input::find(rows).is_some() {
        return Err(Reading::Clear("the input box is on the screen, so no dialog is".into()));
    }
    let top = rows.iter().rposition(|row| row.starts_with('╭') || row.starts_with(" ╭"));
    let below_top = rows[top.unwrap_or(0)..].join("\n");
    if !SIGNS.iter().any(|sign| below_top.contains(sign)) || top.is_some_and(|top| rows[top].starts_with(' ')) {
        let wants_key = below_top.contains("API key") && CursorList::find(rows).is_none();
        let clear = Reading::Clear("no dialog about a tool call is on the screen".into());
        return Err(if wants_key { refused("it asks for a key, which belongs only in the terminal") } else { clear });
    }
    let cut = || refused("the dialog is cut off; enlarge the terminal, or answer it there");
    let top = top.ok_or_else(cut)?;
    let bottom = (top..rows.len()).find(|&row| rows[row].starts_with('╰')).ok_or_else(cut)?;
    let inner: Vec<_> = rows[top + 1..bottom].iter().map(|row| inside(row).trim().to_string()).collect();
    if inner.iter().any(|row| hides_lines(row)) {
        return Err(cut());
    }
    if inner.first().is_some_and(|row| row.starts_with(PLAN)) {
        return Err(refused("a plan waits for review, which only the terminal can show"));
    }
    let list = CursorList::find(&rows[..bottom]);
    let above = list.as_ref().and_then(|list| inner.get(..list.entries.first()?.row.checked_sub(top + 1)?));
    let (Some(above), Some(list)) = (above, list) else {
        return Err(refused("the dialog has no list to choose from, so it needs the terminal"));
    };
    let edge = |corner| above.iter().position(|row| row.starts_with(corner));
    let is_call = above.first().is_some_and(|row| row.starts_with('?'));
    let mut grants = Vec::new();
    let (kind, header, subject, caution) = match (edge('╭'), edge('╰')) {
        (Some(start), Some(end)) if is_call && start < end => {
            let below = above[end + 1..].join(" ");
            let asks = |kind, question| below.rsplit_once(question).map(|(caution, _)| (kind, caution));
            let asked = asks(Kind::Shell, "Allow execution of [Shell]?").or(asks(Kind::Edit, "Apply this change?"));
            if let Some((_, wanted)) = below.split_once(WIDENING).filter(|_| asked.is_none()) {
                grants = wanted.split('•').map(|grant| grant.trim().to_string()).filter(|it| !it.is_empty()).collect();
            }
            let asked = asked.or(asks(Kind::Widening, WIDENING).filter(|_| !grants.is_empty()));
            let (kind, caution) =
                asked.ok_or_else(|| refused("it asks for more than to run a command or edit a file"))?;
            let subject = above[start + 1..end].iter().map(|row| inside(row).chars().skip(2).collect()).collect();
            let caution = Some(caution.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty());
            (kind, &above[..start], subject, caution)
        }
        _ if is_call => return Err(cut()),
        _ => {
            let (header, subject) = above.split_at(above.iter().position(String::is_empty).ok_or_else(cut)?);
            let kind = if header.concat().starts_with(QUESTIONS) { Kind::Question } else { Kind::Tool };
            (kind, header, subject.to_vec(), None)
        }
    };
    let header = header.join(" ");
    Ok(Shown { kind, top, place: place(&header).unwrap_or((1, 1)), header, subject, caution, grants, list })
}

/// Says whether the row is `... first 9 lines hidden (Ctrl+O to show) ...`, or the start of that.
fn hides_lines(row: &str) -> bool {
    let row = squeezed([row.trim_start_matches('│')]);
    let Some(rest) = row.strip_prefix("...") else { return false };
    let count = rest.trim_start_matches("first").trim_start_matches("last");
    count.starts_with(|c: char| c.is_ascii_digit()) && (count.contains("hidden") || count.contains('…'))
}

/// Reads the `1 of 2` that ends the header.
fn place(header: &str) -> Option<(usize, usize)> {
    let (before, total) = header.rsplit_once(" of ")?;
    Some((before.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?, total.trim().parse().ok()?))
}
