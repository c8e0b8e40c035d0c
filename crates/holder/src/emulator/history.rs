//! Rows that scrolled off the screen, kept as text: a tenth of the memory that their cells take.

use std::collections::VecDeque;

use alacritty_terminal::term::cell::Cell;

use super::rows;

pub const MAX_HISTORY_ROWS: usize = 10_000;
/// How far back a resize wraps rows anew. Older ones are wrapped by the terminal that they are written to.
const MAX_REWRAPPED_ROWS: usize = 2000;
const MAX_HISTORY_BYTES: usize = 16 << 20;

pub enum History {
    /// The newest rows with their styles, for a desk.
    Styled(Packed),
    /// Every row as plain text, for a log.
    Log(String),
    /// No row is packed, so all stay in the grid as cells.
    InGrid,
}

#[derive(Default)]
pub struct Packed {
    bytes: VecDeque<u8>,
    lengths: VecDeque<u32>,
    /// How many rows were ever pushed.
    count: u64,
    row: Vec<u8>,
}

impl History {
    pub fn push(&mut self, row: &[Cell]) {
        match self {
            Self::Styled(packed) => packed.push(row),
            Self::InGrid => {}
            Self::Log(log) => {
                let text = rows::text(row, |_| false);
                if rows::wraps(row) { log.push_str(&text) } else { log.extend([text.trim_end(), "\n"]) }
            }
        }
    }

    pub fn clear(&mut self) {
        if let Self::Styled(packed) = self {
            *packed = Packed { count: packed.count, ..Packed::default() };
        }
    }

    pub fn shrink(&mut self) {
        if let Self::Styled(packed) = self {
            packed.bytes.shrink_to_fit();
            packed.lengths.shrink_to_fit();
        }
    }

    pub fn count(&self) -> u64 {
        if let Self::Styled(packed) = self { packed.count } else { 0 }
    }

    /// Takes out the newest rows, up to this many lines of them, and gives the bytes that write them.
    pub fn take_newest(&mut self, lines: usize) -> Vec<u8> {
        let Self::Styled(packed) = self else { return Vec::new() };
        let (mut start, mut lines_taken) = (packed.bytes.len(), 0);
        for _ in 0..MAX_REWRAPPED_ROWS {
            let Some(&length) = packed.lengths.back() else { break };
            lines_taken += usize::from(start > 0 && packed.bytes[start - 1] == b'\n');
            if lines_taken > lines {
                break;
            }
            start -= length as usize;
            packed.lengths.pop_back();
            packed.count -= 1;
        }
        packed.bytes.drain(start..).collect()
    }

    /// Keeps the count from going back, or a desk would take rows that come later for ones that it has seen.
    pub fn count_at_least(&mut self, count: u64) {
        if let Self::Styled(packed) = self {
            packed.count = packed.count.max(count);
        }
    }

    /// Writes the rows that came after the first `seen`.
    pub fn write_since(&self, seen: u64, out: &mut Vec<u8>) {
        let Self::Styled(packed) = self else { return };
        let unseen = usize::try_from(packed.count.saturating_sub(seen)).unwrap_or(usize::MAX);
        let length: usize = packed.lengths.iter().rev().take(unseen).map(|&length| length as usize).sum();
        out.extend(packed.bytes.range(packed.bytes.len() - length..));
        if length > 0 && !out.ends_with(b"\n") {
            out.extend_from_slice(b"\r\n");
        }
    }
}

impl Packed {
    fn push(&mut self, row: &[Cell]) {
        self.row.clear();
        rows::write_styled(row, &mut self.row);
        if !rows::wraps(row) {
            self.row.extend_from_slice(b"\r\n");
        }
        self.bytes.extend(&self.row);
        self.lengths.push_back(self.row.len() as u32);
        self.count += 1;
        while self.lengths.len() > MAX_HISTORY_ROWS || self.bytes.len() > MAX_HISTORY_BYTES {
            self.bytes.drain(..self.lengths.pop_front().unwrap_or(0) as usize);
        }
    }
}
