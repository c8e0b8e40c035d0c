//! Turning what the terminal sends into keys. A paste is one key, however many reads it takes.

use sayso_protocol::{
    keys::{self, PASTE_END, next_key},
    limits::MAX_MESSAGE_BYTES,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// A letter with Ctrl, in lower case.
    Control(char),
    Enter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    Paste(String),
    /// The terminal's window gained or lost the focus.
    Focus,
    Other,
}

#[derive(Default)]
pub struct Decoder {
    /// The start of a character, a sequence or a paste whose end has not come yet.
    unfinished: Vec<u8>,
    is_in_paste: bool,
}

impl Decoder {
    pub fn decode(&mut self, bytes: &[u8]) -> Vec<Key> {
        self.unfinished.extend_from_slice(bytes);
        let keys = std::iter::from_fn(|| self.next()).collect();
        // The middle of an endless paste is dropped. What is left is still too long to be sent.
        let kept = MAX_MESSAGE_BYTES + 1;
        if self.unfinished.len() > kept + PASTE_END.len() {
            self.unfinished.drain(kept..self.unfinished.len() - PASTE_END.len());
        }
        keys
    }

    fn next(&mut self) -> Option<Key> {
        let input = self.unfinished.as_slice();
        let (key, length) = match input {
            [] => return None,
            _ if self.is_in_paste => {
                let end = input.windows(PASTE_END.len()).position(|window| window == PASTE_END)?;
                self.is_in_paste = false;
                (Key::Paste(String::from_utf8_lossy(&input[..end]).into()), end + PASTE_END.len())
            }
            [0x1b, b'[', rest @ ..] if rest.iter().all(|byte| (0x20..0x40).contains(byte)) => return None,
            [first @ 0x80..=0xff, ..] => {
                let length = (first.leading_ones() as usize).clamp(1, 4);
                let character = str::from_utf8(input.get(..length)?).ok().and_then(|text| text.chars().next());
                character.map_or((Key::Other, 1), |character| (Key::Char(character), length))
            }
            _ => {
                let (key, length) = next_key(input);
                self.is_in_paste = key == keys::Key::PasteStart;
                (named(key, &input[..length]), length)
            }
        };
        self.unfinished.drain(..length);
        Some(key)
    }
}

fn named(key: keys::Key, bytes: &[u8]) -> Key {
    let keys::Key::Byte(byte) = key else {
        return match bytes.get(1..).unwrap_or_default() {
            b"[A" | b"OA" => Key::Up,
            b"[B" | b"OB" => Key::Down,
            b"[C" | b"OC" => Key::Right,
            b"[D" | b"OD" => Key::Left,
            b"[H" | b"OH" | b"[1~" | b"[7~" => Key::Home,
            b"[F" | b"OF" | b"[4~" | b"[8~" => Key::End,
            b"[3~" => Key::Delete,
            b"[5~" => Key::PageUp,
            b"[6~" => Key::PageDown,
            b"[Z" => Key::BackTab,
            b"[I" | b"[O" => Key::Focus,
            b"\r" => Key::Control('j'),
            _ => Key::Other,
        };
    };
    match byte {
        b'\r' => Key::Enter,
        b'\t' => Key::Tab,
        0x1b => Key::Escape,
        0x08 | 0x7f => Key::Backspace,
        0x01..=0x1a => Key::Control(char::from(byte + 0x60)),
        0x20..0x7f => Key::Char(byte.into()),
        _ => Key::Other,
    }
}

#[test]
fn a_paste_or_a_character_that_is_split_across_reads_stays_one_key() {
    let bytes = "\x1b[200~1\r\x1b[201~é\x1b[A".as_bytes();
    // The terminal's reader waits for what follows an escape.
    for split in (1..bytes.len()).filter(|&split| bytes[split - 1] != 0x1b) {
        let mut decoder = Decoder::default();
        let keys = [decoder.decode(&bytes[..split]), decoder.decode(&bytes[split..])].concat();
        assert_eq!(keys, [Key::Other, Key::Paste("1\r".into()), Key::Char('é'), Key::Up], "split at {split}");
    }
}
