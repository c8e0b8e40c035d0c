//! The call behind one of OpenCode's requests, and why OpenCode asks about it.
//!
//! Each function takes the journal's line about the request, which adds the call and the user's permission rules.

use regex_lite::Regex;
use sayso_protocol::{Action, Reach, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{self, SHELL};
use crate::{
    Grounds, Subject,
    seam::describe::{list, text},
};

pub const OUTSIDE: &str = "external_directory";
pub const REPEATED: &str = "doom_loop";
const ANY: &str = "*";
const CANNOT_TELL: &str = "of a setting that sayso cannot see";
/// OpenCode's own rules, as far as they make it ask about a call. The user's come after them.
const BUILT_IN: [Rule; 5] = [
    Rule(ANY, ANY, "allow"),
    Rule(OUTSIDE, ANY, "ask"),
    Rule("read", "*.env", "ask"),
    Rule("read", "*.env.*", "ask"),
    Rule("read", "*.env.example", "allow"),
];

/// The permission, the pattern and the action. Of the rules that match, the last one wins.
#[derive(Clone, Copy, Deserialize)]
struct Rule<'a>(&'a str, &'a str, &'a str);

pub fn of(line: &Value) -> Option<Subject> {
    let request = &line["request"];
    let permission = request["permission"].as_str()?;
    let mut call = call(line, permission)?;
    if permission == OUTSIDE {
        call.reach = Reach::Wider(patterns(request).join(", "));
    }
    let grounds = insistence(line, permission, &call).map_or(Grounds::Routine, Grounds::Insists);
    Some(Subject { call, grounds })
}

pub fn patterns(request: &Value) -> Vec<&str> {
    list(&request["patterns"]).iter().filter_map(Value::as_str).collect()
}

/// Says whether the user's rules leave OpenCode asking for this folder outside the project.
pub fn asks_for_folder(rules: &Value, folder: &str) -> bool {
    let Ok(rules) = Vec::<Rule>::deserialize(rules) else { return false };
    let applies = |Rule(name, pattern, _): &Rule| matches(name, OUTSIDE) && matches(pattern, folder);
    BUILT_IN.into_iter().chain(rules).rfind(applies).is_some_and(|Rule(.., action)| action == "ask")
}

fn call(line: &Value, permission: &str) -> Option<ToolCall> {
    let metadata = &line["request"]["metadata"];
    if permission == REPEATED {
        let mut said = line.clone();
        (said["tool"], said["args"]) = (metadata["tool"].clone(), metadata["input"].clone());
        return tools::call(&said);
    }
    // The plugin of an earlier release leaves out an edit's arguments.
    if permission == "edit" && line["args"].is_null() {
        let files = list(&metadata["files"]).iter().flat_map(|file| [&file["filePath"], &file["movePath"]]);
        let only = metadata["files"].is_null().then_some(&metadata["filepath"]);
        let paths = files.chain(only).filter_map(text).map(Into::into).collect();
        return Some(ToolCall::new(text(&line["tool"])?, Action::Edit { paths, diff: text(&metadata["diff"]) }));
    }
    tools::call(line).or_else(|| tools::call(&json!({"tool": permission, "args": metadata})))
}

/// Says why OpenCode asks, unless that is only a rule for everything, which any narrower allow rule would override.
fn insistence(line: &Value, permission: &str, call: &ToolCall) -> Option<String> {
    if permission == REPEATED {
        return Some("the model keeps repeating this call".into());
    }
    if list(&line["agents"]).iter().any(|agent| agent == "plan") {
        return Some("it is in plan mode".into());
    }
    let rules = Vec::<Rule>::deserialize(&line["rules"]).ok();
    let Some(rules) = rules.filter(|_| is_about(call, permission, &line["request"])) else {
        return Some(CANNOT_TELL.into());
    };
    let rules: Vec<_> = BUILT_IN.into_iter().chain(rules).filter(|Rule(name, ..)| matches(name, permission)).collect();
    let asking = |subject| {
        let matching = rules.iter().rev().filter(move |Rule(_, pattern, _)| matches(pattern, subject));
        matching.take_while(|Rule(.., action)| *action == "ask").map(|Rule(_, pattern, _)| *pattern)
    };
    let asking: Vec<_> = patterns(&line["request"]).into_iter().flat_map(asking).collect();
    match asking.iter().find(|pattern| **pattern != ANY) {
        Some(pattern) => Some(format!("it has an ask rule for {permission} \"{pattern}\"")),
        None => asking.is_empty().then(|| CANNOT_TELL.into()),
    }
}

