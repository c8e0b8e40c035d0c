//! The commands and scripts that a program is told to run.

use super::kinds::{is_shell, without_version};
use super::wrappers;
use crate::list::listed;
use crate::syntax::Word;

pub const NOT_LITERAL: &str = "a wrapper's own arguments are not literal";
pub const UNKNOWN_FLAG: &str = "a wrapper has a flag that is not known to be harmless";

/// The modules that act as the program of the same name.
const PYTHON_TOOLS: &str = "pytest unittest mypy pyright ruff black isort flake8 pylint pip venv build coverage tox nox \
    twine alembic flask django compileall py_compile json.tool pre_commit bandit sphinx mkdocs";
/// The values of `-W` and `-X` that only change what Python reports.
const PYTHON_MODES: &str = "error ignore default always dev utf8 faulthandler importtime tracemalloc";

/// Whose allow rule a wrapped command needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// The wrapper changes nothing that matters, so only the command inside.
    Inner,
    /// A rule for the wrapper, such as `uv run pytest`, speaks for the command inside.
    Outer,
    Both,
}

pub enum Launched {
    Command {
        assignments: Vec<Word>,
        words: Vec<Word>,
    },
    Script(Word),
    /// A script read from standard input or from a pipe.
    Input,
}

pub struct Launch {
    pub trust: Trust,
    pub launched: Vec<Launched>,
    /// How many of the call's last words belong to what it launches.
    pub words: usize,
    pub doubt: Option<&'static str>,
}

/// What the call launches. `words` are those after the program's name.
pub fn launch(program: &str, words: &[Word]) -> Option<Launch> {
    let first = words.first().map_or("", |word| word.text.as_str());
    match program {
        _ if is_shell(program) => shell(program, words),
        "source" | "." => is_stream(first).then(reads_input),
        "find" => per_file(words, "-exec -execdir -ok -okdir"),
        "fd" | "fdfind" => per_file(words, "-x -X --exec --exec-batch"),
        "git" => git(words),
        _ if without_version(program) == "python" => python_module(words),
        "command" if first.starts_with('-') && first.contains(['v', 'V']) => None,
        _ => wrappers::launch(program, words),
    }
}

fn shell(program: &str, mut words: &[Word]) -> Option<Launch> {
    let mut letters = String::new();
    let (mut doubt, mut hides_option) = (None, false);
    while let Some(option) = words.first().filter(|word| word.text.starts_with(['-', '+'])) {
        words = &words[1..];
        let text = option.text.as_str();
        hides_option |= !option.is_literal();
        let harmless = if matches!(text, "-" | "--") {
            break;
        } else if text.starts_with("--") {
            if matches!(text, "--rcfile" | "--init-file") {
                words.split_off_first();
            }
            matches!(text, "--login" | "--noprofile" | "--norc")
        } else {
            letters.push_str(&text[1..]);
            let settings: Vec<_> = text.matches(['o', 'O']).filter_map(|_| words.split_off_first()).collect();
            settings.iter().all(|setting| listed("pipefail errexit nounset xtrace", &setting.text))
                && text[1..].chars().all(|letter| "celuxvon".contains(letter))
        };
        if !harmless {
            doubt = Some(UNKNOWN_FLAG);
        }
    }
    let Some(script) = words.first().filter(|_| letters.contains('c')) else {
        if letters.contains('s') || words.first().is_none_or(|file| is_stream(&file.text)) {
            return Some(reads_input());
        }
        // That option could be `-c`.
        return (hides_option || words.first().is_some_and(Word::may_steer_flag)).then(hidden);
    };
    if !matches!(program, "bash" | "zsh") && (script.text.contains("[[") || script.text.contains("((")) {
        doubt = Some("sh may read [[ and (( as commands");
    }
    Some(Launch { trust: Trust::Inner, launched: vec![Launched::Script(script.clone())], words: words.len(), doubt })
}

/// Reads `python -m pytest` as a launch of `pytest`.
fn python_module(mut words: &[Word]) -> Option<Launch> {
    let (flag, module) = loop {
        words = match words {
            [switch, rest @ ..] if listed("-u -B -I -E -s -O -b", &switch.text) => rest,
            [flag, value, rest @ ..] if listed("-W -X", &flag.text) && listed(PYTHON_MODES, &value.text) => rest,
            _ => break words.split_first()?,
        };
    };
    let is_tool = flag.text == "-m" && listed(PYTHON_TOOLS, &module.first()?.text);
    let launched = vec![Launched::Command { assignments: Vec::new(), words: module.to_vec() }];
    is_tool.then_some(Launch { trust: Trust::Outer, launched, words: module.len(), doubt: None })
}

fn is_stream(path: &str) -> bool {
    path == "/dev/stdin" || path.starts_with("/dev/fd/")
}

/// What it launches, if anything, is in a word that is known only when it runs.
pub fn hidden() -> Launch {
    Launch { trust: Trust::Both, launched: Vec::new(), words: 0, doubt: Some(NOT_LITERAL) }
}

fn reads_input() -> Launch {
    Launch {
        trust: Trust::Both,
        launched: vec![Launched::Input],
        words: 0,
        doubt: Some("a shell runs whatever it is fed"),
    }
}

/// The commands that follow the given flags, each up to its `;` or `{} +`.
fn per_file(mut words: &[Word], flags: &str) -> Option<Launch> {
    let mut launched = Vec::new();
    while let Some(flag) = words.iter().position(|word| listed(flags, &word.text)) {
        words = &words[flag + 1..];
        let ends = |at: &usize| words[*at].text == ";" || (words[*at].text == "+" && words[at - 1].text == "{}");
        let (command, rest) = words.split_at((1..words.len()).find(ends).unwrap_or(words.len()));
        let mut command = command.to_vec();
        // Each name that find gives starts with the folder that it searched, so none can be a flag.
        command.iter_mut().skip(1).filter(|word| word.text == "{}").for_each(|word| word.text.insert_str(0, "./"));
        fill_in(&mut command, "{}");
        launched.push(Launched::Command { assignments: Vec::new(), words: command });
        words = rest;
    }
    (!launched.is_empty()).then_some(Launch { trust: Trust::Both, launched, words: 0, doubt: None })
}

fn git(words: &[Word]) -> Option<Launch> {
    let at = words
        .windows(2)
        .take(6)
        .position(|pair| matches!((&*pair[0].text, &*pair[1].text), ("submodule", "foreach") | ("bisect", "run")))?;
    let command = &words[at + 2..];
    let flags = command.iter().take_while(|word| word.text.starts_with('-')).count();
    let launched = vec![Launched::Script(joined(&command[flags..]))];
    Some(Launch { trust: Trust::Both, launched, words: command.len() - flags, doubt: None })
}

/// Marks the words in which the program will put a name of its own finding.
pub fn fill_in(words: &mut [Word], marker: &str) {
    for word in words.iter_mut().filter(|word| word.text.contains(marker)) {
        word.text = word.text.replace(marker, "$_");
        word.expands = true;
        word.steered = true;
    }
}

pub fn joined(words: &[Word]) -> Word {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    Word { expands: !words.iter().all(Word::is_literal), ..Word::literal(&texts.join(" ")) }
}
