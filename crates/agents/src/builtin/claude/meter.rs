//! Adds up the usage in the lines of Claude Code's transcripts.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    seam::describe::{list, text},
    transcript::{
        steps::{Spending, Step, tokens},
        time,
    },
};

#[derive(Default)]
pub struct Meter {
    /// By the id of their message, which has a line for each of its blocks and is copied into a fork.
    steps: BTreeMap<String, Counted>,
    /// By the transcript of their conversation.
    figures: BTreeMap<PathBuf, Figure>,
    /// The conversations that had steps before this session, which their figures include.
    older: HashSet<PathBuf>,
    calls: HashSet<String>,
    sum: Option<Spending>,
}

struct Counted {
    conversation: PathBuf,
    at_ms: i64,
    step: Step,
}

/// Claude Code's own sum for a conversation and its subagents, which it writes when it leaves that conversation.
struct Figure {
    dollars: f64,
    output_tokens: u64,
    at_ms: i64,
}

impl Meter {
    pub fn knows_call(&self, id: &Value) -> bool {
        id.as_str().is_none_or(|id| self.calls.contains(id))
    }

    /// Takes a line of this conversation, or of one of its subagents.
    pub fn take(&mut self, conversation: &Path, line: &Value) {
        let message = &line["message"];
        if let Some(figure) = figure(line) {
            self.figures.insert(conversation.into(), figure);
            self.sum = None;
        } else if let Some(id) = text(&message["id"]).filter(|_| is_step(line)) {
            self.calls.extend(list(&message["content"]).iter().filter_map(|block| text(&block["id"])));
            let at_ms = time(&line["timestamp"]).unwrap_or(i64::MAX);
            let counted = || Counted { conversation: conversation.into(), at_ms, step: Step::default() };
            self.steps.entry(id).or_insert_with(counted).step = step(message);
            self.sum = None;
        }
    }

    /// Takes a line that is older than the session.
    pub fn pass_over(&mut self, conversation: &Path, line: &Value) {
        if is_step(line) {
            self.older.insert(conversation.into());
        }
    }

    pub fn usage(&mut self) -> Spending {
        let sum = self.sum.take().unwrap_or_else(|| self.add_up());
        self.sum.insert(sum).clone()
    }

    fn add_up(&self) -> Spending {
        let (mut spending, mut dollars) = (Spending::default(), 0.0);
        let mut rest: Vec<&Counted> = self.steps.values().collect();
        for (conversation, figure) in self.figures.iter().filter(|(it, _)| !self.older.contains(*it)) {
            let covers = |it: &&Counted| it.conversation == *conversation && it.at_ms <= figure.at_ms;
            // A figure lacks the steps of an earlier run that was killed.
            if rest.iter().copied().filter(covers).filter_map(|it| it.step.output).sum::<u64>() <= figure.output_tokens
            {
                rest.extract_if(.., |it| covers(it)).for_each(|it| it.step.clone().add_to(&mut spending));
                dollars += figure.dollars;
            }
        }
        spending.set_own_dollars(dollars);
        rest.into_iter().for_each(|it| it.step.clone().add_to(&mut spending));
        spending
    }
}

pub fn is_step(line: &Value) -> bool {
    line["type"] == "assistant" && line["message"]["model"] != "<synthetic>"
}

pub fn step(message: &Value) -> Step {
    let count = |pointers: &[&str]| tokens(&message["usage"], pointers);
    let for_an_hour = count(&["/cache_creation/ephemeral_1h_input_tokens"]);
    Step {
        model: text(&message["model"]),
        input: count(&["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens"]),
        cached: count(&["/cache_read_input_tokens"]).or(Some(0)),
        cache_write: count(&["/cache_creation_input_tokens"]).map(|all| all.saturating_sub(for_an_hour.unwrap_or(0))),
        cache_write_1h: for_an_hour,
        output: count(&["/output_tokens"]),
        cost: None,
    }
}

fn figure(line: &Value) -> Option<Figure> {
    // For a model that it does not know, Claude Code guesses a price.
    let is_figure = line["type"] == "cost-state" && line["hasUnknownModelCost"] != true;
    let dollars = line["totalCostUSD"].as_f64().filter(|dollars| is_figure && *dollars > 0.0)?;
    let outputs = line["modelUsage"].as_object()?.values().filter_map(|model| model["outputTokens"].as_u64());
    let at_ms = line["startTime"].as_i64()?.checked_add(line["totalDuration"].as_i64()?)?;
    Some(Figure { dollars, output_tokens: outputs.fold(0, u64::saturating_add), at_ms })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reply(model: &str, second: u8) -> Value {
        let usage = json!({
            "input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 700, "output_tokens": 5,
            "cache_creation": {"ephemeral_1h_input_tokens": 300},
        });
        let message = json!({"id": format!("m{second}"), "model": model, "usage": usage});
        json!({"type": "assistant", "timestamp": format!("1970-01-01T00:00:0{second}Z"), "message": message})
    }

    fn own_figure(output: u64) -> Value {
        let models = json!({"big": {"outputTokens": output}});
        json!({"type": "cost-state", "totalCostUSD": 2.5, "startTime": 0, "totalDuration": 2500, "modelUsage": models})
    }

    fn after(lines: &[Value]) -> Meter {
        let mut meter = Meter::default();
        lines.iter().for_each(|line| meter.take(Path::new("a"), line));
        meter
    }

    #[test]
    fn each_message_counts_once_under_its_own_model_with_its_cache_writes_apart() {
        let spending = after(&[reply("big", 1), reply("big", 1), reply("small", 2)]).usage();
        let big = spending.unpriced[&Some("big".into())];
        assert_eq!([big.fresh, big.cached, big.cache_write, big.cache_write_1h, big.output], [1, 20, 400, 300, 5]);
        assert_eq!((spending.unpriced[&Some("small".into())], spending.total.steps), (big, Some(2)));
    }

    #[test]
    fn its_own_figure_stands_for_the_steps_before_it_if_it_has_all_of_those_and_no_older_ones() {
        let lines = |output| [reply("big", 1), reply("big", 2), own_figure(output), reply("small", 3)];
        let priced = |mut meter: Meter| (meter.usage().total.cost_usd, meter.usage().unpriced.len());
        assert_eq!(priced(after(&lines(10))), (Some(2.5), 1));
        assert_eq!(priced(after(&lines(5))), (None, 2));
        let mut adopted = after(&lines(15));
        adopted.pass_over(Path::new("a"), &reply("big", 0));
        assert_eq!(priced(adopted), (None, 2));
    }
}
