//! The wider grants that Claude Code suggests with a request.

use sayso_protocol::mcp_names;
use serde_json::{Value, json};

use super::tools;
use crate::seam::describe::{list, text};

pub struct Grant {
    /// For `updatedPermissions`.
    pub updates: Vec<Value>,
    pub description: String,
}

/// The narrowest grant that stops the same request from being asked again.
pub fn for_session(request: &Value) -> Option<Grant> {
    let suggested = list(&request["permission_suggestions"]);
    let (tool, mut updates) = (request["tool_name"].as_str()?, suggested_rules(request));
    if updates.is_empty() && !suggested.is_empty() {
        updates = match tools::command(tool, &request["tool_input"]) {
            // In a rule a star matches anything, and only Bash is known to take a rule for one command.
            Some(command) if command.contains('*') || tool != "Bash" => return None,
            // For commands that touch files it suggests accepting every edit, which is far more than was asked.
            Some(command) => {
                let rules = [json!({"toolName": "Bash", "ruleContent": command})];
                vec![json!({"type": "addRules", "behavior": "allow", "rules": rules})]
            }
            None => suggested.iter().filter(|update| describe(update).is_some()).cloned().collect(),
        };
    }
    updates.iter_mut().for_each(|update| update["destination"] = "session".into());
    grant(updates, "until the session ends")
}

pub fn for_always(request: &Value) -> Option<Grant> {
    let mut updates = suggested_rules(request);
    updates.retain(|update| update["destination"] == "localSettings");
    grant(updates, "in this project; Claude Code saves it in .claude/settings.local.json")
}

impl Grant {
    /// Says whether this grant releases another request that is waiting. Claude Code checks those again after a grant.
    pub fn releases(&self, other: &Value) -> bool {
        let granted: Vec<String> = self.updates.iter().flat_map(parts).collect();
        let covers = |granted: &String, needed: &str| match granted.strip_suffix('*') {
            Some(start) => needed.starts_with(start.trim_end_matches('*')) || needed == start.trim_end(),
            None => granted == needed,
        };
        let is_granted = |needed: String| granted.iter().any(|granted| covers(granted, &needed));
        let needs = for_session(other).or_else(|| for_always(other));
        needs.is_some_and(|needs| needs.updates.iter().flat_map(parts).all(is_granted))
    }
}

/// Spells out each thing that an update grants, with a star at the end of one that covers whatever starts that way.
fn parts(update: &Value) -> Vec<String> {
    let word = |value: &Value| text(value).unwrap_or("*".into());
    let rule = |rule: &Value| format!("{} {}", word(&rule["toolName"]), word(&rule["ruleContent"]).replace(":*", " *"));
    let folders = list(&update["directories"]).iter().map(|folder| format!("folder {}/*", word(folder)));
    list(&update["rules"]).iter().map(rule).chain(folders).chain(text(&update["mode"])).collect()
}

/// Says whether Claude Code asks only for lack of an allow rule. It then suggests that rule and nothing else. For a
/// command of several parts it also does so when an ask rule covers one of the others.
pub fn one_rule_would_spare(request: &Value) -> bool {
    let (tool, input) = (request["tool_name"].as_str().unwrap_or_default(), &request["tool_input"]);
    let is_one_command = |command: &str| !command.contains([';', '&', '|', '<', '>', '$', '`', '(', '\n']);
    let is_plain = match tools::command(tool, input) {
        Some(command) => tool == "Bash" && is_one_command(command) && input["dangerouslyDisableSandbox"] != true,
        None => tool == "WebFetch" || mcp_names(tool).is_some(),
    };
    let [update] = list(&request["permission_suggestions"]) else { return false };
    let [rule] = list(&update["rules"]) else { return false };
    let is_for_it = update["type"] == "addRules" && update["behavior"] == "allow" && rule["toolName"] == tool;
    is_plain && is_for_it && matches!(request["permission_mode"].as_str(), Some("default" | "acceptEdits"))
}

