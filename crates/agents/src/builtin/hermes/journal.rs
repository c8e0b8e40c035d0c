//! What the plugin wrote down, which covers the time in which no daemon listened.

use std::{
    collections::HashSet,
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    CallEnd, CallName, Ending, Spending,
    seam::describe::text,
    transcript::{
        growing_file::JsonLines,
        steps::{Step, tokens},
    },
};

pub fn file(session_folder: &Path) -> PathBuf {
    session_folder.join("hermes-journal.jsonl")
}

/// Marks a new run in the journal, which goes on through a resume.
pub fn start_run(session_folder: &Path) -> std::io::Result<()> {
    let mut journal = File::options().create(true).append(true).mode(0o600).open(file(session_folder))?;
    // The first newline ends a line that a kill cut short.
    journal.write_all(b"\n{\"kind\": \"launch\"}\n")
}

pub struct Journal {
    lines: JsonLines,
    pub known: Known,
}

#[derive(Default)]
pub struct Known {
    /// What this run has used. The plugin of an earlier release keeps no journal, and then this is `None`.
    pub usage: Option<Spending>,
    /// The ids of the messages that Hermes has taken.
    pub messages: HashSet<String>,
    /// The ids of those that have left its queue to begin a turn.
    pub begun: HashSet<String>,
    /// The calls that did not run, until a view has reported them.
    pub call_ends: Vec<CallEnd>,
}

impl Journal {
    pub fn of(session_folder: &Path) -> Self {
        Self { lines: JsonLines::new(file(session_folder)), known: Known::default() }
    }

    pub fn catch_up(&mut self) -> &mut Known {
        self.lines.read_new().for_each(|line| self.known.take(&line));
        &mut self.known
    }
}

impl Known {
    fn take(&mut self, line: &Value) {
        match (line["kind"].as_str(), text(&line["id"])) {
            (Some("launch"), _) => self.usage = Some(Spending { is_since_launch: true, ..Spending::default() }),
            (Some("step"), _) => self.usage.iter_mut().for_each(|usage| step(line).add_to(usage)),
            (Some("message"), Some(id)) => drop(self.messages.insert(id)),
            (Some("begun"), Some(id)) => drop(self.begun.insert(id)),
            (Some("not run"), Some(id)) => {
                let ending = match line["by"].as_str() {
                    Some("desk") => Ending::RefusedAtDesk,
                    Some("timeout" | "withdrawn") => Ending::Dropped,
                    _ => Ending::Stopped,
                };
                self.call_ends.push(CallEnd { call: CallName::Id(id), ending, at: line["at"].as_i64() });
            }
            _ => {}
        }
    }
}

fn step(line: &Value) -> Step {
    Step {
        model: text(&line["model"]),
        input: tokens(line, &["/input_tokens", "/cache_read_tokens", "/cache_write_tokens"]),
        cached: tokens(line, &["/cache_read_tokens"]),
        cache_write: tokens(line, &["/cache_write_tokens"]),
        output: tokens(line, &["/output_tokens"]),
        cost: line["cost"].as_f64(),
        ..Step::default()
    }
}

#[test]
fn each_step_keeps_its_own_model_and_a_launch_counts_anew() {
    use serde_json::json;
    let step = |model| json!({"kind": "step", "model": model, "input_tokens": 5, "cache_write_tokens": 2});
    let (mut known, launch) = (Known::default(), json!({"kind": "launch"}));
    [launch.clone(), step("old"), launch, step("small"), step("large")].iter().for_each(|line| known.take(line));
    let usage = known.usage.unwrap();
    assert_eq!((usage.total.steps, usage.total.input_tokens, usage.is_since_launch), (Some(2), Some(14), true));
    assert_eq!(usage.unpriced.values().map(|it| (it.fresh, it.cache_write)).collect::<Vec<_>>(), [(5, 2); 2]);
}
