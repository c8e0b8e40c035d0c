//! The form in which a text is a message for Copilot CLI, and how its transcript and its screen show one.

use std::path::Path;

use sayso_protocol::{ErrorCode, Refusal};
use serde_json::Value;

use super::events::number;
use crate::screen::reading::squeezed;

/// A word joiner, which is not drawn. No text that starts with it is a command or the path of an attachment.
pub const GUARD: char = '\u{2060}';
/// Copilot CLI saves a longer paste to a file, and tells the model only its path.
const MAX_PASTE_BYTES: usize = 20 << 10;
/// This stands under the messages that wait for the model's next step.
const PENDING: &str = "└ [pending";

pub fn guarded(text: &str, cwd: &Path) -> String {
    let bare = text.trim();
    let is_word = ["exit", "quit"].iter().any(|word| bare.eq_ignore_ascii_case(word));
    let is_path = bare.starts_with("file:") || cwd.join(bare).is_file();
    let is_marked = bare.starts_with(|first: char| first.is_ascii_punctuation());
    if is_word || is_path || is_marked { format!("{GUARD}{text}") } else { text.into() }
}

pub fn wrap(text: &str, cwd: &Path) -> Result<String, Refusal> {
    // Enter after a backslash would only begin a new line.
    let wrapped = guarded(text, cwd).replace('\t', "    ") + if text.ends_with('\\') { " " } else { "" };
    if wrapped.len() > MAX_PASTE_BYTES {
        let why = format!("Copilot CLI takes {} KiB in one message; put the text in a file", MAX_PASTE_BYTES >> 10);
        return Err(Refusal::new(ErrorCode::TooLarge, why));
    }
    Ok(wrapped)
}

/// Says whether the last of the waiting messages ends as this text does.
pub fn shows_pending(rows: &[String], text: &str) -> bool {
    let Some(at) = rows.iter().rposition(|row| row.trim_start().starts_with(PENDING)) else { return false };
    let letters = |text: &str| text.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
    let last = rows[..at].last().map_or("", |row| row.trim_end_matches(['┃', ' ']));
    // The first row of them ends with the time.
    let words = last.rsplit_once("  ").filter(|_| last.starts_with(" ❯")).map_or(last, |(words, _)| words);
    letters(text).ends_with(&letters(words))
}

/// A message in the transcript.
pub struct Said {
    pub at: i64,
    /// It began a turn, and came from the input box or the command line.
    pub is_prompt: bool,
    lines: Vec<u64>,
}

impl Said {
    pub fn of(data: &Value, at: i64) -> Self {
        let is_prompt =
            data["delivery"] == "idle" && data["source"].is_null() && data["isAutopilotContinuation"] != true;
        Self { at, is_prompt, lines: lines(data["content"].as_str().unwrap_or_default()) }
    }

    /// Says whether the text is part of it. Messages that waited together are joined into one.
    pub fn holds(&self, text: &str) -> bool {
        let wanted = lines(text);
        !wanted.is_empty() && self.lines.windows(wanted.len()).any(|lines| lines == wanted)
    }
}

/// Gives a number for each line that is not blank, in which white space does not count.
fn lines(text: &str) -> Vec<u64> {
    text.lines().map(|line| squeezed([line])).filter(|line| !line.is_empty()).map(|line| number(&line)).collect()
}
