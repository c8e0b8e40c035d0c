//! The end of Aider's chat history file, which has a question's subject unwrapped.
//!
//! An entry starts with `> ` and ends with two spaces. So may any line of a shell block, but those are all padded to
//! the length of the longest, except the last.

use super::wording::{RETRY, YES_OR_NO, is_report};

const QUOTE: &str = "> ";

/// The last thing that Aider printed, unless that was a question and its answer. It is a subject only if the screen
/// shows it above a question that has one.
pub fn pending_subject(history_tail: &str) -> Option<String> {
    let mut lines: Vec<_> = history_tail.strip_suffix("  \n")?.split('\n').collect();
    while lines.last()?.strip_prefix(QUOTE).is_some_and(|line| line.starts_with(RETRY)) {
        lines.pop();
        let last = lines.last_mut()?;
        *last = last.strip_suffix("  ")?;
    }
    let (last, earlier) = lines.split_last()?;
    // Every line that could be part of the same subject.
    let padded = earlier.last().map_or(0, |line| length(line));
    let reach = earlier.iter().rev().take_while(|line| length(line) == padded).count();
    let lines = lines.get(earlier.len().saturating_sub(reach + 1)..)?;
    // An escape sequence could make the screen agree with a part of the subject.
    if last.contains(YES_OR_NO) || lines.iter().any(|line| line.contains(|c: char| c.is_control() && c != '\t')) {
        return None;
    }
    let mut entries = (0..lines.len()).filter_map(|start| entry(lines.get(start..)?));
    let whole = entries.clone().find(|entry| is_padded_block(entry)).or_else(|| entries.next_back())?;
    Some(whole.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n"))
}

/// Says whether the first question in this part of the history was answered with a yes. It is `None` while none has an
/// answer, and if an input comes first, since the question was then interrupted.
pub fn first_answer(history: &str) -> Option<bool> {
    let mut turn = history.lines().take_while(|line| !line.starts_with("#### ") && !line.starts_with("# aider"));
    let answered = turn.find(|line| line.starts_with(QUOTE) && line.contains(YES_OR_NO))?;
    let letter = answered.strip_suffix("  ")?.rsplit_once("]: ")?.1;
    // It accepts "all" where it did not offer that, and takes it for a no if the question is about a command.
    Some(letter == "y" || letter == "a" && !answered.starts_with("> Run shell command"))
}

/// These lines without the quote mark, if they can be one entry.
fn entry<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let (first, rest) = lines.split_first()?;
    let first = first.strip_prefix(QUOTE).filter(|text| text.starts_with(|c: char| !c.is_whitespace()))?;
    let fits = rest.split_last().is_none_or(|(last, middle)| {
        length(last) <= length(first) && middle.iter().all(|line| length(line) == length(first))
    });
    fits.then(|| [first].into_iter().chain(rest.iter().copied()).collect())
}

/// Whether some line is as long as the padding, which tells a block from two entries in a row.
fn is_padded_block(entry: &[&str]) -> bool {
    let [first, _, ..] = entry else { return false };
    !is_report(first) && entry.iter().any(|line| length(line.trim_end()) == length(first))
}

fn length(line: &str) -> usize {
    line.chars().count()
}

#[test]
fn an_answer_is_read_only_from_the_question_that_was_open() {
    let asked = |question: &str, letter: &str| format!("> {question} (Y)es/(N)o [Yes]: {letter}  \n");
    for (history, expected) in [
        (asked("Run shell command?", "y") + &asked("Add command output to the chat?", "n"), Some(true)),
        (format!("> {RETRY} yes, no  \n") + &asked("Run shell command?", "d"), Some(false)),
        (asked("Run shell command?", "a"), Some(false)),
        (asked("Add file to the chat?", "a"), Some(true)),
        ("> ^C again to exit  \n\n#### next  \n".to_string() + &asked("Run shell command?", "y"), None),
        (String::new(), None),
    ] {
        assert_eq!(first_answer(&history), expected, "{history}");
    }
}
