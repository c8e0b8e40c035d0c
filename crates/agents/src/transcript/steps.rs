//! Adding up the model's steps.

use std::collections::HashMap;

use sayso_protocol::Usage;
use serde_json::Value;

/// A step counts at most this many tokens, so that no sum can overflow. It is far above any context window.
const MAX_STEP_TOKENS: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The input tokens, which include the cached ones.
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub output: Option<u64>,
    pub cost: Option<f64>,
}

impl Step {
    pub fn add_to(self, usage: &mut Usage) {
        // Agents write 0 for a model whose price they do not know.
        usage.add_step(self.input, self.output, self.cost.filter(|cost| *cost > 0.0));
        usage.cached_tokens = usage.cached_tokens.into_iter().chain(self.cached).reduce(u64::saturating_add);
    }
}

/// Adds up the counts at these places, or gives `None` if none is there.
pub fn tokens(counts: &Value, pointers: &[&str]) -> Option<u64> {
    let found = pointers.iter().filter_map(|pointer| counts.pointer(pointer)?.as_u64());
    found.filter(|count| *count <= MAX_STEP_TOKENS).reduce(u64::saturating_add)
}

/// Adds up one step for each message. It suits a transcript that repeats a message's counts, of which the last stand.
pub fn total(by_message: &HashMap<String, Step>) -> Usage {
    let mut usage = Usage::default();
    by_message.values().for_each(|step| step.add_to(&mut usage));
    usage
}
