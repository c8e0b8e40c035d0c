//! Finding words in a conversation. Nothing here does I/O.

use sayso_protocol::{ChatEntry, text::shortened};

const WORDS_BEFORE: usize = 4;
const MAX_EXCERPT_CHARS: usize = 120;

/// Gives a line from the newest message or command that holds every word of the query, in any letter case.
pub fn excerpt(entries: &[ChatEntry], query: &str) -> Option<String> {
    let query = query.to_lowercase();
    entries.iter().rev().find_map(|entry| {
        let command = entry.tool.as_ref().and_then(|tool| tool.command.as_deref());
        excerpt_of(command.unwrap_or(&entry.text), &query)
    })
}

fn excerpt_of(text: &str, query: &str) -> Option<String> {
    let (lower, first) = (text.to_lowercase(), query.split_whitespace().next()?);
    query.split_whitespace().all(|word| lower.contains(word)).then_some(())?;
    let start = lower.split_whitespace().position(|word| word.contains(first))?.saturating_sub(WORDS_BEFORE);
    let words: Vec<_> = text.split_whitespace().skip(start).take(MAX_EXCERPT_CHARS).collect();
    Some(format!("{}{}", if start > 0 { "…" } else { "" }, shortened(&words.join(" "), MAX_EXCERPT_CHARS)))
}

#[test]
fn an_excerpt_begins_just_before_the_first_word_and_needs_them_all() {
    let text = "One two three\nfour five SIX İstanbul VAT rate";
    assert_eq!(excerpt_of(text, "vat six").as_deref(), Some("…four five SIX İstanbul VAT rate"));
    assert_eq!(excerpt_of(text, "tw").as_deref(), Some("One two three four five SIX İstanbul VAT rate"));
    assert_eq!([excerpt_of(text, "vat seven"), excerpt_of(text, " ")], [None, None]);
}
