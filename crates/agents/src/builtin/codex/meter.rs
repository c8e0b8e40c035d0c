//! Adds up the usage in Codex's transcripts, which also hold what happened while no daemon listened.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{
    seam::describe::text,
    transcript::{
        growing_file::JsonLines,
        steps::{Spending, Step, tokens},
    },
};

#[derive(Default)]
pub struct Meter {
    transcripts: HashMap<String, Transcript>,
    usage: Spending,
    calls: HashSet<String>,
}

struct Transcript {
    lines: JsonLines,
    /// Repeated when only the rate limits change.
    last_count: Value,
    /// A step is counted only once its tool calls have ended.
    has_uncounted_step: bool,
}

impl Meter {
    pub fn knows_call(&self, id: &Value) -> bool {
        id.as_str().is_none_or(|id| self.calls.contains(id))
    }

    pub fn usage<'a>(&mut self, paths: impl Iterator<Item = &'a str>) -> Spending {
        for path in paths {
            let new = || Transcript {
                lines: JsonLines::new(path.into()),
                last_count: Value::Null,
                has_uncounted_step: false,
            };
            let transcript = self.transcripts.entry(path.into()).or_insert_with(new);
            for line in transcript.lines.read_new() {
                let (payload, count) = (&line["payload"], &line["payload"]["info"]);
                if let Some(call) = text(&payload["call_id"]).filter(|_| line["type"] == "response_item") {
                    transcript.has_uncounted_step |= self.calls.insert(call);
                } else if payload["type"] == "token_count" && count.is_object() && *count != transcript.last_count {
                    let last = |pointer| tokens(&count["last_token_usage"], &[pointer]);
                    let [input, cached, output] = ["/input_tokens", "/cached_input_tokens", "/output_tokens"].map(last);
                    Step { input, cached, output, ..Step::default() }.add_to(&mut self.usage);
                    (transcript.last_count, transcript.has_uncounted_step) = (count.clone(), false);
                }
            }
        }
        let mut usage = self.usage.clone();
        for transcript in self.transcripts.values().filter(|transcript| transcript.has_uncounted_step) {
            // The least that it can have cost: the last step's input again, all from the cache.
            let input = tokens(&transcript.last_count, &["/last_token_usage/input_tokens"]);
            Step { input, cached: input, ..Step::default() }.add_to(&mut usage);
        }
        usage
    }
}
