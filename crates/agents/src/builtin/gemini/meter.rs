//! The model, steps and tokens, from the transcripts that hooks have named.

use std::{collections::HashMap, path::PathBuf};

use sayso_protocol::ContextUse;
use serde_json::Value;

use crate::{
    seam::describe::text,
    transcript::{
        growing_file::JsonLines,
        steps::{self, Spending, Step, tokens},
    },
};

#[derive(Default)]
pub struct Meter {
    transcripts: Vec<JsonLines>,
    /// The folder that holds the transcripts of the conversation's subagents.
    subagents: Option<PathBuf>,
    /// The steps by their message's id, because a message is written again each time it grows.
    messages: HashMap<String, Step>,
    context: Option<ContextUse>,
    pub model: Option<String>,
}

impl Meter {
    pub fn follow(&mut self, hook_payload: &Value) {
        let Some(transcript) = text(&hook_payload["transcript_path"]).map(PathBuf::from) else { return };
        self.follow_subagents();
        self.subagents = text(&hook_payload["session_id"]).map(|id| transcript.with_file_name(id));
        self.add(transcript);
    }

    fn follow_subagents(&mut self) {
        let found = self.subagents.as_ref().and_then(|folder| folder.read_dir().ok());
        found.into_iter().flatten().flatten().for_each(|entry| self.add(entry.path()));
    }

    fn add(&mut self, path: PathBuf) {
        if self.transcripts.iter().all(|known| known.path != path) {
            self.transcripts.push(JsonLines::new(path));
        }
    }

    /// Reads what is new, and shows each of the model's messages to `look` on the way.
    pub fn usage(&mut self, mut look: impl FnMut(&Value)) -> Spending {
        self.follow_subagents();
        for transcript in &mut self.transcripts {
            let is_main = transcript.path.parent().is_some_and(|folder| folder.ends_with("chats"));
            let replies = transcript.read_new().filter(|it| it["type"] == "gemini").inspect(&mut look);
            for message in replies.filter(|it| it["tokens"].is_object()) {
                let count = |pointers| tokens(&message["tokens"], pointers).or(Some(0));
                let [input, cached, output] =
                    [&["/input", "/tool"][..], &["/cached"], &["/output", "/thoughts"]].map(count);
                let model = text(&message["model"]);
                self.model = model.clone().filter(|_| is_main).or(self.model.take());
                let step = Step { model, input, cached, output, ..Step::default() };
                self.context = step.context().filter(|_| is_main).or(self.context);
                self.messages.extend(text(&message["id"]).map(|id| (id, step)));
            }
        }
        Spending { context: self.context, ..steps::total(&self.messages) }
    }
}
