//! A built-in list of rules, as hints use them.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Fit, Rule};
use crate::script::Call;

/// Only the rows for the program at hand are ever parsed.
pub struct RuleTable {
    rows: &'static [&'static str],
    by_program: OnceLock<Index>,
}

type Index = HashMap<&'static str, (Vec<&'static str>, OnceLock<Vec<Rule>>)>;

impl RuleTable {
    /// Each row holds one or more rules, with commas between them.
    pub const fn new(rows: &'static [&'static str]) -> Self {
        Self { rows, by_program: OnceLock::new() }
    }

    pub fn for_program(&self, program: &str) -> &[Rule] {
        let index = self.by_program.get_or_init(|| {
            let mut index = Index::new();
            for text in self.rows.iter().flat_map(|row| row.split(", ")) {
                index.entry(text.split(' ').next().unwrap_or(text)).or_default().0.push(text);
            }
            index
        });
        let Some((texts, rules)) = index.get(program) else { return &[] };
        rules.get_or_init(|| {
            let rules: Vec<Rule> = texts.iter().filter_map(|text| text.parse().ok()).collect();
            debug_assert_eq!(rules.len(), texts.len(), "a built-in rule for {program} is malformed");
            rules
        })
    }

    pub fn fit(&self, call: &Call) -> Fit {
        self.for_program(&call.program).iter().map(|rule| rule.fit(call)).max().unwrap_or(Fit::No)
    }

    pub fn matches(&self, call: &Call) -> bool {
        self.fit(call) == Fit::Yes
    }
}
