//! Adding up the model's steps.

use std::collections::HashMap;

use sayso_protocol::Usage;
use serde_json::Value;

/// Far above any context window, so that no sum can overflow.
const MAX_STEP_TOKENS: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// With the cached ones.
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

/// The sum of the counts at these places, or `None` if none is there.
pub fn tokens(counts: &Value, pointers: &[&str]) -> Option<u64> {
    let found = pointers.iter().filter_map(|pointer| counts.pointer(pointer)?.as_u64());
    found.filter(|count| *count <= MAX_STEP_TOKENS).reduce(u64::saturating_add)
}

/// For a transcript that repeats a message's counts, where the last ones stand.
pub fn total(by_message: &HashMap<String, Step>) -> Usage {
    let mut usage = Usage::default();
    by_message.values().for_each(|step| step.add_to(&mut usage));
    usage
}
