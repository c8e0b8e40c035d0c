//! The times at which sayso interrupted a session. Several agents record nothing of an interrupt that came before the
//! model had replied.

use std::{fs::File, io::Write, path::Path};

use sayso_system::clock::unix_ms;

/// This file in the session's folder has a line for each interrupt, in milliseconds since the Unix epoch.
const FILE: &str = "interrupts";

/// Notes that the session was interrupted just now. If that fails, only a mark in the chat is missing.
pub fn note_interrupt(session_folder: &Path) {
    let file = File::options().append(true).create(true).open(session_folder.join(FILE));
    if let Err(error) = file.and_then(|mut file| file.write_all(format!("{}\n", unix_ms()).as_bytes())) {
        tracing::debug!("an interrupt is not noted: {error}");
    }
}

pub fn noted(session_folder: &Path) -> Vec<i64> {
    let text = std::fs::read_to_string(session_folder.join(FILE)).unwrap_or_default();
    text.lines().filter_map(|line| line.parse().ok()).collect()
}
