//! What the prefix key opens.

use std::os::fd::AsFd;

use sayso_holder::PLAIN_OUTPUT;
use sayso_protocol::{
    Session,
    keys::{Key, next_key},
};

use super::{
    Desk, inbox,
    link::{Happening, Link},
    recap,
};

pub enum Choice {
    Detach,
    /// With keys for the agent.
    Resume(Vec<u8>),
}

/// The keys that the client reads while it has the terminal.
pub struct Keyboard<'a> {
    pub desk: &'a Desk,
    link: &'a mut Link,
    unread: Vec<u8>,
}

pub enum Input {
    Key(Key, Vec<u8>),
    Resized,
}

impl Keyboard<'_> {
    /// `None` when something else needs the client, such as the session's end.
    pub fn next(&mut self) -> Option<Input> {
        loop {
            if !self.unread.is_empty() {
                let (key, length) = next_key(&self.unread);
                let bytes = self.unread.drain(..length.min(self.unread.len())).collect();
                if key != Key::Report {
                    return Some(Input::Key(key, bytes));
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

    /// So that keys typed before a card was drawn cannot answer it.
    pub fn discard(&mut self) {
        self.unread.clear();
        let _ = rustix::termios::tcflush(&self.desk.terminal, rustix::termios::QueueSelector::IFlush);
    }
}

pub fn show(desk: &Desk, link: &mut Link, session: &Session, unread: Vec<u8>) -> Choice {
    let (size, mut keyboard) = (desk.size(), Keyboard { desk, link, unread });
    let line = format!(" d detach   a answer asks   r recap   {} send that key   Esc back ", desk.prefix);
    let line: String = line.chars().take(size.columns.into()).collect();
    desk.write(&[PLAIN_OUTPUT, format!("\x1b[{};1H\x1b[2K\x1b[7m{line}\x1b[0m", size.rows).as_bytes()].concat());
    match keyboard.next() {
        Some(Input::Key(Key::Byte(byte), _)) if byte == desk.prefix.0 => return Choice::Resume(vec![byte]),
        Some(Input::Key(Key::Byte(b'd' | b'D' | 0x04), _)) => return Choice::Detach,
        Some(Input::Key(Key::Byte(b'a' | b'A' | 0x01), _)) => inbox::show(&mut keyboard, session),
        Some(Input::Key(Key::Byte(b'r' | b'R' | 0x12), _)) => recap::show(&mut keyboard, session),
        _ => {}
    }
    Choice::Resume(Vec::new())
}