fn suggested_rules(request: &Value) -> Vec<Value> {
    let adds_rules = |update: &&Value| update["type"] == "addRules" && describe(update).is_some();
    list(&request["permission_suggestions"]).iter().filter(adds_rules).cloned().collect()
}

fn grant(updates: Vec<Value>, scope: &str) -> Option<Grant> {
    let parts: Vec<_> = updates.iter().filter_map(describe).collect();
    (!parts.is_empty()).then(|| Grant { description: format!("Allows {} {scope}", parts.join(" and ")), updates })
}

/// `None` for an update that sayso cannot put into words, and so never offers.
fn describe(update: &Value) -> Option<String> {
    let joined = |parts: Option<Vec<String>>| parts.filter(|parts| !parts.is_empty()).map(|parts| parts.join(", "));
    match update["type"].as_str()? {
        "addRules" if update["behavior"] == "allow" => {
            let rule = |rule: &Value| {
                let tool = text(&rule["toolName"])?;
                Some(
                    text(&rule["ruleContent"]).map_or(format!("every use of {tool}"), |what| format!("{tool}({what})")),
                )
            };
            joined(list(&update["rules"]).iter().map(rule).collect())
        }
        "addDirectories" => {
            Some(format!("access to {}", joined(list(&update["directories"]).iter().map(text).collect())?))
        }
        "setMode" if update["mode"] == "acceptEdits" => Some("all file edits and common file commands".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bash(command: &str, suggestions: Value) -> Value {
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "permission_suggestions": suggestions})
    }

    #[test]
    fn a_command_is_never_widened_to_all_edits_or_to_a_pattern() {
        let all_edits = json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
        let grant = for_session(&bash("rm -rf build", all_edits.clone())).unwrap();
        assert_eq!(grant.description, "Allows Bash(rm -rf build) until the session ends");
        assert!(for_session(&bash("rm -rf *", all_edits)).is_none());
    }

    fn with_rule(tool: &str, command: &str, rule: &str) -> Value {
        let rules = [json!({"toolName": tool, "ruleContent": rule})];
        let suggestions = [json!({"type": "addRules", "behavior": "allow", "rules": rules})];
        let input = json!({"command": command});
        json!({"tool_name": tool, "tool_input": input, "permission_suggestions": suggestions, "permission_mode": "default"})
    }

    #[test]
    fn a_grant_releases_the_requests_that_need_no_more() {
        for (tool, granted, needed, is_released) in [
            ("Read", "//srv/a/**", "//srv/a/**", true),
            ("Read", "//srv/a/**", "//srv/a/b/**", true),
            ("Read", "//srv/a/**", "//srv/ab/**", false),
            ("Bash", "make *", "make", true),
            ("Bash", "make *", "makedepend *", false),
            ("WebFetch", "domain:a.example", "domain:b.example", false),
        ] {
            let grant = for_session(&with_rule(tool, "a", granted)).unwrap();
            assert_eq!(grant.releases(&with_rule(tool, "b", needed)), is_released, "{granted} {needed}");
            assert!(!grant.releases(&bash("make", Value::Null)));
        }
    }

    #[test]
    fn only_a_single_command_with_a_suggested_rule_is_known_to_lack_just_that() {
        assert!(one_rule_would_spare(&with_rule("Bash", "make x", "make x *")));
        assert!(!one_rule_would_spare(&with_rule("Bash", "make x; make asked", "make x *")));
        assert!(!one_rule_would_spare(&bash("make asked", Value::Null)));
        let mut planning = with_rule("Bash", "make x", "make x *");
        planning["permission_mode"] = "plan".into();
        assert!(!one_rule_would_spare(&planning));
    }

    #[test]
    fn a_grant_for_the_session_is_not_saved() {
        let rules = [json!({"toolName": "Bash", "ruleContent": "make"})];
        let saved = json!([{"type": "addRules", "behavior": "allow", "rules": rules, "destination": "localSettings"}]);
        assert_eq!(for_session(&bash("make", saved.clone())).unwrap().updates[0]["destination"], "session");
        assert_eq!(for_always(&bash("make", saved)).unwrap().updates[0]["destination"], "localSettings");
    }
}
