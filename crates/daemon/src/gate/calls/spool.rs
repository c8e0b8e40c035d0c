//! The calls that hooks saw while no daemon ran. Each is a file in the session's folder until a daemon takes it in.

use std::{
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use sayso_system::clock::monotonic_ms;

use super::News;
use crate::config::edit;

const FOLDER: &str = "calls";
const EXTENSION: &str = "json";

/// Leaves news of a call. A failure loses only the record, so it does not stop the call.
pub fn leave(session_folder: &Path, news: &News) {
    // The wall clock may be set back, so it only orders the news of one millisecond.
    let nanoseconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let name = format!("{:020}-{nanoseconds:020}-{}.{EXTENSION}", monotonic_ms(), news.record.entry.id);
    let file = session_folder.join(FOLDER).join(name);
    let _ = serde_json::to_string(news).map(|text| edit::replace(&file, &text));
}

/// Hands over what hooks have left, oldest first, and deletes each once `take` has stored it.
pub fn drain(session_folder: &Path, mut take: impl FnMut(News) -> anyhow::Result<()>) {
    let entries = std::fs::read_dir(session_folder.join(FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == EXTENSION));
    files.sort();
    for file in files {
        let news = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if news.map_or(Ok(()), &mut take).is_err() {
            return;
        }
        let _ = std::fs::remove_file(file);
    }
}
