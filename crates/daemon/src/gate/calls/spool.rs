//! The calls that hooks saw while no daemon ran. Each is a file in the session's folder until a daemon takes it in.

use std::path::{Path, PathBuf};

use sayso_system::clock::monotonic_ms;

use super::Record;
use crate::config::edit;

const FOLDER: &str = "calls";
const EXTENSION: &str = "json";

/// Leaves news of a call. A failure loses only the record, so it does not stop the call.
pub fn leave(session_folder: &Path, record: &Record) {
    // Within one millisecond, the end of a call still sorts after its start.
    let name = format!("{:020}-{}-{}.{EXTENSION}", monotonic_ms(), u8::from(record.has_run()), record.entry.id);
    let file = session_folder.join(FOLDER).join(name);
    let _ = serde_json::to_string(record).map(|text| edit::replace(&file, &text));
}

/// Hands over what hooks have left, oldest first, and deletes each once `take` has stored it.
pub fn drain(session_folder: &Path, mut take: impl FnMut(Record) -> anyhow::Result<()>) {
    let entries = std::fs::read_dir(session_folder.join(FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == EXTENSION));
    files.sort();
    for file in files {
        let record = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if record.map_or(Ok(()), &mut take).is_err() {
            return;
        }
        let _ = std::fs::remove_file(file);
    }
}
