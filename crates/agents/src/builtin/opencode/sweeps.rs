//! Which other waiting requests OpenCode settles along with the one that is answered.
//!
//! A denial refuses every approval that waits in the same conversation. A grant for the session releases each of them
//! whose patterns are all granted by then. Questions take no part in either.

use serde_json::Value;

use super::subject::{matches, patterns};
use crate::seam::describe::list;

/// The permissions and patterns that have been granted for the session.
#[derive(Clone, Default)]
pub struct Grants(Vec<(String, String)>);

impl Grants {
    pub fn add(&mut self, request: &Value) {
        let permission = request["permission"].as_str().unwrap_or_default();
        let granted = list(&request["always"]).iter().filter_map(Value::as_str);
        self.0.extend(granted.map(|pattern| (permission.into(), pattern.into())));
    }

    /// Says whether granting one request for the session releases the other.
    pub fn would_release(&self, answered: &Value, other: &Value) -> bool {
        let (mut grants, permission) = (self.clone(), other["permission"].as_str().unwrap_or_default());
        grants.add(answered);
        let is_granted = |subject| grants.0.iter().any(|it| matches(&it.0, permission) && matches(&it.1, subject));
        would_refuse(answered, other) && patterns(other).into_iter().all(is_granted)
    }
}

/// Says whether denying one request refuses the other.
pub fn would_refuse(answered: &Value, other: &Value) -> bool {
    let are_approvals = answered["permission"].is_string() && other["permission"].is_string();
    are_approvals && answered["id"] != other["id"] && answered["sessionID"] == other["sessionID"]
}

#[test]
fn a_grant_releases_what_it_and_earlier_grants_cover_together() {
    use serde_json::json;
    let request = |id, patterns: &[&str], always: &str| json!({"id": id, "sessionID": "s", "permission": "bash", "patterns": patterns, "always": [always]});
    let (answered, mixed) = (request("1", &["rm a.log"], "rm *"), request("2", &["rm b", "touch c"], "touch *"));
    let mut grants = Grants::default();
    assert!(grants.would_release(&answered, &request("3", &["rm -rf precious"], "rm *")));
    assert!(!grants.would_release(&answered, &mixed) && !grants.would_release(&answered, &answered));
    grants.add(&request("0", &["touch z"], "touch *"));
    assert!(grants.would_release(&answered, &mixed));

    let (mut elsewhere, question) = (mixed.clone(), json!({"id": "4", "sessionID": "s", "questions": []}));
    elsewhere["sessionID"] = "subagent".into();
    assert_eq!([&mixed, &elsewhere, &question].map(|other| would_refuse(&answered, other)), [true, false, false]);
}
