//! The keys that the client reads while it has the terminal, and a page of text that waits for one.

use std::os::fd::AsFd;

use sayso_protocol::keys::{Key, keys, next_key};

use super::{
    Desk,
    link::{Happening, Link},
};
use crate::output::wrap;

pub struct Keyboard<'a> {
    pub desk: &'a Desk,
    pub link: &'a mut Link,
    pub unread: Vec<u8>,
}

pub enum Input {
    Key(Key),
    Resized,
}

impl Keyboard<'_> {
    /// `None` when something else needs the client, such as the session's end.
    pub fn next(&mut self) -> Option<Input> {
        loop {
            if !self.unread.is_empty() {
                let (key, length) = next_key(&self.unread);
                self.unread.drain(..length.min(self.unread.len()));
                if key != Key::Report {
                    return Some(Input::Key(key));
                }
                continue;
            }
            match self.link.next(Some(self.desk.terminal.as_fd())) {
                Happening::Keys => self.unread = self.desk.read()?,
                Happening::Resized => return Some(Input::Resized),
                other => {
                    self.link.put_back(other);
                    return None;
                }
            }
        }
    }

    /// Gives what was typed ahead, without the terminal's own reports.
    pub fn take_unread(&mut self) -> Vec<u8> {
        let unread = std::mem::take(&mut self.unread);
        keys(&unread).filter(|(key, _)| *key != Key::Report).flat_map(|(_, bytes)| bytes).copied().collect()
    }

    /// Fills the screen with the lines, without scrolling it, until a key is pressed.
    pub fn tell(&mut self, lines: &[String]) {
        let size = self.desk.size();
        let (columns, height) = (usize::from(size.columns), usize::from(size.rows));
        let rows = lines.iter().flat_map(|line| wrap(line, columns)).take(height.saturating_sub(2));
        let rows = rows.chain([String::new()]).chain(wrap("Press any key", columns));
        let blank: String = (1..=height).map(|row| format!("\x1b[{row};1H\x1b[2K")).collect();
        let text: String = (1..=height).zip(rows).map(|(row, text)| format!("\x1b[{row};1H{text}")).collect();
        self.desk.write((blank + &text).as_bytes());
        self.next();
    }
}
