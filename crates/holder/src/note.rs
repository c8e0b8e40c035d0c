//! A few lines that one desk is shown over the agent's screen for a moment. The agent and the recording never see them.

use crate::emulator::Emulator;

/// Long enough to read a few lines. A key ends it sooner, and goes to the agent as usual.
const SHOW_MS: u64 = 10_000;
/// A note covers at most one in this many of the screen's rows.
const ROWS_PER_LINE: usize = 3;

pub struct Note {
    lines: Vec<String>,
    pub until: u64,
    /// The first row that it may cover, so that a banner stays in view.
    first_free_row: usize,
    /// Its first row, while it is drawn.
    drawn_at: Option<usize>,
}

impl Note {
    pub fn new(mut lines: Vec<String>, has_banner: bool, emulator: &Emulator, now: u64) -> Self {
        lines.truncate(usize::from(emulator.size().rows) / ROWS_PER_LINE);
        Self { lines, until: now + SHOW_MS, first_free_row: has_banner.into(), drawn_at: None }
    }

    /// Draws it on the bottom rows if they are unused, and otherwise over the top ones.
    pub fn draw(&mut self, emulator: &Emulator, out: &mut Vec<u8>) {
        let low = usize::from(emulator.size().rows).saturating_sub(self.lines.len());
        let top = if emulator.is_unused_from(low) { low } else { self.first_free_row };
        (top..).zip(&self.lines).for_each(|(row, line)| emulator.write_row(row, Some(line), out));
        self.drawn_at = Some(top);
    }

    /// Draws the rows that it covers again. The emulator must not have changed since it was drawn.
    pub fn lift(&mut self, emulator: &Emulator, out: &mut Vec<u8>) {
        if let Some(top) = self.drawn_at.take() {
            (top..top + self.lines.len()).for_each(|row| emulator.write_row(row, None, out));
        }
    }
}
