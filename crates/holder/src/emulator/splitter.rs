//! Cuts output into whole pieces.
//!
//! The emulator and the desks only ever get complete sequences and characters, so a desk can join, or a banner be
//! drawn, between any two reads.

use memchr::{memchr, memchr3};

use super::rare_styles;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const MAX_CONTROL_BYTES: usize = 1024;
/// Room for a clipboard write or an inline image.
const MAX_STRING_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text, and sequences that only draw.
    Drawing(&'a [u8]),
    /// A sequence that asks something or changes state which the emulator does not expose.
    Control(&'a [u8]),
}

#[derive(Default)]
pub struct Splitter {
    unfinished: Vec<u8>,
    skipping_string: bool,
}

enum Scan {
    Drawing(usize),
    Control(usize),
    Malformed(usize),
    Unfinished,
}

impl Splitter {
    pub fn split(&mut self, mut input: &[u8], sink: impl FnMut(Piece)) {
        if self.skipping_string {
            let Some(end) = memchr3(BEL, CAN, ESC, input) else { return };
            self.skipping_string = false;
            input = &input[end..];
        }
        if self.unfinished.is_empty() {
            let used = split_whole(input, sink);
            self.unfinished.extend_from_slice(&input[used..]);
            return;
        }
        self.unfinished.extend_from_slice(input);
        match split_whole(&self.unfinished, sink) {
            0 if self.unfinished.len() > MAX_STRING_BYTES => *self = Self { skipping_string: true, ..Self::default() },
            0 => {}
            used => self.unfinished = self.unfinished.split_off(used),
        }
    }
}

/// Returns how much of the input was whole.
fn split_whole(input: &[u8], mut sink: impl FnMut(Piece)) -> usize {
    let (mut run_start, mut at) = (0, 0);
    let end = loop {
        let Some(found) = memchr(ESC, &input[at..]) else { break input.len() - unfinished_character(&input[at..]) };
        at += found;
        let (length, control) = match scan(&input[at..]) {
            Scan::Drawing(length) => {
                at += length;
                continue;
            }
            Scan::Control(length) => (length, true),
            Scan::Malformed(length) => (length, false),
            Scan::Unfinished => break at,
        };
        sink(Piece::Drawing(&input[run_start..at]));
        if control {
            sink(Piece::Control(&input[at..at + length]));
        }
        at += length;
        run_start = at;
    };
    sink(Piece::Drawing(&input[run_start..end]));
    end
}

fn unfinished_character(text: &[u8]) -> usize {
    let lead = text.iter().rev().take(3).position(|byte| byte & 0xc0 != 0x80);
    let have = lead.map_or(0, |back| back + 1);
    if have > 0 && text[text.len() - have].leading_ones() as usize > have { have } else { 0 }
}

fn scan(sequence: &[u8]) -> Scan {
    match sequence.get(1) {
        None => Scan::Unfinished,
        Some(b'[') => scan_to_final(sequence, 2, 0x40, |body, last| match last {
            b'm' | b'S' if matches!(sequence[2], b'>' | b'?') => true,
            b'm' => rare_styles::are_named(body),
            _ => b"Jbchlnpqrtux".contains(&last),
        }),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => scan_string(sequence),
        Some(_) => scan_to_final(sequence, 1, 0x30, |_, last| matches!(last, b'c' | b'Z')),
    }
}

fn scan_to_final(sequence: &[u8], start: usize, first_final: u8, is_control: impl Fn(&[u8], u8) -> bool) -> Scan {
    let limit = sequence.len().min(MAX_CONTROL_BYTES);
    let Some(offset) = sequence[start..limit].iter().position(|byte| !(0x20..first_final).contains(byte)) else {
        return if limit == MAX_CONTROL_BYTES { Scan::Malformed(limit) } else { Scan::Unfinished };
    };
    let end = start + offset;
    match sequence[end] {
        last if !(first_final..0x7f).contains(&last) => Scan::Malformed(end),
        last if is_control(&sequence[start..end], last) => Scan::Control(end + 1),
        _ => Scan::Drawing(end + 1),
    }
}

fn scan_string(sequence: &[u8]) -> Scan {
    let Some(end) = memchr3(BEL, CAN, ESC, &sequence[2..]).map(|offset| offset + 2) else { return Scan::Unfinished };
    match sequence[end..] {
        [BEL, ..] if sequence[1] == b']' => Scan::Control(end + 1),
        [ESC, b'\\', ..] => Scan::Control(end + 2),
        [ESC] => Scan::Unfinished,
        _ => Scan::Malformed(end),
    }
}
