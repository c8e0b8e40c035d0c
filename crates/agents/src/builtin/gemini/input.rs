//! The box in which Gemini CLI takes messages, and the keys that send one.

use sayso_protocol::holder::{Expect, GuardedKeys, Row};

use crate::screen::composer::Composer;

/// The box starts with one of these: usually the first, the second in yolo mode, and the third in shell mode.
const PROMPTS: [&str; 3] = [" > ", " * ", " ! "];
/// An empty box shows one of these. The second is that of Vim's insert mode.
const PLACEHOLDERS: [&str; 2] = ["  Type your message", "  Press 'Esc' for NORMAL"];
/// A longer paste shows as `[Pasted Text: 6 lines]` or `[Pasted Text: 501 chars]`.
const MAX_SHOWN_LINES: usize = 5;
const MAX_SHOWN_UNITS: usize = 500;
/// So much of a message's end is looked for. It fits the box at any width, although the box scrolls.
const SOUGHT_CHARS: usize = 24;
/// Gemini CLI takes an Enter within 40 ms of a paste for a line break.
const PAUSE_MS: u64 = 150;
const PATIENCE_MS: u64 = 4000;
/// The mode is named within so many rows above the box.
const MODE_ROWS: usize = 4;

/// Finds the box's first row. Earlier messages start the same way, but a dialog is drawn below those.
pub fn find(rows: &[String]) -> Option<usize> {
    let is_edge = |row: &str| row.chars().take(2).any(|c| matches!(c, '╭' | '│' | '╰'));
    let is_prompt = |row: &str| PROMPTS.iter().any(|prompt| row.starts_with(prompt) || row == prompt.trim_end());
    rows.iter().rposition(|row| is_edge(row) || is_prompt(row)).filter(|&at| is_prompt(&rows[at]))
}

pub fn read(rows: &[String]) -> Composer {
    let Some(at) = find(rows) else { return Composer::Missing };
    let typed = rows[at].get(PROMPTS[0].len()..).unwrap_or_default();
    if PLACEHOLDERS.iter().any(|it| typed.starts_with(it)) { Composer::Empty } else { Composer::InUse }
}

/// Gemini CLI's approval mode, as far as it matters to sayso.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plan,
    Acting,
}

/// Reads the mode from the line just above the box.
pub fn mode(rows: &[String]) -> Option<Mode> {
    let named = |row: &String| match row.split_whitespace().collect::<Vec<_>>()[..] {
        ["plan", ..] => Some(Mode::Plan),
        ["YOLO" | "auto-accept", ..] | [_, "to", "accept", ..] => Some(Mode::Acting),
        _ => None,
    };
    rows[..find(rows)?].iter().rev().take(MODE_ROWS).take_while(|row| !row.starts_with('─')).find_map(named)
}

pub struct Message {
    pasted: String,
    /// The box ends with this once it holds the paste.
    shown_end: String,
}

impl Message {
    pub fn new(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = text.trim_end();
        // Without the space, Enter would complete a last `@name` or eat a last backslash, and a lone `!` is a key.
        let pasted = if text.starts_with('/') && !text.contains(' ') { text.into() } else { format!("{text} ") };
        let shown_end = match (pasted.split('\n').count(), pasted.encode_utf16().count()) {
            (lines, _) if lines > MAX_SHOWN_LINES => format!("{lines} lines]"),
            (_, units) if units > MAX_SHOWN_UNITS => format!("{units} chars]"),
            _ => text.chars().skip(text.chars().count().saturating_sub(SOUGHT_CHARS)).collect(),
        };
        Self { pasted, shown_end }
    }

    /// Gives the keys that paste the message into the empty box, and press Enter only once it is seen there.
    pub fn stages(&self, top: usize, empty_box: &str) -> Vec<GuardedKeys> {
        let empty = Expect::Rows { top, rows: vec![Row::Is(empty_box.into())] };
        let keys = format!("\x1b[200~{}\x1b[201~", self.pasted);
        vec![
            GuardedKeys { expect: vec![Expect::AgentInForeground, empty], patience_ms: 0, keys },
            self.once_seen(0, ""),
            self.submit(),
        ]
    }

    pub fn submit(&self) -> GuardedKeys {
        self.once_seen(PAUSE_MS, "\r")
    }

    fn once_seen(&self, pause_ms: u64, keys: &str) -> GuardedKeys {
        let seen = Expect::EndsAtCursor { text: self.shown_end.clone() };
        let expect = vec![Expect::AgentInForeground, seen, Expect::Pause { ms: pause_ms }];
        GuardedKeys { expect, patience_ms: PATIENCE_MS, keys: keys.into() }
    }
}
