//! A text that is being typed, with the usual keys for editing it.

use crate::board::keys::Key;

#[derive(Clone, Debug, Default)]
pub struct Field {
    before_cursor: String,
    after_cursor: String,
}

impl Field {
    pub fn new(text: impl Into<String>) -> Self {
        Self { before_cursor: text.into(), after_cursor: String::new() }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before_cursor, self.after_cursor)
    }

    pub fn before_cursor(&self) -> &str {
        &self.before_cursor
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    pub fn edit(&mut self, key: &Key) {
        let Self { before_cursor: before, after_cursor: after } = self;
        match key {
            Key::Char(character) => before.push(*character),
            Key::Control('j') => before.push('\n'),
            Key::Paste(text) => before.push_str(&text.replace("\r\n", "\n").replace('\r', "\n")),
            Key::Backspace => drop(before.pop()),
            Key::Delete | Key::Control('d') if !after.is_empty() => drop(after.remove(0)),
            Key::Left | Key::Control('b') => before.pop().into_iter().for_each(|character| after.insert(0, character)),
            Key::Right | Key::Control('f') if !after.is_empty() => before.push(after.remove(0)),
            Key::Home | Key::Control('a') => after.insert_str(0, &std::mem::take(before)),
            Key::End | Key::Control('e') => before.push_str(&std::mem::take(after)),
            Key::Control('u') => before.clear(),
            Key::Control('k') => after.clear(),
            Key::Control('w') => {
                before.truncate(before.trim_end().trim_end_matches(|it: char| !it.is_whitespace()).len())
            }
            _ => {}
        }
    }
}

#[test]
fn the_cursor_moves_by_characters_and_a_paste_keeps_its_lines() {
    let mut field = Field::new("one twö");
    for key in [Key::Left, Key::Control('w'), Key::Paste("a\r\nb".into()), Key::Home, Key::Delete] {
        field.edit(&key);
    }
    assert_eq!(field.text(), "ne a\nbö");
}
