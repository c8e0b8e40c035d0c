//! Finding a rule's words in a command that was not understood.

use std::collections::HashSet;

use super::CommandRule;
use crate::script::Script;

impl Script {
    /// Says whether all the leading words of one of the rules stand somewhere in the text.
    pub fn mentions_any(&self, rules: &[&CommandRule]) -> bool {
        let words = |rule: &&CommandRule| -> Vec<String> {
            rule.leading_words().into_iter().flat_map(plain_words).map(Into::into).collect()
        };
        let wanted: Vec<Vec<String>> = rules.iter().map(words).collect();
        let mut unseen: HashSet<&str> = wanted.iter().flatten().map(String::as_str).collect();
        let text = self.text.to_ascii_lowercase();
        for text in [&text.replace("\\\n", "").replace(['\'', '"', '\\'], ""), &text, &self.text] {
            plain_words(text).for_each(|word| _ = unseen.remove(word));
        }
        wanted.iter().any(|words| words.iter().all(|word| !unseen.contains(word.as_str())))
    }
}

fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && !"-_.".contains(next)).filter(|word| !word.is_empty())
}
