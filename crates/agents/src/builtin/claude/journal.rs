//! Follows the transcripts of a session and of its subagents as they grow.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use sayso_protocol::ContextUse;

use super::{
    meter::{self, Meter},
    transcript,
    unanswered::{Prompt, Unanswered},
};
use crate::{
    CallEnd,
    seam::describe::text,
    transcript::{followed::Followed, growing_file::JsonLines},
};

pub struct Journal {
    pub followed: Followed,
    pub meter: Meter,
    /// The calls that have ended without running, until the next view takes them.
    pub call_ends: Vec<CallEnd>,
    /// The model of the newest reply, until the next view takes it.
    pub model: Option<String>,
    files: BTreeMap<PathBuf, JsonLines>,
    /// For each conversation, its last prompt if nothing has followed that.
    unanswered: BTreeMap<PathBuf, Unanswered>,
    /// For each conversation, what its newest step took, unless it has been compacted since.
    contexts: BTreeMap<PathBuf, Option<ContextUse>>,
}

impl Journal {
    pub fn new(session_folder: &Path) -> Self {
        Self {
            followed: Followed::new(session_folder),
            meter: Meter::default(),
            call_ends: Vec::new(),
            model: None,
            files: BTreeMap::new(),
            unanswered: BTreeMap::new(),
            contexts: BTreeMap::new(),
        }
    }

    pub fn catch_up(&mut self) {
        self.followed.catch_up();
        for main in self.followed.paths() {
            for path in transcript::of_subagents(main).into_iter().chain([main.clone()]) {
                let is_main = path == *main;
                for line in self.files.entry(path).or_insert_with_key(|it| JsonLines::new(it.clone())).read_new() {
                    if is_main && (meter::is_step(&line) || line["subtype"] == "compact_boundary") {
                        self.contexts.insert(main.clone(), meter::step(&line["message"]).context());
                    }
                    if self.followed.is_earlier(&line) {
                        self.meter.pass_over(main, &line);
                        continue;
                    }
                    self.meter.take(main, &line);
                    self.call_ends.extend(transcript::call_end(&line));
                    if is_main && meter::is_step(&line) {
                        self.model = text(&line["message"]["model"]);
                    }
                    if is_main {
                        self.unanswered.entry(main.clone()).or_default().take(&line);
                    }
                }
            }
        }
    }

    pub fn context(&self) -> Option<ContextUse> {
        *self.contexts.get(self.followed.latest()?)?
    }

    pub fn unanswered(&self) -> Option<&Prompt> {
        self.unanswered.get(self.followed.latest()?)?.prompt.as_ref()
    }
}
