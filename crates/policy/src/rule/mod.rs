//! One line under `[rules]`, in any of its spellings.

mod mistakes;
mod path;
mod wrapped;

use std::{fmt, str::FromStr};

use mistakes::Mistake;
pub use mistakes::{may_be_several_rules, separate_rules};
pub use path::{PathRule, Roots};
use sayso_protocol::text::shortened;
use sayso_shell::{CommandRule, MAX_RULE_BYTES, wildcard_matches};
use serde::{Deserialize, Deserializer};

const MAX_QUOTED_CHARS: usize = 80;

#[derive(Clone, Debug)]
pub struct Rule {
    text: String,
    pub(crate) kind: Kind,
    /// Why the rule cannot do what its writer meant, and how it should be spelled.
    mistake: Option<String>,
    /// The rule that was probably meant. It also holds where that only restricts.
    pub(crate) meant: Option<Box<Rule>>,
    /// The rule for the command that it names inside a wrapper, as `timeout 60 make docs` names `make docs`.
    pub(crate) wrapped: Option<Box<Rule>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Command(CommandRule),
    Path(PathRule),
    /// A pattern for a host's name, in lower case.
    Host(String),
    /// A pattern for a server and its tool, as [`mcp_key`] gives it.
    Mcp(String),
    /// A pattern for the branch that a push moves.
    Push(String),
}

impl Rule {
    /// Reads a rule that is about to be saved. Unlike a rule in the config, it may have no mistake.
    pub fn checked(text: &str) -> Result<Self, String> {
        let rule: Self = text.parse()?;
        rule.mistake.clone().map_or(Ok(rule), Err)
    }

    /// Says why the rule is probably not what its writer meant, and gives the right spelling.
    pub fn mistake(&self) -> Option<&str> {
        self.mistake.as_deref()
    }

    fn of(text: &str, kind: Kind) -> Self {
        Self { text: text.into(), kind, mistake: None, meant: None, wrapped: None }
    }

    fn with_mistake(self, mistake: Option<Mistake>) -> Self {
        let meant = mistake.as_ref().and_then(|it| it.meant.as_ref()?.parse().ok()).map(Box::new);
        Self { mistake: mistake.map(|it| refusal(&self.text, &it.why)), meant, ..self }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let refusal = |why: String| refusal(text, &why);
        if text.len() > MAX_RULE_BYTES {
            return Err(refusal(format!("it is longer than the limit of {MAX_RULE_BYTES} bytes")));
        }
        let is_name =
            |name: &&str| !name.is_empty() && name.chars().all(|next| next.is_alphanumeric() || "_-*.".contains(next));
        let in_parentheses = text
            .strip_suffix(')')
            .and_then(|text| text.split_once('('))
            .map(|(tool, inner)| (tool.trim_end(), inner.trim()));
        let (tool, inner) =
            in_parentheses.filter(|(tool, _)| is_name(tool)).map_or((text, None), |(tool, inner)| (tool, Some(inner)));
        match (tool.to_ascii_lowercase().as_str(), inner) {
            // Without parentheses, `bash` and `read` in lower case are commands.
            ("bash" | "read" | "write" | "edit" | "grep" | "ls" | "push", None)
                if !tool.starts_with(char::is_uppercase) =>
            {
                plain(text)
            }
            ("bash" | "shell", Some(inner)) => parenthesised(text, inner),
            ("bash", None) => parenthesised(text, "*"),
            ("read" | "grep" | "glob", _) => {
                PathRule::reading(inner).map(|rule| Self::of(text, Kind::Path(rule))).map_err(refusal)
            }
            ("edit" | "write" | "multiedit" | "notebookedit", _) => {
                PathRule::editing(inner).map(|rule| Self::of(text, Kind::Path(rule))).map_err(refusal)
            }
            ("webfetch", _) => host_pattern(inner).map(|host| Self::of(text, Kind::Host(host))).map_err(refusal),
            ("push", Some(branch))
                if let Some(plain) =
                    ["origin/", "upstream/", "refs/heads/"].iter().find_map(|start| branch.strip_prefix(start)) =>
            {
                Err(refusal(format!("it takes the branch's name alone; write \"Push({plain})\"")))
            }
            ("push", Some(branch)) if !branch.is_empty() && !branch.contains(char::is_whitespace) => {
                Ok(Self::of(text, Kind::Push(branch.into())))
            }
            (name, None | Some("*")) if name.starts_with("mcp__") && is_name(&tool) => {
                mcp_pattern(name).map(|it| Self::of(text, Kind::Mcp(it))).map_err(refusal)
            }
            (_, Some(_)) => Err(refusal(mistakes::NO_SUCH_TOOL.into())),
            (_, None) => plain(text),
        }
    }
}

