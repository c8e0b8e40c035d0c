//! The wider grants that Claude Code suggests with a request.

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

    #[test]
    fn a_grant_for_the_session_is_not_saved() {
        let rules = [json!({"toolName": "Bash", "ruleContent": "make"})];
        let saved = json!([{"type": "addRules", "behavior": "allow", "rules": rules, "destination": "localSettings"}]);
        assert_eq!(for_session(&bash("make", saved.clone())).unwrap().updates[0]["destination"], "session");
        assert_eq!(for_always(&bash("make", saved)).unwrap().updates[0]["destination"], "localSettings");
    }
}
