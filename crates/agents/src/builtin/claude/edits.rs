//! What Claude Code's editing tools will do to a file.

use serde_json::Value;

use crate::seam::{
    describe,
    edits::{Before, MAX_FILE_BYTES},
};

pub struct Change {
    /// Comes before the path in a card's title.
    pub verb: &'static str,
    pub diff: String,
}

/// Works out the change from the input of `Write` or `Edit`.
pub fn change(path: &str, input: &Value, old: &Before) -> Option<Change> {
    let (verb, diff) = match (input["content"].as_str(), old) {
        (Some(new), Before::Missing) => ("Create", describe::diff(path, None, Some(new))),
        (Some(new), Before::Text(old)) => ("Overwrite", describe::diff(path, Some(old), Some(new))),
        (Some(new), Before::Unknown) => ("Overwrite all of", describe::diff(path, Some(""), Some(new))),
        (None, _) => {
            let (from, to) = (input["old_string"].as_str()?, input["new_string"].as_str()?);
            let count = if input["replace_all"] == true { usize::MAX } else { 1 };
            let growth = |old: &str| old.matches(from).take(count).count().saturating_mul(to.len()) as u64;
            match old {
                Before::Text(old) if old.contains(from) && growth(old) <= MAX_FILE_BYTES => {
                    ("Edit", describe::diff(path, Some(old), Some(&old.replacen(from, to, count))))
                }
                _ if count > 1 => ("Edit every match in", describe::diff(path, Some(from), Some(to))),
                _ => ("Edit", describe::diff(path, Some(from), Some(to))),
            }
        }
    };
    Some(Change { verb, diff })
}
