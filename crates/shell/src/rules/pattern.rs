//! A command rule that is spelled as in Claude Code's settings: `Bash(npm run lint)` or `Bash(git * main)`.

use super::{Fit, Rule, RuleError};
use crate::programs::{Flag, kinds::is_installed};
use crate::script::{Call, Role};

/// The words of a whole command, in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(String);

impl Pattern {
    pub fn new(text: &str) -> Result<Self, RuleError> {
        // It is read as a rule with a letter for each wildcard, so that it is checked and unquoted in the same way.
        const STAND_IN: &str = "\u{E000}";
        let rule: Rule = text.replace('*', STAND_IN).parse().map_err(|error: RuleError| error.about(text))?;
        Ok(Self(rule.spelled_plainly().replace(STAND_IN, "*")))
    }

    /// The generous reading: any path to the program, and any value of a word that is not literal.
    pub(super) fn fit(&self, call: &Call) -> Fit {
        let Some((name, rest)) = call.words.split_first().filter(|_| call.role != Role::Syntax) else { return Fit::No };
        let known = rest.iter().take_while(|word| word.is_literal()).count();
        let text =
            |name: &str, count: usize| rest[..count].iter().fold(name.to_owned(), |text, word| text + " " + &word.text);
        let names = [name.text.as_str(), &call.program];
        let fixed = self.0.split('*').next().unwrap_or_default();
        let may_fit = |start: String| start.starts_with(fixed) || fixed.starts_with(&(start + " "));
        if names.iter().any(|name| self.matches(&text(name, rest.len()))) {
            Fit::Yes
        } else if known < rest.len() && names.iter().any(|name| may_fit(text(name, known))) {
            Fit::Maybe
        } else {
            Fit::No
        }
    }

    /// The strict reading: the program as it is written or the installed one, and no word that could hide others.
    pub(super) fn covers(&self, call: &Call) -> bool {
        let Some((name, rest)) = call.words.split_first() else { return false };
        let text = |name: &str| rest.iter().fold(name.to_owned(), |text, word| text + " " + &word.text);
        let is_exact = !self.0.contains('*');
        rest.iter().all(|word| !is_exact || word.is_literal())
            && (self.matches(&text(&name.text)) || (is_installed(&name.text) && self.matches(&text(&call.program))))
    }

    pub(super) fn names(&self, flag: &Flag) -> bool {
        !self.0.contains('*') || self.0.split([' ', '=']).any(|word| word == flag.name)
    }

    /// The program and the words up to the first wildcard or flag.
    pub(super) fn leading_words(&self) -> impl Iterator<Item = &str> {
        self.0.split(' ').take_while(|word| !word.contains('*') && !word.starts_with('-'))
    }

    fn matches(&self, text: &str) -> bool {
        // A last wildcard that stands by itself may also be no word at all.
        wildcard_matches(&self.0, text) || self.0.strip_suffix(" *").is_some_and(|start| wildcard_matches(start, text))
    }
}

/// Says whether the text fits a pattern whose only special character is `*`.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |text, part| Some(text.split_once(part)?.1))).is_some()
}
