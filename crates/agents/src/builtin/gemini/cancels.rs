//! Follows the transcript for turns that the user has cancelled.
//!
//! Gemini CLI leaves the hook of a cancelled call running, and shows itself at work until that hook ends. No hook
//! tells of the cancelling, so the transcript is the only sign.

use std::{collections::HashSet, path::Path, time::SystemTime};

use sayso_system::clock::monotonic_ms;
use serde_json::Value;

use crate::{
    seam::describe::{list, text},
    transcript::growing_file::JsonLines,
};

/// A hook that was being started when the user cancelled may take this long to run.
const HOOK_START_MS: u64 = 2000;

#[derive(Default)]
pub struct Cancels {
    transcript: Option<JsonLines>,
    /// The ids of the calls seen cancelled, because a message is written again each time it grows.
    calls: HashSet<String>,
    /// When the newest cancelling was first seen, as long as the model has not replied since.
    standing_since_ms: Option<u64>,
    dropped_ms: Option<u64>,
}

impl Cancels {
    /// Gives the moment before which every hook that started has had its call given up.
    pub fn calls_dropped_ms(&mut self, transcript: &Path) -> Option<u64> {
        // The clock is read first. A reply is written before its hooks start, so none can be missed.
        let now_ms = monotonic_ms();
        self.transcript.take_if(|known| known.path != transcript);
        let lines = self.transcript.get_or_insert_with(|| JsonLines::new(transcript.into()));
        for message in lines.read_new().collect::<Vec<_>>() {
            self.take(&message, now_ms);
        }
        let standing = self.standing_since_ms.map(|since| now_ms.min(since + HOOK_START_MS));
        self.dropped_ms = self.dropped_ms.max(standing);
        self.dropped_ms
    }

    fn take(&mut self, message: &Value, now_ms: u64) {
        let mut cancelled =
            (message["type"] == "info" && message["content"] == "Request cancelled.").then_some(message);
        for call in list(&message["toolCalls"]).iter().filter(|call| call["status"] == "cancelled") {
            if text(&call["id"]).is_some_and(|id| self.calls.insert(id)) {
                cancelled = Some(call);
            }
        }
        if let Some(cancelled) = cancelled {
            self.standing_since_ms = Some(now_ms);
            // This counts if a reply has followed already, as when no daemon ran meanwhile.
            self.dropped_ms = self.dropped_ms.max(age_ms(cancelled).and_then(|age| now_ms.checked_sub(age)));
        } else if message["type"] == "gemini" {
            self.standing_since_ms = None;
        }
    }
}

fn age_ms(record: &Value) -> Option<u64> {
    let written = humantime::parse_rfc3339(record["timestamp"].as_str()?).ok()?;
    SystemTime::now().duration_since(written).ok()?.as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::testing::messages::as_lines;

    #[test]
    fn only_hooks_from_before_a_cancelling_are_dropped() {
        let at = humantime::format_rfc3339_millis(SystemTime::now() - Duration::from_secs(5)).to_string();
        let (prompt, reply) = (json!({"type": "user"}), json!({"type": "gemini"}));
        let notice = json!({"type": "info", "content": "Request cancelled.", "timestamp": at});
        let call = json!({"type": "gemini", "toolCalls": [{"id": "a", "status": "cancelled", "timestamp": at}]});
        // Each case says whether a hook from before the cancelling is dropped, and whether one of just now is.
        for (messages, expected) in [
            (vec![&prompt], [false, false]),
            (vec![&prompt, &reply], [false, false]),
            (vec![&reply, &notice], [true, true]),
            (vec![&reply, &call], [true, true]),
            (vec![&reply, &call, &notice, &prompt, &reply], [true, false]),
            (vec![&call, &reply, &call], [true, false]),
        ] {
            let (file, now_ms) = (tempfile::NamedTempFile::new().unwrap(), monotonic_ms());
            std::fs::write(&file, as_lines(&messages.iter().copied().cloned().collect::<Vec<_>>())).unwrap();
            let dropped_ms = Cancels::default().calls_dropped_ms(file.path());
            assert_eq!([now_ms - 6000, now_ms - 1].map(|started| Some(started) < dropped_ms), expected, "{messages:?}");
        }
    }
}
