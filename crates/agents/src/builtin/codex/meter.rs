//! Adds up the usage in Codex's transcripts, which also hold what happened while no daemon listened.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use sayso_protocol::ContextUse;
use serde_json::Value;

use super::{limits, transcript};
use crate::{
    CallEnd,
    seam::describe::text,
    transcript::{
        followed::Followed,
        growing_file::JsonLines,
        steps::{Spending, Step, tokens},
    },
};

pub struct Meter {
    /// The calls that have ended without running, until the next view takes them.
    pub call_ends: Vec<CallEnd>,
    followed: Followed,
    transcripts: HashMap<PathBuf, (JsonLines, Count)>,
    usage: Spending,
    /// The calls whose step is counted, and the responses that are.
    counted: HashSet<String>,
}

/// How far one transcript has been counted.
#[derive(Default)]
struct Count {
    /// The calls of the step that is being written.
    open_calls: Vec<String>,
    /// It has a record of each response. Without those, the counts at the end of each step are used.
    has_records: bool,
    /// This is repeated when only the rate limits change.
    last_count: Value,
    model: Option<String>,
    context: Option<ContextUse>,
}

impl Meter {
    pub fn new(session_folder: &Path) -> Self {
        Self {
            call_ends: Vec::new(),
            followed: Followed::new(session_folder),
            transcripts: HashMap::new(),
            usage: Spending::default(),
            counted: HashSet::new(),
        }
    }

    pub fn knows_call(&self, id: &Value) -> bool {
        id.as_str().is_none_or(|id| self.counted.contains(id))
    }

    /// Gives the usage in these transcripts, and in all that the session had before.
    pub fn usage<'a>(&mut self, paths: impl Iterator<Item = &'a str>) -> Spending {
        self.followed.catch_up();
        paths.for_each(|path| self.followed.add(path.as_ref()));
        for path in self.followed.paths() {
            let new = || (JsonLines::new(path.clone()), Count::default());
            let (lines, count) = self.transcripts.entry(path.clone()).or_insert_with(new);
            for line in lines.read_new().filter(|line| !self.followed.is_earlier(line)) {
                self.call_ends.extend(transcript::call_end(&line));
                count.context = limits::context(&line).or(count.context);
                if let Some(limits) = limits::of_plan(&line) {
                    self.usage.plan_limits = limits;
                }
                if let Some(step) = count.take(&line) {
                    self.counted.extend(count.open_calls.drain(..));
                    if text(&line["payload"]["response_id"]).is_none_or(|response| self.counted.insert(response)) {
                        step.add_to(&mut self.usage);
                    }
                }
            }
        }
        self.usage.clone()
    }

    /// Says how full the context is of the conversation with this transcript.
    pub fn context(&self, transcript: &str) -> Option<ContextUse> {
        self.transcripts.get(Path::new(transcript))?.1.context
    }
}

impl Count {
    /// Gives the step that this line accounts for.
    fn take(&mut self, line: &Value) -> Option<Step> {
        let payload = &line["payload"];
        let counts = match (line["type"].as_str()?, payload["type"].as_str().unwrap_or_default()) {
            ("turn_context", _) => {
                self.model = text(&payload["model"]);
                return None;
            }
            ("response_item", kind) if kind.ends_with("_call") => {
                self.open_calls.extend(text(&payload["call_id"]));
                return None;
            }
            ("token_usage_record", _) => {
                self.has_records = true;
                &payload["usage"]
            }
            (_, "token_count") if !self.has_records && payload["info"].is_object() => {
                let is_new = std::mem::replace(&mut self.last_count, payload["info"].clone()) != payload["info"];
                is_new.then_some(&payload["info"]["last_token_usage"])?
            }
            _ => return None,
        };
        let count = |pointer| tokens(counts, &[pointer]);
        Some(Step {
            model: text(&payload["model"]).or(self.model.clone()),
            input: count("/input_tokens"),
            cached: count("/cached_input_tokens"),
            cache_write: count("/cache_write_input_tokens"),
            output: count("/output_tokens"),
            ..Step::default()
        })
    }
}

#[test]
fn each_response_counts_once_under_its_own_model_also_for_a_later_daemon() {
    use serde_json::json;
    let usage = json!({"input_tokens": 90, "cached_input_tokens": 20, "cache_write_input_tokens": 30});
    let record = |id: &str, model: &str| json!({"type": "token_usage_record", "payload": {"response_id": id, "model": model, "usage": usage}});
    let repeat = json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"last_token_usage": usage}}});
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rollout");
    let lines = [record("a", "big"), repeat, record("b", "small"), record("b", "small")];
    std::fs::write(&file, crate::testing::messages::as_lines(&lines)).unwrap();
    let spending = Meter::new(folder.path()).usage(file.to_str().into_iter());
    let small = spending.unpriced[&Some("small".into())];
    assert_eq!((spending.total.steps, small.fresh, small.cached, small.cache_write), (Some(2), 40, 20, 30));
    assert_eq!(Meter::new(folder.path()).usage(std::iter::empty()), spending);
}
