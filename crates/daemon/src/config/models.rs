//! The tables about models: the endpoints of the judge and the briefs, and what tokens cost.

use std::{collections::BTreeMap, time::Duration};

use sayso_protocol::Usage;
use sayso_system::values::{Span, WholePath};
use serde::Deserialize;

use super::web::web_url;

pub const MAX_SCORE: u8 = 3;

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

    /// Fills in dollars where the agent gave only tokens.
    pub fn estimate(&self, usage: Usage, model: Option<&str>) -> Usage {
        let estimate = || {
            let (price, cached) = (self.of(model?)?, usage.cached_tokens.unwrap_or(0));
            let fresh = usage.input_tokens?.saturating_sub(cached);
            let parts = [
                (fresh, price.input),
                (cached, price.cached.unwrap_or(price.input)),
                (usage.output_tokens?, price.output),
            ];
            Some(parts.iter().map(|(tokens, price)| *tokens as f64 * price.0 / 1e6).sum())
        };
        match usage.cost_usd.is_none().then(estimate).flatten() {
            Some(cost) => Usage { cost_usd: Some(cost), cost_estimated: true, ..usage },
            None => usage,
        }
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
