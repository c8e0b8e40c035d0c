//! The transcripts of all the conversations that a session has had. They are noted in its folder, so a later daemon
//! still knows those that were cleared or closed.

use std::{
    fs::OpenOptions,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sayso_system::clock::unix_ms;
use serde_json::{Value, json};

use super::{growing_file::JsonLines, time};
use crate::Run;

/// Each line is an object with `since_ms` or `transcript_path`. An agent's hook may add its payload as a line.
pub const NOTE: &str = "transcripts-followed";

pub struct Followed {
    note: JsonLines,
    paths: Vec<PathBuf>,
    latest: Option<PathBuf>,
    since_ms: i64,
}

impl Followed {
    /// Notes when a new session began, though it may go on with an older conversation.
    pub fn begin(run: &Run) -> Result<()> {
        let note = run.places.folder.join(NOTE);
        let has_run_before = run.resumes && super::noted_home(&run.places.folder).is_some();
        if has_run_before || note.exists() {
            return Ok(());
        }
        append(&note, &json!({"since_ms": unix_ms()})).with_context(|| format!("cannot write {}", note.display()))
    }

    pub fn new(session_folder: &Path) -> Self {
        Self { note: JsonLines::new(session_folder.join(NOTE)), paths: Vec::new(), latest: None, since_ms: 0 }
    }

    /// Takes in what has been noted since the last call.
    pub fn catch_up(&mut self) {
        for line in self.note.read_new().collect::<Vec<_>>() {
            self.since_ms = line["since_ms"].as_i64().unwrap_or(self.since_ms);
            if let Some(path) = line["transcript_path"].as_str() {
                self.take(path.as_ref());
            }
        }
    }

    /// Notes a transcript, unless it is known.
    pub fn add(&mut self, path: &Path) {
        self.catch_up();
        if !self.paths.iter().any(|known| known == path) {
            if let Err(error) = append(&self.note.path, &json!({"transcript_path": path.to_string_lossy()})) {
                tracing::warn!("cannot write {}: {error}", self.note.path.display());
            }
            self.take(path);
        }
    }

    fn take(&mut self, path: &Path) {
        if !self.paths.iter().any(|known| known == path) {
            self.paths.push(path.into());
        }
        self.latest = Some(path.into());
    }

    /// Gives each transcript once, in the order in which they were first noted.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn latest(&self) -> Option<&Path> {
        self.latest.as_deref()
    }

    /// Says whether a transcript's line is older than the session, as in a conversation that began without sayso.
    pub fn is_earlier(&self, line: &Value) -> bool {
        time(&line["timestamp"]).is_some_and(|at| at < self.since_ms)
    }
}

fn append(note: &Path, line: &Value) -> std::io::Result<()> {
    OpenOptions::new().create(true).append(true).open(note)?.write_all(format!("{line}\n").as_bytes())
}
