//! The conversations that Codex has kept for a folder.

use std::{
    collections::BTreeMap,
    fs::{File, TryLockError},
    path::Path,
};

use sayso_protocol::Adoptable;
use serde_json::Value;

use super::rollouts;
use crate::{
    Run,
    transcript::{growing_file::JsonLines, kept, sources::joined},
};

pub fn list(run: &Run) -> Vec<Adoptable> {
    let (home, mut found) = (run.home_folder("CODEX_HOME", ".codex"), BTreeMap::<String, Adoptable>::new());
    for part in rollouts::all(&home.join("sessions")).filter_map(|file| describe(&file, &run.places.cwd)) {
        let running = is_open(&home, &part.id);
        // The newest part comes first, and the oldest has the first message.
        found
            .entry(part.id.clone())
            .and_modify(|it| it.task.clone_from(&part.task))
            .or_insert(Adoptable { running, ..part });
    }
    found.into_values().collect()
}

fn describe(file: &Path, cwd: &Path) -> Option<Adoptable> {
    let mut reader = JsonLines::new(file.into());
    let mut lines = reader.read_new();
    let about = lines.next()?["payload"].take();
    // The source of a subagent's conversation is an object.
    (kept::is_folder(&about["cwd"], cwd) && !about["source"].is_object()).then_some(())?;
    Some(kept::describe("codex", about["id"].as_str()?, &lines.find_map(|line| prompt(&line["payload"]))?, file))
}

fn prompt(payload: &Value) -> Option<String> {
    match payload["type"].as_str()? {
        "item_completed" if payload["item"]["type"] == "UserMessage" => Some(joined(&payload["item"]["content"])),
        "user_message" => payload["message"].as_str().map(Into::into),
        _ => None,
    }
}

/// Whoever has a conversation open holds the lock of its file in this folder.
fn is_open(home: &Path, id: &str) -> bool {
    let lock = File::open(home.join("thread-writer-locks").join(format!("{id}.lock")));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
