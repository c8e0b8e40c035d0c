//! Codex's `.rules` files.

mod starlark;
mod tokens;

use sayso_protocol::RuleList;
use starlark::{Call, Statement, Value};

use crate::reading::{Reading, Subject, checked};

/// The most commands that the alternatives of one pattern may spell.
const MAX_ALTERNATIVES: usize = 256;
const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];
const NOT_PLAIN: &str = "sayso reads only plain calls of prefix_rule, with texts and lists of texts";

pub fn read(text: &str) -> impl Iterator<Item = Reading> {
    starlark::statements(text).into_iter().flat_map(readings)
}

fn readings(Statement { text, call }: Statement) -> Vec<Reading> {
    let read = call.ok_or(NOT_PLAIN.into()).and_then(|call| match call.name.as_str() {
        "prefix_rule" => prefix_rule(&call),
        "network_rule" => network_rule(&call),
        name => Err(format!("sayso has no rule like {name}")),
    });
    read.unwrap_or_else(|why| {
        // It may restrict any program that it names.
        let words = text.split(|next: char| !next.is_alphanumeric() && !"-_./".contains(next));
        let restricts = words.clone().any(|word| ["forbidden", "prompt"].contains(&word.to_lowercase().as_str()));
        let about = words.filter(|_| restricts).map(|word| Subject::Commands(vec![word.into()])).collect();
        let written = text.split_whitespace().collect::<Vec<_>>().join(" ");
        vec![Reading { written, list: RuleList::Ask, about, rule: Err(why) }]
    })
}

fn list_of(decision: Option<&Value>) -> Result<RuleList, String> {
    match decision.map_or(Some("allow"), Value::text) {
        // Codex runs what it allows outside its sandbox.
        Some("allow") => Ok(RuleList::Unsandboxed),
        Some("prompt") => Ok(RuleList::Ask),
        Some("forbidden" | "deny") => Ok(RuleList::Deny),
        _ => Err("its decision is none of \"allow\", \"prompt\" and \"forbidden\"".into()),
    }
}

fn prefix_rule(call: &Call) -> Result<Vec<Reading>, String> {
    let [pattern, decision, ..] = call.bind(["pattern", "decision", "match", "not_match", "justification"])?;
    let list = list_of(decision)?;
    let reading = |words: Vec<String>| {
        let written = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        let rule = spelling(&words, &written, list);
        Reading { written, list, about: vec![Subject::Commands(words)], rule }
    };
    Ok(commands(pattern)?.into_iter().map(reading).collect())
}

/// Gives each command that a pattern's alternatives spell.
fn commands(pattern: Option<&Value>) -> Result<Vec<Vec<String>>, String> {
    let misshapen = || "its pattern is not a list of words and of lists of words".to_owned();
    let mut commands = vec![Vec::new()];
    for place in pattern.and_then(Value::list).filter(|places| !places.is_empty()).ok_or_else(misshapen)? {
        let choices: Option<Vec<&str>> =
            place.list().unwrap_or(std::slice::from_ref(place)).iter().map(Value::text).collect();
        let choices = choices.filter(|choices| !choices.is_empty()).ok_or_else(misshapen)?;
        if commands.len() * choices.len() > MAX_ALTERNATIVES {
            return Err(format!("its pattern spells more than {MAX_ALTERNATIVES} commands"));
        }
        let longer = |start: &Vec<String>, word: &str| [start.as_slice(), &[word.into()]].concat();
        commands = commands.iter().flat_map(|start| choices.iter().map(move |word| longer(start, word))).collect();
    }
    Ok(commands)
}

fn spelling(words: &[String], written: &str, list: RuleList) -> Result<String, String> {
    let is_shell = |program: &str| program.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name));
    match words {
        [program, flag, _, ..] if list == RuleList::Unsandboxed && is_shell(program) && flag.starts_with('-') => {
            Err("it names a whole script, and sayso's rules are for each command in one".into())
        }
        // By itself, such a word would be taken for a tool, a path or a host.
        [word] if word.starts_with(char::is_uppercase) || is_tool_name(word) || checked(written).is_err() => {
            if word.contains('*') {
                Err("sayso would take its * for a wildcard".into())
            } else {
                checked(&format!("Bash({written} *)"))
            }
        }
        _ => checked(written),
    }
}

fn is_tool_name(word: &str) -> bool {
    let word = word.to_lowercase();
    word.starts_with("mcp__") || ["glob", "multiedit", "notebookedit", "webfetch"].contains(&word.as_str())
}

fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|next| next.is_ascii_alphanumeric() || "-_./:=@%+,".contains(next));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn network_rule(call: &Call) -> Result<Vec<Reading>, String> {
    let [host, _, decision, _] = call.bind(["host", "protocol", "decision", "justification"])?;
    let (host, list) = (host.and_then(Value::text).ok_or("it names no host")?, list_of(decision)?);
    let rule = match list {
        RuleList::Ask | RuleList::Deny => checked(&format!("WebFetch(domain:{host})")),
        RuleList::Allow | RuleList::Unsandboxed => {
            Err("it opens Codex's sandbox for a host, and allows no call".into())
        }
    };
    Ok(vec![Reading { written: format!("network_rule for {host}"), list, about: Vec::new(), rule }])
}
