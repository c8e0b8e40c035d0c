//! The rows above a question that say what it is about. They have a blank row before them, and no border.

use super::{
    Why, squeezed,
    wording::{RETRY, Subject, YES_OR_NO, is_report},
};

const OFF_SCREEN: &str = "the start of the question's subject is not on the screen";

/// Leaves out the rounds in which Aider did not understand the answer and asked again.
pub fn before_retries<'a>(mut above: &'a [String], title: &str) -> &'a [String] {
    let asked = squeezed([title, YES_OR_NO]);
    let complaints = ["yes, no, skip, all", "yes, no, skip, all, don't"].map(|list| squeezed([RETRY, list]));
    loop {
        let paragraph = above.iter().rposition(String::is_empty).map_or(0, |at| at + 1);
        let mut round = (paragraph..above.len()).rev().map(|at| (at, squeezed(above.iter().skip(at))));
        match round.find(|(_, text)| text.starts_with(&asked)) {
            Some((at, text)) if complaints.iter().any(|complaint| text.ends_with(complaint)) => {
                above = above.get(..at).unwrap_or_default();
            }
            _ => return above,
        }
    }
}

/// The blank row before the subject, if the rows show the recorded subject and nothing more.
pub fn top_of(recorded: &str, above: &[String]) -> Result<usize, Why> {
    let mut rest = squeezed([recorded]);
    for (at, row) in above.iter().enumerate().rev() {
        if rest.is_empty() && row.is_empty() && at + 1 < above.len() {
            return Ok(at);
        }
        let Some(before) = rest.strip_suffix(&squeezed([row])) else {
            return Err("the screen and Aider's chat history disagree about the question's subject".into());
        };
        rest.truncate(before.len());
    }
    Err(OFF_SCREEN.into())
}

/// The blank row before the subject, and the subject as drawn.
pub fn drawn(kind: Subject, above: &[String]) -> Result<(usize, String), Why> {
    let top = above.iter().rposition(String::is_empty).ok_or(OFF_SCREEN)?;
    let lines = above.get(top + 1..).unwrap_or_default();
    if lines.is_empty() || squeezed(lines).contains(YES_OR_NO) {
        return Err("the question's subject is missing".into());
    }
    let mut earlier = above.iter().take(top).rev().skip_while(|row| row.is_empty()).take_while(|row| !row.is_empty());
    if kind.runs() && !earlier.any(|row| is_report(row)) {
        return Err("the command may begin above a blank line, so the rows may be only part of what would run".into());
    }
    Ok((top, lines.join("\n")))
}

/// Aider words the question by how many commands there are. Wrapping can only make one look like more.
pub fn check_count(kind: Subject, subject: &str, recorded: bool) -> Result<(), Why> {
    let count = subject.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).count();
    match kind {
        Subject::Commands if count == 1 => Err("the question is about several commands, and only one is shown".into()),
        Subject::Command if recorded && count != 1 => {
            Err(format!("the question is about one command, and Aider's chat history has {count}"))
        }
        Subject::None | Subject::Name | Subject::Command | Subject::Commands => Ok(()),
    }
}
