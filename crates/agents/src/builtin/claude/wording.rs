//! What keeps a text from being a command in Claude Code's input box, and how to know the text again afterwards.

use sayso_protocol::text::is_hidden;

/// Each of these, as a whole message, ends Claude Code.
const EXIT_WORDS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];
/// A pasted line with one of these endings is replaced by the image that it names.
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];
/// It goes before a command's name. A space would not do, since Claude Code trims a text before it looks for one.
const ESCAPE: char = '\\';

/// Gives the text to paste. The space at its end keeps Enter from completing a last word, and from making a line
/// break of a last backslash.
pub fn as_message(text: &str) -> String {
    let (text, bare) = (text.trim_end(), bare(text));
    match bare.starts_with('!') {
        // The shell mode goes by the very first character.
        true if text.trim_start().starts_with('!') => format!(" {text} "),
        is_shell if is_shell || is_command(&bare) => format!("{ESCAPE}{} ", text.trim_start()),
        _ => format!("{text} "),
    }
}

/// Takes off the escape that [`as_message`] put on.
pub fn unescaped(text: &str) -> &str {
    let text = text.strip_prefix(' ').filter(|rest| rest.starts_with('!')).unwrap_or(text);
    text.strip_prefix(ESCAPE).filter(|rest| is_command(&bare(rest))).unwrap_or(text)
}

/// Gives the text as Claude Code judges it: trimmed, and without the invisible characters that it removes.
fn bare(text: &str) -> String {
    let is_filler = |c: char| matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}');
    text.chars().filter(|&c| c.is_whitespace() || !is_hidden(c) && !is_filler(c)).collect::<String>().trim().into()
}

fn is_command(bare: &str) -> bool {
    let Some(rest) = bare.strip_prefix('/') else { return EXIT_WORDS.contains(&&*bare.to_lowercase()) };
    // A path stays as it is, so that a photo is attached. The name of a skill in a subfolder has a colon.
    let name = rest.split_whitespace().next().unwrap_or_default();
    !name.contains('/') || name.contains(':')
}

/// Says whether a recorded prompt has the text's words in their order. Only what Claude Code leaves alone is compared:
/// it changes blanks, composes accents, drops invisible characters and takes out the paths of images.
pub fn has_words_of(recorded: &str, text: &str) -> bool {
    let names_an_image = |line: &&str| IMAGE_ENDINGS.iter().any(|ending| line.to_lowercase().contains(ending));
    let words = text.lines().filter(|line| !names_an_image(line)).flat_map(str::split_whitespace);
    let mut words = words.filter(|word| word.is_ascii());
    words.try_fold(recorded, |rest, word| rest.split_once(word).map(|(_, rest)| rest)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_is_pasted_reads_as_a_command() {
        for (text, pasted) in [
            ("C:\\temp\\", "C:\\temp\\ "),
            ("![shot](a.png)", " ![shot](a.png) "),
            ("\u{200b}!ls", "\\\u{200b}!ls "),
            ("\n /clear", "\\/clear "),
            ("\u{2060}/clear", "\\\u{2060}/clear "),
            ("/apps/web:deploy", "\\/apps/web:deploy "),
            ("Exit\n", "\\Exit "),
            ("exit now", "exit now "),
            ("/tmp/shot.png", "/tmp/shot.png "),
        ] {
            assert_eq!(as_message(text), pasted);
        }
        assert_eq!(["\\/api", "\\exit", " !ls", "\\n"].map(unescaped), ["/api", "exit", "!ls", "\\n"]);
    }

    #[test]
    fn a_prompt_is_known_again_whatever_claude_code_made_of_it() {
        assert!(has_words_of("[Image #1] a    b \u{e9}", "a\tb e\u{301}\n/tmp/my shot.PNG"));
        assert!(!has_words_of("b a", "a b"));
    }
}
