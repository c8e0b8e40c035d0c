//! Filling in a card that has several questions, or one that takes several choices. It asks one at a time.

use std::collections::BTreeSet;

use sayso_protocol::Question;

use super::Field;
use crate::board::keys::Key;

pub struct Form {
    pub entries: Vec<Entry>,
    /// The question that is shown. After the last comes a look at all the answers, from which they are sent.
    pub at: usize,
}

pub struct Entry {
    pub question: Question,
    pub picked: BTreeSet<usize>,
    pub own_words: Field,
    /// A choice, or after the last of them the line for the user's own words.
    pub cursor: usize,
}

impl Form {
    pub fn new(questions: Vec<Question>) -> Self {
        let entry = |question| Entry { question, picked: BTreeSet::new(), own_words: Field::default(), cursor: 0 };
        Self { entries: questions.into_iter().map(entry).collect(), at: 0 }
    }

    /// Gives the answers if the key sends them.
    pub fn press(&mut self, key: &Key) -> Option<Vec<Vec<String>>> {
        match (self.entries.get_mut(self.at), key) {
            (_, Key::BackTab) | (None, Key::Up | Key::Left) => self.at = self.at.saturating_sub(1),
            (None, Key::Enter) => return Some(self.entries.iter().map(Entry::answers).collect()),
            (None, _) => {}
            (Some(entry), _) => self.at += usize::from(entry.press(key)),
        }
        None
    }
}

impl Entry {
    pub fn is_on_own_words(&self) -> bool {
        self.cursor == self.question.choices.len()
    }

    pub fn answers(&self) -> Vec<String> {
        let picked = self.picked.iter().filter_map(|&index| self.question.choices.get(index));
        let takes_words = self.question.multiple || self.picked.is_empty();
        let own = (takes_words && !self.own_words.is_blank()).then(|| self.own_words.text());
        picked.map(|choice| choice.label.clone()).chain(own).collect()
    }

    /// Says whether the question is done with.
    fn press(&mut self, key: &Key) -> bool {
        let (choices, multiple) = (self.question.choices.len(), self.question.multiple);
        let last = if self.question.free_text { choices } else { choices.saturating_sub(1) };
        match key {
            Key::Up => self.cursor = self.cursor.saturating_sub(1),
            Key::Down => self.cursor = last.min(self.cursor + 1),
            Key::Enter | Key::Tab => {
                if *key == Key::Enter && (!multiple || self.answers().is_empty()) {
                    self.pick();
                }
                return !self.answers().is_empty();
            }
            _ if self.is_on_own_words() => self.own_words.edit(key),
            Key::Char(' ') => self.pick(),
            Key::Char(digit @ '1'..='9') if (*digit as usize - '1' as usize) <= last => {
                self.cursor = *digit as usize - '1' as usize;
                self.pick();
                return !multiple && !self.is_on_own_words();
            }
            _ => {}
        }
        false
    }

    fn pick(&mut self) {
        if !self.question.multiple {
            self.picked.clear();
        }
        if !self.is_on_own_words() && !self.picked.remove(&self.cursor) {
            self.picked.insert(self.cursor);
        }
    }
}
