//! Keeping untrusted text harmless.

use crate::{ErrorCode, Refusal, limits::MAX_MESSAGE_BYTES};

/// Characters that steer a terminal, reorder text or take no room.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn reveal(text: &str, keep: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) && !keep.contains(&c) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Spells out hidden characters, keeping line breaks and tabs.
pub fn visible(text: &str) -> String {
    reveal(text, &['\n', '\t'])
}

/// Spells out hidden characters, line breaks too.
pub fn visible_line(text: &str) -> String {
    reveal(text, &[])
}

/// Ends with an ellipsis if it had to be cut.
pub fn shortened(text: &str, max_chars: usize) -> String {
    text.char_indices().nth(max_chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Drops byte-order marks. JavaScript counts one as a blank, so it could hide the sign that makes a message a command.
pub fn without_marks(text: &str) -> String {
    text.replace('\u{feff}', "")
}

/// A message may be typed into a terminal, where a control character would be a key.
pub fn check_message(text: &str) -> Result<(), Refusal> {
    if text.len() > MAX_MESSAGE_BYTES {
        let message =
            format!("a message may have {} KiB; put the text in a file and name that", MAX_MESSAGE_BYTES >> 10);
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    if text.trim().is_empty() {
        return Err(Refusal::bad_request("the message is empty"));
    }
    match text.chars().find(|c| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
        Some(c) => Err(Refusal::bad_request(format!(
            "the message holds the control character U+{:04X}; remove it, or attach to press keys",
            u32::from(c)
        ))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_are_spelled_out() {
        assert_eq!(visible("a\x1b[2K\u{202e}b\r\n"), "a<U+001B>[2K<U+202E>b<U+000D>\n");
        assert_eq!(visible_line("a\nb"), "a<U+000A>b");
    }

    #[test]
    fn a_message_cannot_end_its_own_paste() {
        assert!(check_message("x\x1b[201~\r").is_err());
        assert!(check_message("two\r\nlines\twith a tab").is_ok());
    }
}
