//! Foresees OpenCode's request for a folder outside the project, so that the card of a held call can be about that too.
//!
//! The request itself always has the last word: an answer covers it only if the card named the very same folders.

use std::path::{Path, PathBuf};

use sayso_protocol::{Action, Reach, ToolCall};
use sayso_system::normalized;
use serde_json::Value;

use super::subject;

/// OpenCode looks at the arguments of these programs only.
const FILE_PROGRAMS: [&str; 9] = ["cat", "cd", "chmod", "chown", "cp", "mkdir", "mv", "rm", "touch"];
/// It admits its own folders and those of skills unasked.
const ADMITTED_NAMES: [&str; 3] = ["opencode", "skill", "skills"];

pub fn reach(payload: &Value, call: &ToolCall) -> Reach {
    let (Some(folder), Some(worktree)) = (&call.folder, payload["worktree"].as_str()) else { return Reach::Inside };
    // Where there is no repository, it gives the root as the worktree.
    let roots = [payload["directory"].as_str(), Some(worktree).filter(|it| *it != "/")];
    let is_outside = |path: &PathBuf| {
        let is_admitted = path.iter().any(|name| ADMITTED_NAMES.iter().any(|it| name == *it));
        !is_admitted && !roots.iter().flatten().any(|root| path.starts_with(root))
    };
    let mut patterns: Vec<String> = Vec::new();
    for path in named(call).into_iter().map(|path| normalized(folder.join(path))).filter(is_outside) {
        let pattern = if path.is_dir() { path.join("*") } else { path.with_file_name("*") }.to_string_lossy().into();
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    let will_ask = patterns.iter().any(|pattern| subject::asks_for_folder(&payload["rules"], pattern));
    if will_ask { Reach::Wider(patterns.join(", ")) } else { Reach::Inside }
}

fn named(call: &ToolCall) -> Vec<PathBuf> {
    let Action::Shell(shell) = &call.action else { return call.action.paths().to_vec() };
    let words = shlex::split(&shell.text).unwrap_or_default();
    let commands = words.split(|word| matches!(word.as_str(), "&&" | "||" | "|" | ";")).filter_map(<[_]>::split_first);
    let arguments = commands.filter(|(program, _)| FILE_PROGRAMS.contains(&program.as_str())).flat_map(|(_, rest)| {
        rest.iter().take_while(|word| !word.contains(['<', '>'])).filter(|word| !word.starts_with('-'))
    });
    let at_home = |word: &String| Some(std::env::home_dir()?.join(Path::new(word).strip_prefix("~").ok()?));
    let plain = arguments.filter(|word| !word.contains(['$', '`']));
    plain.map(|word| at_home(word).unwrap_or(word.into())).chain([".".into()]).collect()
}

#[test]
fn a_folder_outside_is_foreseen_only_where_opencode_will_ask() {
    use serde_json::json;
    let wider = |patterns: &str| Reach::Wider(patterns.into());
    let admitting = json!([["external_directory", "/no/b/*", "allow"]]);
    for (tool, args, rules, expected) in [
        ("write", json!({"filePath": "/no/b/c"}), json!([]), wider("/no/b/*")),
        ("write", json!({"filePath": "/no/b/c"}), admitting, Reach::Inside),
        ("write", json!({"filePath": "../c"}), json!([]), Reach::Inside),
        ("bash", json!({"command": "ls /no/a/b && cp -r /no/b/c ../../d"}), json!([]), wider("/no/b/*, /no/*")),
        ("bash", json!({"command": "cat a > /no/b/c"}), json!([]), Reach::Inside),
    ] {
        let payload =
            json!({"tool": tool, "args": args, "rules": rules, "directory": "/no/shop/src", "worktree": "/no/shop"});
        assert_eq!(reach(&payload, &super::tools::call(&payload).unwrap()), expected, "{args}");
    }
}
