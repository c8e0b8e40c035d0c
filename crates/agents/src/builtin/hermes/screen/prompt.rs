//! The classic interface's input line, whose mark says what takes the keys.

use super::Input;

/// The prompt symbols of Hermes's own skins.
const SYMBOLS: [char; 5] = ['❯', '⚔', 'Ψ', '◉', '✦'];
const SPINNER: &str = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SHORTEST_RULE: usize = 8;
/// A narrower pane has the mark without the symbol, and no rule under the input.
const NARROWEST_FULL_PANE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Idle,
    Working,
    /// An approval, or the confirmation of a slash command.
    Warning,
    Choosing,
    Typing,
    Password,
}

pub struct Prompt<'a> {
    pub row: usize,
    pub mark: Mark,
    /// A draft or a placeholder.
    pub text: &'a str,
    /// Whether a draft goes on over more rows, or has an image attached.
    pub has_more: bool,
    /// The first row under the input that Hermes would not draw there.
    pub foreign: Option<&'a str>,
}

impl<'a> Prompt<'a> {
    pub fn find(rows: &'a [String]) -> Option<Self> {
        (0..rows.len()).rev().find_map(|row| Self::at(rows, row))
    }

    fn at(rows: &'a [String], row: usize) -> Option<Self> {
        let (above, rest) = rows.split_at_checked(row)?;
        let (line, below) = rest.split_first()?;
        let (mark, after_mark) = split_mark(line)?;
        let mut above = above.iter().rev().peekable();
        let has_image = above.next_if(|row| row.trim_start().starts_with("[📎")).is_some();
        let rule = above.next_if(|row| is_rule(row));
        let narrow = rule.is_some_and(|rule| rule.chars().count() < NARROWEST_FULL_PANE);
        let after_symbol = after_symbol(after_mark).filter(|_| mark == Mark::Idle || !narrow);
        let bare = after_symbol.is_some() || after_mark.is_empty();
        // The transcript has rules and marks too. Just after a resize, the input has no rules.
        let under_chrome = above.next().is_some_and(|row| is_status_bar(row) || is_hint(row));
        let believable = match rule {
            Some(_) => under_chrome || bare,
            None => mark != Mark::Idle && (under_chrome || (bare && mark == Mark::Warning)),
        };
        let closing = below.iter().position(|row| is_rule(row));
        let under = below.iter().skip(closing.map_or(0, |at| at + 1));
        believable.then(|| Self {
            row,
            mark,
            text: after_symbol.unwrap_or(after_mark),
            has_more: has_image || closing.is_some_and(|at| at > 0),
            foreign: under.map(String::as_str).find(|row| !row.is_empty() && !row.starts_with(" 🎤")),
        })
    }

    pub fn input(&self, rows: &[String]) -> Input {
        match self.mark {
            Mark::Warning | Mark::Choosing | Mark::Typing | Mark::Password => Input::Modal,
            Mark::Idle | Mark::Working if self.is_under_a_picker(rows) => Input::Modal,
            Mark::Working => Input::Working,
            Mark::Idle if self.has_more || !self.text.is_empty() => Input::Draft,
            Mark::Idle if self.foreign.is_some() => Input::Missing,
            Mark::Idle => Input::Empty { row: self.row },
        }
    }

    /// `/model` takes Enter and leaves the mark alone. It hides the status bar, and unlike a reply its box has sides.
    pub fn is_under_a_picker(&self, rows: &[String]) -> bool {
        let mut above = rows.iter().take(self.row).rev().filter(|row| !row.is_empty() && !is_rule(row));
        above.next().is_some_and(|row| row.starts_with('╰')) && above.next().is_some_and(|row| row.starts_with('│'))
    }
}

fn split_mark(line: &str) -> Option<(Mark, &str)> {
    let first = line.chars().next()?;
    let mark = match first {
        '⚠' => Mark::Warning,
        '?' => Mark::Choosing,
        '✎' => Mark::Typing,
        '⚕' => Mark::Working,
        // Hermes masks its own mark along with the password.
        '*' | '🔐' | '🔑' => return Some((Mark::Password, line.trim_start_matches(first))),
        _ if SPINNER.contains(first) => Mark::Working,
        _ => return after_symbol(line).map(|_| (Mark::Idle, line)),
    };
    Some((mark, after_space(line.strip_prefix(first)?.trim_start_matches('\u{fe0f}'))?))
}

/// What follows the prompt symbol, which a profile's name may come before.
fn after_symbol(text: &str) -> Option<&str> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let text = text.split_once(' ').filter(|(name, _)| is_name(name)).map_or(text, |(_, rest)| rest);
    after_space(text.strip_prefix(SYMBOLS)?)
}

fn after_space(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix(' ') }
}

pub fn is_rule(row: &str) -> bool {
    row.chars().all(|c| c == '─') && row.chars().count() >= SHORTEST_RULE
}

pub fn is_status_bar(row: &str) -> bool {
    row.starts_with(" ⚕ ")
}

fn is_hint(row: &str) -> bool {
    ["  ↑/↓", "  type ", "  password hidden", "  secret hidden"].iter().any(|start| row.starts_with(start))
}
