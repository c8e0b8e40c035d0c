//! What an agent has used, kept apart by model so that each step gets its own model's price.

use std::collections::BTreeMap;

use sayso_protocol::{ContextUse, PlanLimit, Usage};

/// One call to a model.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The model that answered. Without it, the step is priced as the session's model.
    pub model: Option<String>,
    /// All the input tokens, including those read from a cache and those written to one.
    pub input: Option<u64>,
    /// The input tokens that were read from a cache.
    pub cached: Option<u64>,
    /// The input tokens that were written to a cache for the usual time, which is five minutes at Anthropic.
    pub cache_write: Option<u64>,
    /// The input tokens that were written to a cache for an hour. They are no part of `cache_write`.
    pub cache_write_1h: Option<u64>,
    pub output: Option<u64>,
    /// The agent's own dollars for this step.
    pub cost: Option<f64>,
}

/// Tokens by how they are priced. No token is counted in two fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub fresh: u64,
    pub cached: u64,
    pub cache_write: u64,
    pub cache_write_1h: u64,
    pub output: u64,
}

/// The sum of an agent's steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spending {
    /// The steps and tokens of all models, and those dollars that the agent has given itself.
    pub total: Usage,
    /// For each model, the tokens that the agent's own dollars do not cover.
    pub unpriced: BTreeMap<Option<String>, Tokens>,
    /// It counts from the agent's latest launch, so the daemon adds what the session used before it was resumed.
    /// Otherwise it must count the whole session.
    pub is_since_launch: bool,
    /// What the newest step of the conversation that is shown took. A subagent has a context of its own.
    pub context: Option<ContextUse>,
    pub plan_limits: Vec<PlanLimit>,
}

impl Step {
    /// Gives what the conversation holds after this step, which is its input and its output.
    pub fn context(&self) -> Option<ContextUse> {
        Some(ContextUse { tokens: self.input?.saturating_add(self.output.unwrap_or(0)), window: None })
    }

    pub fn add_to(self, spending: &mut Spending) {
        // Agents write 0 for a model whose price they do not know.
        let (cost, total) = (self.cost.filter(|cost| *cost > 0.0), &mut spending.total);
        total.add_step(self.input, self.output, cost);
        total.cached_tokens = total.cached_tokens.into_iter().chain(self.cached).reduce(u64::saturating_add);
        if cost.is_some() || self.input.or(self.output).is_none() {
            return;
        }
        let [input, cached, cache_write, cache_write_1h, output] =
            [self.input, self.cached, self.cache_write, self.cache_write_1h, self.output].map(|it| it.unwrap_or(0));
        let fresh = [cached, cache_write, cache_write_1h].into_iter().fold(input, u64::saturating_sub);
        let sum = spending.unpriced.entry(self.model).or_default();
        for (sum, more) in [
            (&mut sum.fresh, fresh),
            (&mut sum.cached, cached),
            (&mut sum.cache_write, cache_write),
            (&mut sum.cache_write_1h, cache_write_1h),
            (&mut sum.output, output),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}

impl Spending {
    /// Takes the agent's own dollars for all the steps added so far. Steps that are added later are priced on top.
    pub fn set_own_dollars(&mut self, dollars: f64) {
        if dollars.is_finite() && dollars > 0.0 {
            self.total.cost_usd = Some(dollars);
            self.unpriced.clear();
        }
    }
}
