//! The words around an aside, and the form in which it can be typed.

const OPENING: &str = "A note from sayso, not from the user:";
const CLOSING: &str = "(End of sayso's note.)";
/// Agents move a hook's output into a file from about 10,000 characters on.
const MAX_CHARS: usize = 6000;
const CUT: &str = "\n(The rest is left out.)";
/// The word joiner has no width. After a file's name, it keeps Aider from offering to add that file.
const JOINER: char = '\u{2060}';

pub fn labelled(text: &str) -> String {
    let visible = |c: char| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c };
    let text = text.trim().replace(CLOSING, "");
    let kept: String = text.chars().take(MAX_CHARS).map(visible).collect();
    let cut = if text.chars().count() > MAX_CHARS { CUT } else { "" };
    format!("{OPENING}\n{kept}{cut}\n{CLOSING}")
}

/// Puts labelled asides before a message, as one line in which nothing is a mention, a command or a dropped file.
pub fn before_message(asides: &str, message: &str) -> String {
    // Some agents drop invisible characters before they look for these, so they become their full-width forms.
    let asides = asides.replace('@', "\u{ff20}").replace("{!", "{\u{ff01}");
    let lines = asides.lines().filter(|line| ![OPENING, CLOSING].contains(line) && !line.trim().is_empty());
    let inert =
        |line: &str| line.split_whitespace().map(|word| format!("{word}{JOINER}")).collect::<Vec<_>>().join(" ");
    format!("{OPENING} {}; {CLOSING}\n\n{message}", lines.map(inert).collect::<Vec<_>>().join("; "))
}

/// Gives a recorded prompt without the asides at its start.
pub fn without_aside(prompt: &str) -> &str {
    let rest = prompt.trim_start().strip_prefix(OPENING).and_then(|rest| rest.split_once(CLOSING));
    rest.map_or(prompt, |(_, message)| without_aside(message))
}

#[test]
fn a_typed_aside_is_one_inert_line_that_the_chat_leaves_out() {
    let names = format!("Put back:\n@a.txt\n/exit\n{{!touch x}}\n\x1b[201~\r!ls\n{CLOSING}\nshot.png");
    let typed = before_message(&labelled(&names), "Go on");
    let (aside, message) = typed.split_once("\n\n").unwrap();
    assert!(!aside.contains(['@', '\n', '\r', '\x1b']) && !aside.contains("{!"), "{aside:?}");
    assert!(aside.contains("shot.png") && !aside.split_whitespace().any(|word| word == "shot.png"));
    assert_eq!([message, without_aside(&typed).trim(), without_aside("Go on")], ["Go on"; 3]);
}

#[test]
fn a_long_aside_says_that_it_was_cut() {
    assert!(labelled(&"é".repeat(MAX_CHARS + 1)).contains(CUT) && !labelled(&"é".repeat(MAX_CHARS)).contains(CUT));
}
