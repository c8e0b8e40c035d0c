//! The messages that the server has accepted, until its transcript has them.
//!
//! A message in mid-turn waits in the server's memory for the model's next step, and an interrupt throws it away. So
//! each is noted in the session's folder, and given to the server again if its turn ends that way.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::transcript::growing_file::JsonLines;

const FILE: &str = "codex-steered.json";

pub struct Steered {
    file: PathBuf,
    /// Oldest first.
    pub all: Vec<Accepted>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Accepted {
    pub id: String,
    pub text: String,
    pub mark: Mark,
    /// The turn that it joined, or `None` once the server that ran that turn is gone.
    pub turn: Option<String>,
    /// The turn was already running, so the message may wait for long, and counts as taken meanwhile.
    pub is_late: bool,
}

/// Where a conversation's transcript stood before a message went.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub thread: String,
    pub transcript: PathBuf,
    pub length: u64,
}

/// What the transcript says of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    Recorded,
    /// Its turn was interrupted first.
    Dropped,
    /// Its turn ran to the end without it, as when a hook of the user's blocks it.
    PassedOver,
    Unseen,
}

impl Mark {
    pub fn trace(&self, id: &str, turn: Option<&str>) -> Trace {
        let mut lines = JsonLines::from_byte(self.transcript.clone(), self.length);
        lines.read_new().find_map(|line| trace_in(&line["payload"], id, turn)).unwrap_or(Trace::Unseen)
    }
}

fn trace_in(event: &Value, id: &str, turn: Option<&str>) -> Option<Trace> {
    let is_its_turn = turn.is_some_and(|turn| event["turn_id"] == turn);
    match event["type"].as_str()? {
        "item_completed" if event["item"]["client_id"] == id => Some(Trace::Recorded),
        "turn_aborted" if is_its_turn => Some(Trace::Dropped),
        "task_complete" if is_its_turn => Some(Trace::PassedOver),
        _ => None,
    }
}

impl Accepted {
    pub fn trace(&self) -> Trace {
        match self.mark.trace(&self.id, self.turn.as_deref()) {
            Trace::Unseen if self.turn.is_none() => Trace::Dropped,
            trace => trace,
        }
    }
}

impl Steered {
    pub fn open(session_folder: &Path) -> Self {
        let file = session_folder.join(FILE);
        let all = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { file, all: all.unwrap_or_default() }
    }

    /// Notes that a new server is about to start, which has none of the messages.
    ///
    /// One that did not count as taken is the outbox's to send again. With no transcript, one may well have arrived.
    pub fn outlive_their_server(mut self) {
        if !self.all.is_empty() {
            self.all.retain(|message| message.is_late && message.mark.transcript.is_absolute());
            self.all.iter_mut().for_each(|message| message.turn = None);
            self.save();
        }
    }

    /// Adds a message, or takes its new turn.
    pub fn put(&mut self, message: Accepted) {
        match self.all.iter_mut().find(|known| known.id == message.id) {
            Some(known) => *known = Accepted { is_late: known.is_late || message.is_late, ..message },
            None => self.all.push(message),
        }
        self.save();
    }

    /// Forgets the messages that need no more care, and gives those that must go again.
    pub fn sift(&mut self) -> Vec<Accepted> {
        let (before, mut dropped) = (self.all.len(), Vec::new());
        self.all.retain(|message| {
            let trace = message.trace();
            dropped.extend((trace == Trace::Dropped).then(|| message.clone()));
            matches!(trace, Trace::Dropped | Trace::Unseen)
        });
        if self.all.len() < before {
            self.save();
        }
        dropped
    }

    fn save(&self) {
        let new = self.file.with_extension("new");
        let written = serde_json::to_vec(&self.all).map_err(Into::into).and_then(|bytes| std::fs::write(&new, bytes));
        if let Err(error) = written.and_then(|()| std::fs::rename(&new, &self.file)) {
            tracing::warn!("cannot write {}: {error}", self.file.display());
        }
    }
}

#[test]
fn a_message_goes_again_only_if_an_interrupt_or_the_end_of_its_server_kept_it_out_of_the_transcript() {
    use serde_json::json;
    let recorded = json!({"payload": {"type": "item_completed", "item": {"client_id": "a"}}});
    let end = |kind: &str, turn: &str| json!({"payload": {"type": kind, "turn_id": turn}});
    for (lines, is_relaunched, goes_again, is_kept) in [
        (vec![end("turn_aborted", "earlier")], false, false, true),
        (vec![end("turn_aborted", "u")], false, true, true),
        (vec![recorded.clone(), end("turn_aborted", "u")], false, false, false),
        (vec![end("task_complete", "u")], false, false, false),
        (vec![], true, true, true),
        (vec![recorded], true, false, false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mark = Mark { transcript: folder.path().join("rollout"), ..Mark::default() };
        std::fs::write(&mark.transcript, crate::testing::messages::as_lines(&lines)).unwrap();
        let message = Accepted { id: "a".into(), text: "hi".into(), mark, turn: Some("u".into()), is_late: true };
        Steered::open(folder.path()).put(message);
        if is_relaunched {
            Steered::open(folder.path()).outlive_their_server();
        }
        let again = Steered::open(folder.path()).sift();
        assert_eq!((again.len(), Steered::open(folder.path()).all.len()), (goes_again.into(), is_kept.into()));
    }
}

#[test]
fn only_a_message_that_counted_as_taken_goes_again_after_a_resume() {
    let folder = tempfile::tempdir().unwrap();
    let (mut steered, known) = (Steered::open(folder.path()), folder.path().join("rollout"));
    for (id, is_late, transcript) in [
        ("late", true, known.clone()),
        ("late", false, known.clone()),
        ("unsent", false, known),
        ("untraceable", true, PathBuf::new()),
    ] {
        let mark = Mark { transcript, ..Mark::default() };
        steered.put(Accepted { id: id.into(), text: "hi".into(), mark, turn: Some("u".into()), is_late });
    }
    steered.outlive_their_server();
    assert_eq!(Steered::open(folder.path()).sift().iter().map(|it| &it.id).collect::<Vec<_>>(), ["late"]);
}
