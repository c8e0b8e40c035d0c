//! Adding up the model's steps.

use std::collections::HashMap;

use serde_json::Value;

pub use crate::seam::spending::{Spending, Step};

/// A step counts at most this many tokens, so that no sum can overflow. It is far above any context window.
const MAX_STEP_TOKENS: u64 = u32::MAX as u64;

/// Adds up the counts at these places, or gives `None` if none is there.
pub fn tokens(counts: &Value, pointers: &[&str]) -> Option<u64> {
    let found = pointers.iter().filter_map(|pointer| counts.pointer(pointer)?.as_u64());
    found.filter(|count| *count <= MAX_STEP_TOKENS).reduce(u64::saturating_add)
}

/// Adds up one step for each message. It suits a transcript that repeats a message's counts, of which the last stand.
pub fn total(by_message: &HashMap<String, Step>) -> Spending {
    let mut usage = Spending::default();
    by_message.values().for_each(|step| step.clone().add_to(&mut usage));
    usage
}
