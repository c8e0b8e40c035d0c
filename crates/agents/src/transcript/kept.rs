//! What every agent's list of its conversations has in common.

use std::{path::Path, time::UNIX_EPOCH};

use sayso_protocol::{Adoptable, text::shortened};

const MAX_TASK_CHARS: usize = 200;

/// Describes the conversation in this file, as one that nobody has open.
pub fn describe(agent: &str, id: &str, first_prompt: &str, file: &Path) -> Adoptable {
    let changed = file.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    let words: Vec<_> = first_prompt.split_whitespace().take(MAX_TASK_CHARS).collect();
    Adoptable {
        id: id.into(),
        agent: agent.into(),
        task: shortened(&words.join(" "), MAX_TASK_CHARS),
        updated_at: changed.map_or(0, |since| since.as_millis() as i64),
        running: false,
    }
}

/// Says whether a folder that a transcript names is this one, whose links have been followed.
pub fn is_folder(named: &serde_json::Value, folder: &Path) -> bool {
    named.as_str().map(Path::new).is_some_and(|it| it == folder || it.canonicalize().is_ok_and(|it| it == folder))
}
