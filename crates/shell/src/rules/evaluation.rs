//! The decision on a whole command.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Fit, Rule, Rules};
use crate::programs::hazards;
use crate::script::{Call, Role, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Allow,
    Ask,
    Deny,
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evaluation {
    pub decision: Ruling,
    /// The rule that decided; of several allow rules, the first. None where ask is merely the default.
    pub rule: Option<String>,
    /// The simple command that decided, as it was written.
    pub part: Option<String>,
    pub why: String,
    /// A deny rule could match once the command runs, so a person must see it even where an agent would not ask.
    #[serde(skip)]
    pub may_be_denied: bool,
}

impl Evaluation {
    fn by_rule(decision: Ruling, rule: &Rule, call: &Call, why: String) -> Self {
        Self { decision, rule: Some(rule.to_string()), part: Some(call.source.to_string()), why, may_be_denied: false }
    }

    fn by_default(call: Option<&Call>, why: impl Into<String>) -> Self {
        Self {
            decision: Ruling::Ask,
            rule: None,
            part: call.map(|call| call.source.to_string()),
            why: why.into(),
            may_be_denied: false,
        }
    }
}

impl Rules {
    /// Evaluates every simple command that the script would run.
    pub fn evaluate(&self, script: &Script) -> Evaluation {
        let mut evaluation = self.evaluate_calls(script);
        if evaluation.decision == Ruling::Ask && evaluation.rule.is_none() && !evaluation.may_be_denied {
            evaluation.may_be_denied = !self.deny.is_empty() && !script.is_literal() && self.mentions_denied(script);
        }
        evaluation
    }

    /// In a command that was not understood, a deny rule's leading words are suspect wherever they stand.
    fn mentions_denied(&self, script: &Script) -> bool {
        let mut unseen: HashSet<&str> = self.deny.iter().flat_map(Rule::leading_words).flat_map(plain_words).collect();
        let text = script.text.to_ascii_lowercase();
        for text in [&text.replace("\\\n", "").replace(['\'', '"', '\\'], ""), &text, &script.text] {
            plain_words(text).for_each(|word| _ = unseen.remove(word));
        }
        self.deny.iter().any(|rule| rule.leading_words().flat_map(plain_words).all(|word| !unseen.contains(word)))
    }

    fn evaluate_calls(&self, script: &Script) -> Evaluation {
        let mut possible = None;
        for (decision, rules) in [(Ruling::Deny, &self.deny), (Ruling::Ask, &self.ask)] {
            for (call, rule) in script.calls.iter().flat_map(|call| rules.iter().map(move |rule| (call, rule))) {
                match rule.fit(call) {
                    Fit::Yes => {
                        let why = format!("the {decision} rule `{rule}` matches");
                        return Evaluation::by_rule(decision, rule, call, why);
                    }
                    Fit::Maybe => possible = possible.or(Some((decision, rule, call))),
                    Fit::No => {}
                }
            }
        }
        let may_be_denied = possible.is_some_and(|(decision, ..)| decision == Ruling::Deny);
        if let Some(why) = &script.doubt {
            return Evaluation { may_be_denied, ..Evaluation::by_default(None, why) };
        }
        if let Some((decision, rule, call)) = possible {
            let why = format!("the {decision} rule `{rule}` could match once it runs");
            return Evaluation { may_be_denied, ..Evaluation::by_default(Some(call), why) };
        }
        let mut first = None;
        for call in &script.calls {
            match self.allowing_rule(call) {
                Ok(rule) => first = first.or(rule.map(|rule| (rule, call))),
                Err(why) => return Evaluation::by_default(Some(call), why),
            }
        }
        match first {
            Some((rule, call)) => Evaluation::by_rule(Ruling::Allow, rule, call, "every part is allowed".to_owned()),
            None => Evaluation::by_default(None, "it has no command that a rule allows"),
        }
    }

    /// The rule that allows the call, none if it needs none, or why it is not allowed.
    pub(super) fn allowing_rule(&self, call: &Call) -> Result<Option<&Rule>, String> {
        if let Some(why) = call.doubt().map(str::to_owned).or_else(|| call.side_effect()) {
            return Err(why);
        }
        if call.role != Role::Program {
            return Ok(None);
        }
        if call.place.vouched_for {
            return hazards::find(&call.program, &call.arguments, |_| false).map_or(Ok(None), Err);
        }
        let mut hazard = None;
        for rule in self.allow.iter().filter(|rule| rule.covers(call)) {
            hazard = hazards::find(&call.program, &call.arguments, |flag| rule.names(flag));
            if hazard.is_none() {
                return Ok(Some(rule));
            }
        }
        Err(hazard.unwrap_or_else(|| "no rule allows it".to_owned()))
    }
}

fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && !"-_.".contains(next)).filter(|word| !word.is_empty())
}
