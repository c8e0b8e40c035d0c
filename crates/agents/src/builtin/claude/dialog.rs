//! Telling from the status log that the desk has answered a dialog. Claude Code does not tell the hook.

use serde_json::Value;

use crate::terminal::status::Status;

/// Gives the status messages that may name a request: its tool, with any one of its short texts.
pub fn messages(request: &Value) -> Vec<String> {
    let tool = request["tool_name"].as_str().unwrap_or_default();
    let texts = request["tool_input"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    texts.filter(|text| text.len() < 1024).map(|text| format!("approve {tool}: {text}")).collect()
}

/// Whether a desk key, pressed after the hook started, took the request's dialog away.
///
/// Parallel calls queue their dialogs, and the status then goes from one to the next without leaving `blocked`.
/// A change that no key preceded is a late report about an earlier dialog.
pub fn answered_at_desk<'a>(
    statuses: impl Iterator<Item = &'a Status> + Clone,
    since_ms: u64,
    messages: &[String],
) -> bool {
    let ours = |message: &str| messages.iter().any(|it| it == message);
    statuses.clone().zip(statuses.skip(1)).any(|(before, after)| {
        let key_between = after.last_key_ms.is_some_and(|key| key >= since_ms.max(before.at_ms));
        match (before.dialog(), after.dialog()) {
            (Some(_), None) => key_between,
            (Some(old), Some(new)) => key_between && ours(old) && !ours(new),
            (None, _) => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Activity;

    fn answered(log: &[(Option<&str>, u64, u64)], since_ms: u64, path: &str) -> bool {
        let status = |&(dialog, at_ms, key): &(Option<&str>, u64, u64)| Status {
            activity: dialog.map_or(Activity::Working, |path| Activity::Blocked(format!("approve Read: {path}"))),
            at_ms,
            last_key_ms: Some(key),
        };
        let request = serde_json::json!({"tool_name": "Read", "tool_input": {"file_path": path}});
        answered_at_desk(log.iter().map(status).collect::<Vec<_>>().iter(), since_ms, &messages(&request))
    }

    #[test]
    fn an_answer_to_one_queued_dialog_closes_only_that_one() {
        let log = [(Some("a"), 100, 0), (Some("b"), 300, 290)];
        assert!(answered(&log, 110, "a"));
        assert!(!answered(&log, 110, "b"));
    }

    #[test]
    fn the_same_request_asked_again_is_not_closed_by_the_earlier_answer() {
        let log = [(Some("a"), 100, 0), (None, 320, 290), (Some("a"), 340, 290)];
        assert!(answered(&log, 110, "a"));
        assert!(!answered(&log, 310, "a"));
    }
}
