//! From the arguments of `run_commands` to one shell text that means the same.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;

pub const TOOL: &str = "run_commands";
/// Written bare, a command with one of these could swallow the next.
const RESERVED_WORDS: [&str; 16] = [
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "select", "then", "time",
    "until", "while",
];

static HERE_DOCUMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:^|[^<])<<-?\s*(?:"([^"]+)"|'([^']+)'|([\w./-]+))"#).ok());

/// The shapes that Cline accepts, in the order in which it tries them.
#[derive(Deserialize)]
#[serde(untagged)]
enum Input {
    Several { commands: Vec<Entry> },
    One { commands: Entry },
    Bare(Entry),
    WithoutArguments { command: String },
    Short { cmd: String },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Script(String),
    Program {
        command: String,
        #[serde(default)]
        args: Vec<String>,
    },
}

/// Cline starts all the commands of a call at once, each in a shell of its own.
pub fn shell_text(input: &Value) -> Option<String> {
    let scripts = scripts(input)?;
    if scripts.len() < 2 {
        return scripts.into_iter().next();
    }
    let job = |script: &String| {
        let plain = script.chars().all(|c| c.is_ascii_alphanumeric() || " ./=:,@%+_-".contains(c))
            && script.split_whitespace().next().is_some_and(|word| !RESERVED_WORDS.contains(&word));
        // Quoted, an open quote or a comment in one command cannot hide another.
        if plain { format!("{script} &\n") } else { format!("bash -c {} &\n", quote(script)) }
    };
    Some(scripts.iter().map(job).collect::<String>() + "wait")
}

fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into()
}

fn scripts(input: &Value) -> Option<Vec<String>> {
    let entries = match input {
        Value::Array(_) => Vec::deserialize(input).ok()?,
        _ => match Input::deserialize(input).ok()? {
            Input::Several { commands } => commands,
            Input::One { commands: entry } | Input::Bare(entry) => vec![entry],
            Input::WithoutArguments { command } | Input::Short { cmd: command } => vec![Entry::Script(command)],
        },
    };
    let (mut scripts, mut rest) = (Vec::new(), entries.as_slice());
    while let [first, later @ ..] = rest {
        let lines = rest.iter().map_while(Entry::script);
        let joined = here_document_length(lines.clone()).unwrap_or(1);
        scripts.push(match first {
            Entry::Script(_) => lines.take(joined).collect::<Vec<_>>().join("\n"),
            Entry::Program { command, args } if args.is_empty() => command.clone(),
            Entry::Program { command, args } => {
                [command].into_iter().chain(args).map(|word| quote(word)).collect::<Vec<_>>().join(" ")
            }
        });
        rest = &later[joined - 1..];
    }
    Some(scripts)
}

impl Entry {
    fn script(&self) -> Option<&str> {
        if let Self::Script(script) = self { Some(script) } else { None }
    }
}

/// Cline puts a here-document back together if the model sent its lines as commands.
fn here_document_length<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    let first = lines.next()?;
    let end = HERE_DOCUMENT.as_ref()?.captures(first)?.iter().skip(1).flatten().next()?.as_str();
    Some(lines.position(|line| line.trim() == end)? + 2)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_shape_of_one_command_gives_its_text() {
        for input in [
            json!("rm 'a b'"),
            json!(["rm 'a b'"]),
            json!({"cmd": "rm 'a b'"}),
            json!({"commands": "rm 'a b'"}),
            json!({"commands": 7, "command": "rm 'a b'", "args": 7}),
            json!({"commands": [{"command": "rm", "args": ["a b"]}], "command": "ls"}),
        ] {
            assert_eq!(shell_text(&input).as_deref(), Some("rm 'a b'"), "{input}");
        }
    }

    #[test]
    fn an_open_quote_cannot_hide_the_next_command() {
        let text = shell_text(&json!({"commands": ["echo \"", "rm x #\"", "ls -l"]}));
        assert_eq!(text.unwrap(), "bash -c 'echo \"' &\nbash -c 'rm x #\"' &\nls -l &\nwait");
    }

    #[test]
    fn the_lines_of_a_here_document_are_one_command() {
        let text = shell_text(&json!({"commands": ["cat <<'END'", "words", "END"]}));
        assert_eq!(text.unwrap(), "cat <<'END'\nwords\nEND");
    }
}
