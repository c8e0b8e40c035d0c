//! What Claude Code's editing tools will do to a file.

use std::path::Path;

use serde_json::Value;

use crate::seam::describe;

const MAX_DIFFED_FILE_BYTES: u64 = 4 << 20;

/// A file as it is before the edit.
pub enum OldFile {
    Missing,
    Text(String),
    Unreadable,
}

impl OldFile {
    pub fn read(path: &Path) -> Self {
        match std::fs::metadata(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Self::Missing,
            Ok(found) if found.is_file() && found.len() <= MAX_DIFFED_FILE_BYTES => {
                std::fs::read_to_string(path).map_or(Self::Unreadable, Self::Text)
            }
            _ => Self::Unreadable,
        }
    }
}

pub struct Change {
    /// Comes before the path in a card's title.
    pub verb: &'static str,
    pub diff: String,
}

/// Works out the change from the input of `Write` or `Edit`.
pub fn change(path: &str, input: &Value, old: &OldFile) -> Option<Change> {
    let (verb, diff) = match (input["content"].as_str(), old) {
        (Some(new), OldFile::Missing) => ("Create", describe::diff(path, None, Some(new))),
        (Some(new), OldFile::Text(old)) => ("Overwrite", describe::diff(path, Some(old), Some(new))),
        (Some(new), OldFile::Unreadable) => ("Overwrite all of", describe::diff(path, Some(""), Some(new))),
        (None, _) => {
            let (from, to) = (input["old_string"].as_str()?, input["new_string"].as_str()?);
            let count = if input["replace_all"] == true { usize::MAX } else { 1 };
            let growth = |old: &str| old.matches(from).take(count).count().saturating_mul(to.len()) as u64;
            match old {
                OldFile::Text(old) if old.contains(from) && growth(old) <= MAX_DIFFED_FILE_BYTES => {
                    ("Edit", describe::diff(path, Some(old), Some(&old.replacen(from, to, count))))
                }
                _ if count > 1 => ("Edit every match in", describe::diff(path, Some(from), Some(to))),
                _ => ("Edit", describe::diff(path, Some(from), Some(to))),
            }
        }
    };
    Some(Change { verb, diff })
}
