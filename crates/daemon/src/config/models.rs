//! The tables about models: the endpoints of the judge and the briefs, and what tokens cost.

use std::{collections::BTreeMap, time::Duration};

use sayso_agents::{Spending, Tokens};
use sayso_protocol::Usage;
use sayso_system::values::{Span, WholePath};
use serde::Deserialize;

use super::web::web_url;

pub const MAX_SCORE: u8 = 3;
/// Unless a price says otherwise, a write to a cache costs this many times the input price, as it does at Anthropic.
const CACHE_WRITE_FACTOR: f64 = 1.25;
const CACHE_WRITE_1H_FACTOR: f64 = 2.0;

/// An OpenAI-compatible endpoint.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: Address,
    pub model: String,
    pub key: Option<String>,
    pub key_file: Option<WholePath>,
    #[serde(default = "default_timeout")]
    pub timeout: Span,
    /// The least confidence at which the judge allows a call.
    #[serde(default)]
    pub allow_at: Score,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "i64")]
pub struct Score(pub u8);

/// The price of each model, by its name in lower case. A name that ends in `*` stands for all that begin so.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Prices(pub BTreeMap<String, Price>);

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: PerMillion,
    output: PerMillion,
    cached: Option<PerMillion>,
    cache_write: Option<PerMillion>,
    cache_write_1h: Option<PerMillion>,
}

/// An agent's usage with its dollars.
pub struct Priced {
    pub usage: Usage,
    /// The model for want of whose price the dollars are unknown.
    pub unpriced_model: Option<String>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
struct PerMillion(f64);

fn default_timeout() -> Span {
    Span(Duration::from_secs(20))
}

impl Prices {
    pub fn of(&self, model: &str) -> Option<&Price> {
        let model = model.to_lowercase();
        let covers = |name: &String| name.strip_suffix('*').is_some_and(|start| model.starts_with(start));
        self.0
            .get(&model)
            .or_else(|| Some(self.0.iter().filter(|(name, _)| covers(name)).max_by_key(|(name, _)| name.len())?.1))
    }

    /// Adds to the agent's own dollars those of the tokens that they do not cover, each at its own model's price.
    /// `current` stands for the model of a step that names none.
    pub fn estimate(&self, Spending { total, unpriced, .. }: &Spending, current: Option<&str>) -> Priced {
        let mut usage = *total;
        for (model, tokens) in unpriced {
            let model = model.as_deref().or(current);
            match model.and_then(|model| self.of(model)) {
                Some(price) => {
                    *usage.cost_usd.get_or_insert(0.0) += price.of(tokens);
                    usage.cost_estimated = true;
                }
                // An agent that gives dollars itself either counts these later, or takes them to be free.
                None if total.cost_usd.is_some() || *tokens == Tokens::default() => {}
                None => return Priced { usage: *total, unpriced_model: model.map(Into::into) },
            }
        }
        Priced { usage, unpriced_model: None }
    }
}

impl Price {
    fn of(&self, tokens: &Tokens) -> f64 {
        let or_input = |price: Option<PerMillion>, factor: f64| price.map_or(self.input.0 * factor, |price| price.0);
        let parts = [
            (tokens.fresh, self.input.0),
            (tokens.cached, or_input(self.cached, 1.0)),
            (tokens.cache_write, or_input(self.cache_write, CACHE_WRITE_FACTOR)),
            (tokens.cache_write_1h, or_input(self.cache_write_1h, CACHE_WRITE_1H_FACTOR)),
            (tokens.output, self.output.0),
        ];
        parts.iter().map(|(tokens, price)| *tokens as f64 * price / 1e6).sum()
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        web_url(&text)
            .map(|url| Self(url.as_str().trim_end_matches('/').into()))
            .ok_or("url takes one such as \"http://127.0.0.1:8080/v1\"")
    }
}

impl Default for Score {
    fn default() -> Self {
        Self(MAX_SCORE)
    }
}

impl TryFrom<i64> for Score {
    type Error = &'static str;

    fn try_from(number: i64) -> Result<Self, Self::Error> {
        u8::try_from(number)
            .ok()
            .filter(|score| (1..=MAX_SCORE).contains(score))
            .map(Self)
            .ok_or("allow_at takes 1, 2 or 3")
    }
}

impl TryFrom<f64> for PerMillion {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        (dollars.is_finite() && dollars >= 0.0)
            .then_some(Self(dollars))
            .ok_or("a price is 0 or more dollars for a million tokens")
    }
}
