//! What a screen reader makes of a screen. Readers are pure: rows in, a reading out.

use sayso_protocol::{AskKind, Card, Explanation, ReadCard};

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// Nothing that this reader knows holds the input. The text says what it looked for.
    Clear(String),
    /// A dialog holds the input and gets no card, not even a generic one. The text says exactly why.
    Refused(String),
    Dialog(Box<Dialog>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dialog {
    /// The card stays the same while a countdown ticks or the cursor moves.
    pub card: Card,
    /// The dialog's own row that Enter would confirm, from 1.
    pub selected: usize,
    pub seconds_left: Option<u32>,
    /// For each option of the card, in order, how to choose it. The last stroke confirms.
    pub routes: Vec<Vec<Stroke>>,
}

/// Keys, and what the screen must show just before them.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    /// The screen row, from 0, at which `rows` begin.
    pub top: usize,
    pub rows: Vec<sayso_protocol::holder::Row>,
    /// The keys to press. `{message}` in them stands for the answer's own text, as a paste.
    pub keys: String,
}

impl From<Reading> for Explanation {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Clear(why) => Self { card: None, blocked: false, why },
            Reading::Refused(why) => Self { card: None, blocked: true, why },
            Reading::Dialog(dialog) => {
                let Card { kind, title, reason, command, details, options, .. } = dialog.card;
                let command = command.or(details).or((kind == AskKind::Question).then(|| title.clone()));
                let card = ReadCard {
                    title,
                    reason,
                    command: command.unwrap_or_default(),
                    options,
                    selected: dialog.selected,
                };
                Self { card: Some(card), blocked: true, why: "the whole dialog is on the screen".into() }
            }
        }
    }
}

/// Joins lines without their white space, which gives the same text however it was wrapped.
pub fn squeezed<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> String {
    lines.into_iter().map(|line| line.as_ref().split_whitespace().collect::<String>()).collect()
}
