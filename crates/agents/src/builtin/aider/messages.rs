//! The form in which a text reaches Aider as a message, and how its history shows that it did.

use sayso_protocol::Refusal;

/// These commands of Aider's work without a terminal at hand.
const COMMANDS: [&str; 32] = [
    "add",
    "architect",
    "ask",
    "chat-mode",
    "clear",
    "code",
    "commit",
    "context",
    "copy",
    "copy-context",
    "diff",
    "drop",
    "editor-model",
    "exit",
    "help",
    "lint",
    "ls",
    "map",
    "map-refresh",
    "model",
    "models",
    "quit",
    "read-only",
    "reasoning-effort",
    "reset",
    "save",
    "settings",
    "think-tokens",
    "tokens",
    "undo",
    "weak-model",
    "web",
];
/// These run whatever follows them, or whatever a file holds, with no question that sayso's rules could see.
const RUNNING: [&str; 4] = ["git", "load", "run", "test"];
/// These pass what follows them on as if it had been typed by itself.
const PASSING_ON: [&str; 5] = ["architect", "ask", "code", "context", "help"];

/// A first `/` or `!` starts a command, and a first `{` can open a block of lines. After a space they are plain text.
pub fn wrap(text: &str) -> String {
    let is_special = text.trim_start_matches(['\r', '\n']).starts_with(['/', '!', '{']);
    if is_special { format!(" {text}") } else { text.into() }
}

pub fn wrap_command(text: &str) -> Result<String, Refusal> {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let (name, rest) = (word.strip_prefix('/').unwrap_or(word), rest.trim_start());
    // With nothing after it, `/test` runs the command that the user has set.
    let is_set_test = name == "test" && rest.is_empty();
    let why = match name {
        _ if is_set_test => return Ok(text.into()),
        _ if RUNNING.contains(&name) => "would run a command past sayso's rules",
        _ if PASSING_ON.contains(&name) && rest.starts_with(['/', '!']) => "would take what follows it for a command",
        _ if COMMANDS.contains(&name) => return Ok(text.into()),
        _ => "is no command of Aider's that sayso can send",
    };
    Err(Refusal::bad_request(format!("{word} {why}; attach to type it")))
}

/// Says whether this part of the history has the text as an input. Aider breaks lines at more than line feeds, and
/// leaves out what its encoding lacks, so only visible ASCII counts.
pub fn is_recorded(text: &str, history: &str) -> bool {
    let visible = |text: &str| text.chars().filter(char::is_ascii_graphic).collect::<String>();
    let lines: Vec<_> = history.lines().map(|line| line.strip_prefix("####")).collect();
    let mut inputs = lines.split(Option::is_none).filter(|input| !input.is_empty());
    inputs.any(|input| input.iter().flatten().map(|line| visible(line)).collect::<String>() == visible(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_text_that_would_be_a_command_is_changed() {
        for text in ["/api fails", "!touch x", "![a](b)", "{", "\n{tag"] {
            assert_eq!(wrap(text), format!(" {text}"));
        }
        assert_eq!(wrap("a\n!b"), "a\n!b");
    }

    #[test]
    fn a_command_that_would_run_something_or_do_nothing_is_refused() {
        for text in ["/run ls", "/r ls", "/git push", "/test rm a", "/ask !ls", "/code\n/run ls", "/api", "/editor"] {
            assert!(wrap_command(text).is_err(), "{text}");
        }
        for text in ["/clear", "/test", "/ask why!", "/add /srv/a.py"] {
            assert_eq!(wrap_command(text).unwrap(), text);
        }
    }

    #[test]
    fn a_message_is_recorded_only_as_a_whole_input() {
        let history = "> Tokens: 1  \n\n####  /one  \n####   \n#### twö  \n\nthree\n";
        assert_eq!([" /one\n\ntwö", "/one", "three"].map(|text| is_recorded(text, history)), [true, false, false]);
    }
}
