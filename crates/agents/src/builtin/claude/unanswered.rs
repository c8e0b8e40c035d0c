//! Follows the prompt that has had no reply yet. An interrupt takes that out of the conversation, and puts it back into
//! the input box.

use std::collections::VecDeque;

use serde_json::Value;

use super::transcript;
use crate::{seam::describe::text, transcript::time};

#[derive(Debug, PartialEq)]
pub struct Prompt {
    /// Messages that leave the queue together are one prompt, with a line break between them.
    pub text: String,
    /// When it was submitted.
    pub at_ms: i64,
    /// When it left Claude Code's queue, if it waited there.
    pub dequeued_ms: Option<i64>,
}

#[derive(Default)]
pub struct Unanswered {
    pub prompt: Option<Prompt>,
    queue: VecDeque<Prompt>,
    /// The last line was about a message that left the queue, so the next one to leave joins it.
    is_dequeuing: bool,
    /// The prompt has left the queue, and has no line of its own yet.
    is_unwritten: bool,
}

impl Unanswered {
    pub fn take(&mut self, line: &Value) {
        let (content, at_ms) = (text(&line["content"]), time(&line["timestamp"]));
        let submitted = |text: Option<String>| Some(Prompt { text: text?, at_ms: at_ms?, dequeued_ms: None });
        let dequeued_ms = self.prompt.as_ref().and_then(|prompt| prompt.dequeued_ms);
        let was_dequeuing = std::mem::take(&mut self.is_dequeuing);
        match (line["type"].as_str(), line["operation"].as_str()) {
            (_, Some("enqueue")) => {
                self.queue.extend(submitted(content.filter(|it| !it.starts_with("<task-notification>"))));
            }
            (Some("queue-operation"), operation) => {
                let at = self.queue.iter().position(|it| content.as_ref().is_none_or(|named| *named == it.text));
                let Some(left) = at.and_then(|at| self.queue.remove(at)) else { return };
                self.is_dequeuing = operation == Some("dequeue");
                self.is_unwritten |= self.is_dequeuing;
                match &mut self.prompt {
                    _ if !self.is_dequeuing => {}
                    Some(prompt) if was_dequeuing => prompt.text.extend(["\n", &left.text]),
                    prompt => *prompt = Some(Prompt { dequeued_ms: at_ms, ..left }),
                }
            }
            // It is known from the queue, since an early interrupt keeps it out of the transcript.
            _ if dequeued_ms.is_some() && line["promptSource"] == "queued" => self.is_unwritten = false,
            // The last lines of a turn may be written after the queue has moved on.
            _ if dequeued_ms.is_some() && at_ms <= dequeued_ms => {}
            // The note of the interrupt that ended that turn may even be dated after it.
            _ if self.is_unwritten && transcript::is_interrupt(line) => {}
            (Some("user" | "assistant"), _) if line["isMeta"] != true => {
                (self.prompt, self.is_unwritten) = (submitted(transcript::prompt(line)), false)
            }
            _ => {}
        }
    }
}

#[test]
fn messages_that_leave_the_queue_together_are_one_prompt_until_the_model_replies() {
    use serde_json::json;
    let queue =
        |operation, text: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": text});
    let user = |text, source| json!({"type": "user", "message": {"content": text}, "promptSource": source});
    let note = json!([{"type": "text", "text": "[Request interrupted by user]"}]);
    let mut unanswered = Unanswered::default();
    let cases = [
        (user("one", "typed"), Some(("one", false))),
        (queue("enqueue", Some("steer")), Some(("one", false))),
        (json!({"type": "assistant"}), None),
        (queue("remove", Some("steer")), None),
        (queue("enqueue", Some("two")), None),
        (queue("enqueue", Some("three")), None),
        (queue("dequeue", None), Some(("two", true))),
        (queue("dequeue", None), Some(("two\nthree", true))),
        (json!({"type": "assistant", "timestamp": "2026-01-01T00:00:01Z"}), Some(("two\nthree", true))),
        (json!({"type": "user", "message": {"content": note}, "rowSource": "harness"}), Some(("two\nthree", true))),
        (user("two", "queued"), Some(("two\nthree", true))),
        (queue("enqueue", Some("four")), Some(("two\nthree", true))),
        (queue("dequeue", None), Some(("four", true))),
        (json!({"type": "assistant"}), None),
    ];
    for (second, (mut line, expected)) in (10..).zip(cases) {
        if line["timestamp"].is_null() {
            line["timestamp"] = format!("2026-01-01T00:00:{second}Z").into();
        }
        unanswered.take(&line);
        assert_eq!(unanswered.prompt.as_ref().map(|it| (&*it.text, it.dequeued_ms.is_some())), expected, "{line}");
    }
}