/// Reads a rule that is written as a command's words, and notes if it looks like something else.
fn plain(text: &str) -> Result<Rule, String> {
    let mistake = mistakes::of(text);
    let command = CommandRule::plain(text)
        .map_err(|error| mistake.as_ref().map_or(error.to_string(), |it| refusal(text, &it.why)))?;
    let wrapped = wrapped::command(text).and_then(|inner| inner.parse().ok()).map(Box::new);
    Ok(Rule { wrapped, ..Rule::of(text, Kind::Command(command)) }.with_mistake(mistake))
}

/// Reads a rule such as `Bash(git push:*)`. `inner` is what stands between its parentheses.
fn parenthesised(text: &str, inner: &str) -> Result<Rule, String> {
    let command = CommandRule::in_parentheses(text, inner).map_err(|error| error.to_string())?;
    let words = inner.strip_suffix(":*").or_else(|| inner.strip_suffix(" *")).unwrap_or(inner);
    let spelled = |other: &str| format!("Bash({other}{})", &inner[words.len()..]);
    let wrapped = wrapped::command(words).and_then(|inner| spelled(&inner).parse().ok()).map(Box::new);
    Ok(Rule { wrapped, ..Rule::of(text, Kind::Command(command)) }.with_mistake(mistakes::in_command(words, spelled)))
}

fn refusal(text: &str, why: &str) -> String {
    format!("{:?} is not a rule: {why}", shortened(text, MAX_QUOTED_CHARS))
}

fn host_pattern(inner: Option<&str>) -> Result<String, String> {
    let given = inner.unwrap_or("*");
    let name =
        given.get(..7).filter(|start| start.eq_ignore_ascii_case("domain:")).map_or(given, |_| given[7..].trim());
    let (wildcard, rest) = name.strip_prefix("*.").map_or(("", name), |rest| ("*.", rest));
    match sayso_effects::host_of(rest) {
        _ if name == "*" => Ok(name.into()),
        Some(host) if !rest.contains(['/', '@', '?', '#']) && (rest.starts_with('[') || !rest.contains(':')) => {
            Ok(format!("{wildcard}{host}"))
        }
        host => Err(format!(
            "it names no host alone; write \"WebFetch(domain:{})\"",
            host.as_deref().unwrap_or("example.com")
        )),
    }
}

fn mcp_pattern(name: &str) -> Result<String, String> {
    match &name["mcp__".len()..] {
        "" => Err("it names no server; write \"mcp__SERVER\" or \"mcp__SERVER__TOOL\"".into()),
        rest => Ok(rest
            .trim_end_matches("__")
            .split_once("__")
            .map_or(format!("{}\n*", folded(rest.trim_end_matches("__"))), |(server, tool)| mcp_key(server, tool))),
    }
}

/// Gives the text that a pattern for an MCP tool is matched against. No name can hold its line break.
pub fn mcp_key(server: &str, tool: &str) -> String {
    format!("{}\n{}", folded(server), folded(tool))
}

/// Some agents write each mark in an MCP name as `_`.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(|next: char| !next.is_alphanumeric() && next != '*', "_")
}

/// Says whether a host is the one that a pattern names, or lies below it.
pub fn host_is_within(pattern: &str, host: &str) -> bool {
    wildcard_matches(pattern, host) || wildcard_matches(&format!("*.{pattern}"), host)
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        sayso_shell::from_text::deserialize(text)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Two spellings of one rule are equal.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}