/// Says whether the request is the usual one for this call. A tool of the user's can ask for anything.
fn is_about(call: &ToolCall, permission: &str, request: &Value) -> bool {
    match permission {
        SHELL => call.command().is_some_and(|command| request["metadata"]["command"] == command),
        "edit" => matches!(call.action, Action::Edit { .. }),
        _ => permission == OUTSIDE || permission == call.tool,
    }
}

/// Matches as OpenCode does: `*` and `?` are wildcards, and a pattern that ends in ` *` also matches without that end.
pub fn matches(pattern: &str, subject: &str) -> bool {
    let pattern = pattern.replace('\\', "/");
    let (stem, end) = pattern.strip_suffix(" *").map_or((pattern.as_str(), ""), |stem| (stem, "( .*)?"));
    let stem = regex_lite::escape(stem).replace(r"\*", ".*").replace(r"\?", ".");
    Regex::new(&format!("(?s)^{stem}{end}$")).is_ok_and(|regex| regex.is_match(&subject.replace('\\', "/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(permission: &str, tool: &str, patterns: &[&str], rules: &Value) -> Value {
        let request = json!({"permission": permission, "patterns": patterns, "metadata": {"command": "text"}});
        let args = json!({"command": "text", "filePath": "a"});
        json!({"request": request, "tool": tool, "args": args, "callID": "c1", "directory": "/shop", "rules": rules})
    }

    fn is_routine(line: &Value) -> bool {
        of(line).unwrap().grounds == Grounds::Routine
    }

    #[test]
    fn only_a_rule_for_everything_is_routine() {
        let (all, git) = (json!(["bash", "*", "ask"]), json!(["bash", "git *", "ask"]));
        for (rules, patterns, routine) in [
            (json!([all]), &["touch a"][..], true),
            (json!([["*", "*", "ask"]]), &["touch a"], true),
            (json!([all, git]), &["touch a"], true),
            (json!([all, git]), &["touch a", "git"], false),
            (json!([git, all]), &["git push"], false),
            (json!([all, git, ["bash", "git st?tus", "allow"]]), &["git status", "touch a"], true),
            (json!([all, ["edit", "touch *", "ask"]]), &["touch a"], true),
            (json!([]), &["touch a"], false),
            (Value::Null, &["touch a"], false),
        ] {
            assert_eq!(is_routine(&line("bash", "bash", patterns, &rules)), routine, "{rules} {patterns:?}");
        }
    }

    #[test]
    fn planning_a_protected_file_and_a_foreign_request_are_for_a_person() {
        let rules = json!([["*", "*", "ask"]]);
        let mut planning = line("bash", "bash", &["ls"], &rules);
        planning["agents"] = json!(["explore", "plan"]);
        assert!(!is_routine(&planning));
        assert!(!is_routine(&line("read", "read", &[".env"], &rules)));
        assert!(is_routine(&line("read", "read", &[".env.example"], &rules)));
        assert!(!is_routine(&line("bash", "deploy", &["ls"], &rules)));
        let mut repeated = line(REPEATED, "", &["bash"], &rules);
        repeated["request"]["metadata"] = json!({"tool": "bash", "input": {"command": "ls"}});
        assert!(!is_routine(&repeated) && of(&repeated).unwrap().call.command() == Some("ls"));
    }

    #[test]
    fn a_request_for_an_outside_folder_is_the_hooks_call_with_a_wider_reach() {
        let line = line(OUTSIDE, "bash", &["/srv/*"], &json!([]));
        let call = ToolCall { reach: Reach::Wider("/srv/*".into()), ..tools::call(&line).unwrap() };
        assert_eq!(of(&line), Some(Subject { call, grounds: Grounds::Routine }));
    }

    #[test]
    fn an_earlier_plugins_edit_has_its_path() {
        let line = json!({"tool": "write", "request": {"permission": "edit", "metadata": {"filepath": "/shop/a"}}});
        assert_eq!(of(&line).unwrap().call.action.paths(), [std::path::Path::new("/shop/a")]);
    }
}
