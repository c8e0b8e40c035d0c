//! The files that hold a conversation, in `sessions/YEAR/MONTH/DAY`.
//!
//! It begins in `rollout-TIME-ID.jsonl`. Undoing a turn starts a new part, `rollout-TIME-ID_PART.jsonl`, whose first
//! line says how much of which earlier file comes before it. A fork's first line does the same.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::transcript::{
    growing_file::JsonLines,
    sources::{name_ends_with, within},
};

/// At most this many earlier files are read, so that files that name each other cannot hold the reader for ever.
const MAX_EARLIER_FILES: usize = 256;

/// Gives the folders of the days, newest first.
fn days(home: &Path) -> impl Iterator<Item = PathBuf> {
    within(home.into()).flat_map(within).flat_map(within)
}

/// Gives every file, newest first.
pub fn all(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    within(home.into()).flat_map(within).flat_map(within).flat_map(within)
}

/// Finds the file that the conversation goes on in, among those of the last `day_count` days that have any.
pub fn newest(home: &Path, id: &str, day_count: usize) -> Option<PathBuf> {
    let (first, part) = (format!("-{id}.jsonl"), format!("-{id}_"));
    let is_its = |file: &PathBuf| name_ends_with(file, &first) || file.to_string_lossy().contains(&part);
    days(home).take(day_count).flat_map(within).find(is_its)
}

/// Passes on the lines that come before the file with this first line, oldest first.
pub fn read_earlier(home: &Path, first: &Value, mut take: impl FnMut(&Value)) {
    let base_of = |first: &Value| {
        let base = &first["payload"]["history_base"];
        let ending = format!("{}.jsonl", base["thread_id"].as_str()?);
        let file = all(home).find(|file| name_ends_with(file, &ending))?;
        Some((file, base["end_ordinal_exclusive"].as_u64()?))
    };
    let earlier = |(file, _): &(PathBuf, u64)| base_of(&JsonLines::new(file.clone()).read_new().next()?);
    let bases: Vec<_> = std::iter::successors(base_of(first), earlier).take(MAX_EARLIER_FILES).collect();
    for (file, end) in bases.into_iter().rev() {
        let is_kept = |line: &Value| line["ordinal"].as_u64().is_none_or(|ordinal| ordinal < end);
        JsonLines::new(file).read_new().take_while(is_kept).for_each(|line| take(&line));
    }
}
