//! Rules that read as a command, but whose writer meant a path, a host or a tool.

use std::path::Path;

use sayso_effects::{Landmarks, Protection, host_of, is_plain_program, protection};
use sayso_shell::listed;

pub const NO_SUCH_TOOL: &str = "sayso has no rule for that tool; it has Bash(...), Read(...), Edit(...), \
    WebFetch(domain:...), Push(...) and mcp__SERVER__TOOL";

const OTHER_TOOLS: &str = "WebSearch Task Agent Skill SlashCommand TodoWrite NotebookRead ExitPlanMode PowerShell LS";
const CLASSES: &str = "outside secret secrets irreversible";
const SCRIPT_ENDINGS: &str = "sh bash zsh py js mjs cjs ts rb pl php bat cmd ps1 exe";
const DATA_ENDINGS: &str =
    "json jsonc toml yml yaml md txt lock xml ini cfg conf csv sql db sqlite log pdf rs go html css";
const PROGRAM_FOLDERS: &str = "bin sbin .bin scripts script libexec tools debug release";
const TOP_DOMAINS: &str = "com org net io dev app ai co gov edu internal local";

pub struct Mistake {
    pub why: String,
    /// The rule that was probably meant.
    pub meant: Option<String>,
}

pub fn of(text: &str) -> Option<Mistake> {
    let word = text.trim_matches(['"', '\'']);
    let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
    if let Some(mistake) = in_command(text, str::to_owned).or_else(|| in_name(word)) {
        Some(mistake)
    } else if listed(OTHER_TOOLS, word) {
        Some(Mistake { why: NO_SUCH_TOOL.into(), meant: None })
    } else if word.contains('(') && !word.contains(')') {
        Some(Mistake { why: format!("its parenthesis is never closed; write \"{word})\""), meant: None })
            .filter(|_| word.starts_with(char::is_uppercase))
    } else if text.contains(' ') && text.contains('*') && !text.contains(['"', '\'']) {
        Some(Mistake {
            why: format!(
                "it has a wildcard; write \"Bash({text})\", or leave that out, since a rule matches whatever follows"
            ),
            meant: None,
        })
    } else if word.contains(char::is_whitespace) || word.is_empty() {
        None
    } else if word.contains("://")
        || word.starts_with("domain:")
        || ((listed(TOP_DOMAINS, ending) || word == "docs.rs") && !word.contains('/') && !is_protected(word))
    {
        let meant = format!("WebFetch(domain:{})", host_of(word.trim_start_matches("domain:"))?);
        Some(Mistake {
            why: format!("it would be taken for a command; for a host, write \"{meant}\""),
            meant: Some(meant),
        })
    } else if is_path(word, ending) {
        let path = if word.starts_with('/') && !word.starts_with("//") {
            format!("/{word}")
        } else {
            word.replace("$HOME", "~")
        };
        let why = format!(
            "it would be taken for a command; for a path, write \"Read({path})\" or \"Edit({path})\", and for a program \"Bash({word}:*)\""
        );
        Some(Mistake { why, meant: Some(format!("Read({path})")) })
    } else {
        None
    }
}

/// Finds a command that no shell would be given. `spelled` gives the rule for the command that was meant.
pub fn in_command(command: &str, spelled: impl Fn(&str) -> String) -> Option<Mistake> {
    let unquoted = ['"', '\''].into_iter().find_map(|quote| command.strip_prefix(quote)?.strip_suffix(quote));
    let is_plain = |text: &str| !text.contains(['"', '\'']);
    match unquoted {
        Some(words) if is_plain(words) && words.contains(' ') && !words.starts_with(['/', '.', '~']) => {
            let meant = spelled(words);
            Some(Mistake { why: format!("its quotes make one word of it; write \"{meant}\""), meant: Some(meant) })
        }
        None if is_plain(command) && command.contains(", ") => {
            Some(Mistake { why: "it lists several commands; write one rule for each".into(), meant: None })
        }
        _ => None,
    }
}

/// Finds the name of a class, or of a kind of rule that is spelled in another way.
fn in_name(word: &str) -> Option<Mistake> {
    let server = ["mcp:", "MCP:"].into_iter().find_map(|start| word.strip_prefix(start));
    let meant = match (word, server) {
        _ if listed(CLASSES, word) => {
            let why = format!("it names a class; set {} under [gate] in the config", word.trim_end_matches('s'));
            return Some(Mistake { why, meant: None });
        }
        ("Push", _) => "Push(*)".into(),
        ("Fetch", _) => "WebFetch".into(),
        _ if word.contains([' ', '/', '.']) => return None,
        (_, Some(rest)) => format!("mcp__{}", rest.replace(':', "__")),
        _ if word.contains("__") => format!("mcp__{word}"),
        _ => return None,
    };
    Some(Mistake { why: format!("it would be taken for a command; write \"{meant}\""), meant: Some(meant) })
}

fn is_path(word: &str, ending: &str) -> bool {
    let (folders, name) = word.rsplit_once('/').unwrap_or(("", word));
    let is_program = listed(SCRIPT_ENDINGS, ending) || folders.split('/').any(|folder| listed(PROGRAM_FOLDERS, folder));
    let is_pattern = word.contains('*') && word.contains(['/', '.']);
    is_pattern
        || (!is_program || name.is_empty())
            && (name.is_empty()
                || (name.starts_with('.') && name != ".")
                || word.starts_with(['~', '/', '$']) && word.contains('/')
                || listed(DATA_ENDINGS, ending)
                || is_protected(word))
}

fn is_protected(word: &str) -> bool {
    protection(Path::new(word), &Landmarks::default()) >= Protection::Control
}

/// Says whether these arguments, such as `kubectl terraform`, could be a list of programs as well as one command.
pub fn may_be_several_rules(arguments: &[String]) -> bool {
    arguments.len() > 1 && arguments.iter().all(|argument| sayso_effects::is_tool(argument))
}

/// Gives the rules that were meant by these arguments of a command line. `make test` is one, and `"make test" ls` two.
pub fn separate_rules(arguments: &[String]) -> Vec<String> {
    let is_whole = |argument: &String| {
        argument.contains([' ', '('])
            || argument.starts_with("mcp__")
            || listed("WebFetch Read Edit Write Bash", argument)
    };
    let has_flag = arguments.iter().any(|argument| argument.starts_with('-'));
    let are_paths = arguments.iter().all(|argument| of(argument).is_some());
    if !has_flag
        && (arguments.iter().any(is_whole) || are_paths || arguments.iter().all(|argument| is_plain_program(argument)))
    {
        return arguments.to_vec();
    }
    let quoted =
        |word: &String| if word.contains(' ') && arguments[0] != *word { format!("'{word}'") } else { word.clone() };
    vec![arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")]
}
