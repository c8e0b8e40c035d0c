//! Agents' messages, and ways to damage them.

use proptest::{prelude::*, sample::Index};
use sayso_protocol::{Answer, Card, CheckedAnswer, MessageUse};
use serde_json::{Value, json};

/// The name is the agent's and the file's, as in `aider/chat.md`.
pub fn sample_text(name: &str) -> String {
    std::fs::read_to_string(super::built_in().join(name.replacen('/', "/samples/", 1))).expect(name)
}

pub fn sample(name: &str) -> Vec<Value> {
    sample_text(&format!("{name}.jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Which message, which of its values, what happens to that, and where a text is cut.
pub type Damage = Vec<(Index, Index, u8, Index)>;

pub fn damage() -> impl Strategy<Value = Damage> {
    prop::collection::vec((any::<Index>(), any::<Index>(), 0..14u8, any::<Index>()), 1..12)
}

pub fn damaged(mut messages: Vec<Value>, damage: &Damage) -> Vec<Value> {
    for (message, place, kind, cut) in damage {
        let message = message.get_mut(&mut messages);
        let pointer = place.get(&pointers(message, String::new())).clone();
        harm(message.pointer_mut(&pointer).unwrap(), *kind, cut);
    }
    messages
}

fn pointers(value: &Value, to_it: String) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        // A deep one would draw all further damage.
        Value::Array(items) if to_it.len() < 64 => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(name, child)| pointers(child, format!("{to_it}/{name}")))
        .chain([to_it.clone()])
        .collect()
}

fn harm(value: &mut Value, kind: u8, cut: &Index) {
    let text = value.as_str().unwrap_or_default();
    let (head, tail) = text.split_at(text.floor_char_boundary(cut.index(text.len() + 1)));
    *value = match kind {
        0 => Value::Null,
        1 => json!(true),
        2 => json!(u64::MAX),
        3 => json!(i64::MAX),
        4 => json!(-1e308),
        5 => json!([]),
        6 => json!({}),
        7 => json!([value, value]),
        8 => (0..130).fold(value.take(), |inner, _| Value::Array(vec![inner])),
        9 => json!(head),
        10 => json!(tail),
        11 => json!(format!("{head}商\n\u{1b}\u{202e}\0{tail}")),
        12 => json!(format!("{head}18446744073709551615{tail}")),
        _ => json!(format!("{head}{}", "😀".repeat(20_000))),
    };
}

pub fn as_lines(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

/// What each of the agent's own options comes to. One that needs more than a word for an answer is left out.
pub fn checked_answers(card: &Card) -> Vec<CheckedAnswer> {
    let answers = card.options.iter().map(|option| Answer {
        option: option.id.clone(),
        message: (option.message != MessageUse::None).then(|| "why".into()),
        ..Answer::default()
    });
    answers.filter_map(|answer| card.check(&answer).ok()).collect()
}
