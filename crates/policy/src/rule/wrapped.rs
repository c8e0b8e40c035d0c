//! The command that a rule names inside a wrapper such as `timeout` or `env`.

use sayso_shell::{Role, Script, programs::wrappers::is_bare_wrapper};

/// Gives the words of that command. A wrapper with a wildcard for its command names none.
pub fn command(rule: &str) -> Option<String> {
    let words: Vec<&str> = rule.split_whitespace().collect();
    if !is_bare_wrapper(words.first()?, &[]) {
        return None;
    }
    let script = Script::parse(rule);
    let [wrapper, inner, ..] = script.calls.as_slice() else { return None };
    // The counts differ where quotes hold a blank.
    let is_plain =
        wrapper.role == Role::Transparent && wrapper.words.len() == words.len() && inner.words.first()?.is_literal();
    let start = words.len().checked_sub(wrapper.launched_words)? + inner.assignments.len();
    words.get(start..).filter(|_| is_plain && start > 0).map(|words| words.join(" "))
}
