//! The `permissions` of Claude Code's settings files.

use std::path::Path;

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use sayso_protocol::RuleList;
use serde_json::Value;

use crate::reading::{Reading, Subject, checked};

/// A rule such as `Bash(run_in_background:true)` is about one of these, and not about a command.
const SHELL_PARAMETERS: [&str; 4] = ["dangerouslyDisableSandbox", "description", "run_in_background", "timeout"];

/// Where a settings file stands, from which its paths with one leading slash count.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// Claude Code's own folder.
    User(&'a Path),
    ProjectRoot,
    /// A folder inside a project.
    Below(&'a Path),
}

pub fn read(text: &str, place: Place) -> Result<Vec<Reading>, String> {
    let settings: Value =
        parse_to_serde_value(text, &ParseOptions::default()).map_err(|error| format!("it is not JSON: {error}"))?;
    let mut readings = Vec::new();
    for list in [RuleList::Deny, RuleList::Ask, RuleList::Allow] {
        let rules = match &settings["permissions"][list.to_string()] {
            Value::Null => continue,
            Value::Array(rules) => rules,
            _ => return Err(format!("its \"{list}\" is not a list")),
        };
        readings.extend(rules.iter().map(|rule| match rule.as_str() {
            Some(rule) => reading(rule.trim(), list, place),
            None => Reading { written: rule.to_string(), list, about: Vec::new(), rule: Err("it is not text".into()) },
        }));
    }
    Ok(readings)
}

fn reading(written: &str, list: RuleList, place: Place) -> Reading {
    let parts = written.strip_suffix(')').and_then(|text| text.split_once('('));
    let (tool, inner) = parts.map_or((written, None), |(tool, inner)| (tool, Some(unescaped(inner.trim()))));
    let inner = inner.as_deref();
    let rule = spelling(tool, inner, list == RuleList::Allow, place).and_then(|text| checked(&text));
    Reading { written: written.into(), list, about: subjects(tool, inner.unwrap_or_default(), list), rule }
}

/// Claude Code saves a backslash before each parenthesis and backslash.
fn unescaped(text: &str) -> String {
    text.split(r"\\").map(|part| part.replace(r"\(", "(").replace(r"\)", ")")).collect::<Vec<_>>().join(r"\")
}

fn is_about_parameter(inner: &str) -> bool {
    inner.split_once(':').is_some_and(|(name, value)| SHELL_PARAMETERS.contains(&name) && value != "*")
}

fn subjects(tool: &str, inner: &str, list: RuleList) -> Vec<Subject> {
    let is_plain = |word: &str| word.chars().all(|next| next.is_alphanumeric() || "-_./:".contains(next));
    let words = inner.trim_end_matches(":*").split_whitespace();
    let leading: Vec<String> =
        words.clone().take_while(|it| !it.starts_with('-') && is_plain(it)).map(Into::into).collect();
    match tool {
        "Bash" if is_about_parameter(inner) => Vec::new(),
        // A rule such as `* | sh` is about the programs that it names, and not about every command.
        "Bash" if leading.is_empty() && list != RuleList::Allow => {
            words.map(|word| Subject::Commands(vec![word.into()])).collect()
        }
        "Bash" => vec![Subject::Commands(leading)],
        // Such a rule makes an exception to another, and so restricts nothing.
        _ if inner.starts_with('!') => Vec::new(),
        _ => vec![Subject::Tool(tool.into())],
    }
}

fn spelling(tool: &str, inner: Option<&str>, allows: bool, place: Place) -> Result<String, String> {
    let with = |inner: Option<&str>| Ok(inner.map_or(tool.into(), |inner| format!("{tool}({inner})")));
    let one_of_several = |whole: &str| {
        let instead = inner.map_or(whole.into(), |inner| format!("{whole}({inner})"));
        Err(format!("sayso does not tell {tool} from {whole}; if you mean both, add \"{instead}\""))
    };
    let is_wider = allows || inner.is_none();
    match (tool, inner) {
        ("Bash", Some(inner)) if is_about_parameter(inner) => Err("sayso has no rule for a tool's parameter".into()),
        ("Bash", Some(inner)) if allows && inner.contains(r"\*") => {
            Err("sayso would take its \\* for a wildcard".into())
        }
        ("WebFetch", Some(inner)) if allows && inner != "*" && !inner.starts_with("domain:") => {
            Err("it has no \"domain:\", so Claude Code allows nothing by it".into())
        }
        ("Bash" | "WebFetch", _) => with(inner),
        ("Write" | "MultiEdit" | "NotebookEdit", _) if is_wider => one_of_several("Edit"),
        ("Grep" | "Glob", _) if is_wider => one_of_several("Read"),
        ("Read" | "Grep" | "Glob" | "Edit" | "Write" | "MultiEdit" | "NotebookEdit", _) => {
            with(inner.map(|path| anchored(path, allows, place)).as_deref())
        }
        _ => match tool.strip_prefix("mcp__").map(|rest| rest.split("__").next().unwrap_or(rest)) {
            Some(_) if inner.is_some_and(|inner| inner != "*") => {
                Err("sayso has no rule for a tool's parameter".into())
            }
            Some(server) if allows && server.contains('*') => {
                Err("it names no one server, so Claude Code allows nothing by it".into())
            }
            Some(_) if !tool.contains(char::is_whitespace) => with(inner),
            _ => Err("sayso has no rule for that tool".into()),
        },
    }
}

/// Spells a path so that it means the same in sayso's config as in the settings file.
fn anchored(path: &str, allows: bool, place: Place) -> String {
    let below = |folder: &Path, rest: &str| format!("/{}/{rest}", glob::Pattern::escape(&folder.to_string_lossy()));
    match (path.strip_prefix('/'), place) {
        _ if path == "*" || path.starts_with("//") || path.starts_with(['~', '!']) => path.into(),
        (Some(rest), Place::User(folder)) => below(folder, rest),
        (Some(rest), Place::Below(folder)) if allows => below(folder, rest),
        (Some(rest), _) => format!("./{rest}"),
        // In sayso, a relative path allows from the project's root.
        (None, Place::Below(folder)) if allows => below(folder, path.trim_start_matches("./")),
        (None, _) => path.into(),
    }
}
