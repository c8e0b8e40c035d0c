//! Adds up the usage in the transcripts that hooks have named.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use serde_json::Value;

use crate::{
    seam::describe::{list, text},
    transcript::{
        growing_file::JsonLines,
        steps::{self, Spending, Step, tokens},
    },
};

#[derive(Default)]
pub struct Meter {
    transcripts: Vec<JsonLines>,
    /// A message has a line for each of its blocks.
    messages: HashMap<String, Step>,
    calls: HashSet<String>,
}

impl Meter {
    pub fn follow(&mut self, transcript: Option<PathBuf>) {
        let new = transcript.filter(|path| self.transcripts.iter().all(|known| known.path != *path));
        self.transcripts.extend(new.map(JsonLines::new));
    }

    pub fn knows_call(&self, id: &Value) -> bool {
        id.as_str().is_none_or(|id| self.calls.contains(id))
    }

    pub fn usage(&mut self) -> Spending {
        for entry in self.transcripts.iter_mut().flat_map(JsonLines::read_new) {
            let (message, counts) = (&entry["message"], &entry["message"]["usage"]);
            self.calls.extend(list(&message["content"]).iter().filter_map(|block| text(&block["id"])));
            let step = Step {
                input: tokens(counts, &["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens"]),
                cached: tokens(counts, &["/cache_read_input_tokens"]).or(Some(0)),
                output: tokens(counts, &["/output_tokens"]),
                ..Step::default()
            };
            let from_model = entry["type"] == "assistant" && message["model"] != "<synthetic>";
            self.messages.extend(text(&message["id"]).filter(|_| from_model).map(|id| (id, step)));
        }
        steps::total(&self.messages)
    }
}
