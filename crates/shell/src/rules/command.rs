//! A rule about a shell command, in either of its spellings.

use std::fmt;

use super::{Fit, Pattern, Rule, RuleError};
use crate::programs::{Flag, hazards};
use crate::script::Call;

/// It matches a call if either of its readings does.
#[derive(Clone, Debug)]
pub struct CommandRule {
    text: String,
    leading: Option<Rule>,
    pattern: Option<Pattern>,
}

impl CommandRule {
    /// Reads a command's leading words and flags.
    pub fn plain(text: &str) -> Result<Self, RuleError> {
        Ok(Self { text: text.trim().into(), leading: Some(text.parse()?), pattern: None })
    }

    /// Reads what stands between the parentheses of `Bash(...)`. `text` is the whole rule.
    pub fn in_parentheses(text: &str, inner: &str) -> Result<Self, RuleError> {
        let start = inner.strip_suffix(":*").or_else(|| inner.strip_suffix(" *"));
        let (leading, pattern) = match start {
            // `git push --force*` is surely meant for `git push origin --force` as well.
            None => (
                inner.strip_suffix('*').filter(|start| start.contains(" -") && start.parse::<Rule>().is_ok()),
                Some(inner.to_owned()),
            ),
            Some(start) if start.contains('*') => (None, Some(format!("{start} *"))),
            // Whoever writes `npm run test:*` also means `npm run test:unit`.
            Some(start) => (Some(start), inner.ends_with(":*").then(|| inner.to_owned())),
        };
        let leading = leading.map(str::parse).transpose().map_err(|error: RuleError| error.about(text))?;
        let pattern = pattern.as_deref().map(Pattern::new).transpose().map_err(|error| error.about(text))?;
        Ok(Self { text: text.into(), leading, pattern })
    }

    /// Reads the rule generously, in order to stop a call.
    pub fn fit(&self, call: &Call) -> Fit {
        let fits = [self.leading.as_ref().map(|it| it.fit(call)), self.pattern.as_ref().map(|it| it.fit(call))];
        fits.into_iter().flatten().max().unwrap_or(Fit::No)
    }

    /// Reads the rule strictly, in order to allow a call. It gives nothing for a call that it does not cover, and an
    /// error for one with a flag that the rule would have to name.
    pub fn allows(&self, call: &Call) -> Option<Result<(), String>> {
        let (leading, pattern) = (self.leading.as_ref(), self.pattern.as_ref());
        let names = |flag: &Flag| leading.is_some_and(|it| it.names(flag)) || pattern.is_some_and(|it| it.names(flag));
        (leading.is_some_and(|it| it.covers(call)) || pattern.is_some_and(|it| it.covers(call)))
            .then(|| hazards::find(&call.program, &call.arguments, names).map_or(Ok(()), Err))
    }

    /// Says whether the rule is just these leading words.
    pub fn is_just(&self, words: &str) -> bool {
        self.leading.as_ref().is_some_and(|rule| rule.spelled_plainly() == words)
    }

    pub(super) fn leading_words(&self) -> Vec<&str> {
        match (&self.leading, &self.pattern) {
            (Some(rule), _) => rule.leading_words().collect(),
            (None, pattern) => pattern.iter().flat_map(Pattern::leading_words).collect(),
        }
    }
}

impl fmt::Display for CommandRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Blanks and quoting make no difference.
impl PartialEq for CommandRule {
    fn eq(&self, other: &Self) -> bool {
        (&self.leading, &self.pattern) == (&other.leading, &other.pattern)
    }
}
