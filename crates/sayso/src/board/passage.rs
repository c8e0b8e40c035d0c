//! Text that may come from an agent, on its way to becoming rows. Nothing in it can act on the terminal.

use ratatui::{
    style::Style,
    text::{Line, Span},
};
use sayso_protocol::text::visible;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The looks of the board. They use only the terminal's own colours, and never carry a meaning alone.
pub mod tone {
    use ratatui::style::Style;

    pub const PLAIN: Style = Style::new();
    pub const STRONG: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dim();
    pub const KEY: Style = Style::new().cyan().bold();
    pub const ACCENT: Style = Style::new().cyan();
    pub const GOOD: Style = Style::new().green();
    pub const NEEDY: Style = Style::new().magenta().bold();
    pub const WARNING: Style = Style::new().yellow();
    pub const BAD: Style = Style::new().red();
    pub const GRAVE: Style = Style::new().red().bold();
}

const COMMAND_MARK: &str = "$ ";
const QUOTE_MARK: &str = "│ ";
/// Begins a row that goes on with the line of a command or a quote above it.
const GOES_ON_MARK: &str = "┆ ";

/// Some lines of one look. Every row is set in by the mark, so that none can pose as a row of sayso's.
#[derive(Clone, Debug)]
pub struct Passage {
    mark: String,
    text: String,
    style: Style,
    mark_style: Style,
}

impl Passage {
    pub fn new(text: impl Into<String>, style: Style) -> Self {
        Self::marked("", text, style)
    }

    pub fn marked(mark: impl Into<String>, text: impl Into<String>, style: Style) -> Self {
        let mark_style = if style == tone::PLAIN { tone::FAINT } else { style };
        Self { mark: mark.into(), text: text.into(), style, mark_style }
    }

    /// Shows the mark as a key to press.
    pub fn with_key_mark(self) -> Self {
        Self { mark_style: tone::KEY, ..self }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::new(text, tone::PLAIN)
    }

    pub fn command(text: &str) -> Self {
        Self::marked(COMMAND_MARK, text, tone::STRONG)
    }

    pub fn quote(text: &str) -> Self {
        Self::marked(QUOTE_MARK, text, tone::PLAIN)
    }

    /// Colours a unified diff. Before its first hunk, a line with a sign is part of the header.
    pub fn diff(diff: &str) -> Vec<Self> {
        let mut is_header = diff.lines().any(|line| line.starts_with("@@"));
        let passage = |line: &str| {
            is_header &= !line.starts_with("@@");
            let style = match line.chars().next() {
                _ if is_header => tone::FAINT,
                Some('@') => tone::ACCENT,
                Some('+') => tone::GOOD,
                Some('-') => tone::BAD,
                _ => tone::PLAIN,
            };
            Self::marked(QUOTE_MARK, line, style)
        };
        diff.split_terminator('\n').map(passage).collect()
    }

    pub fn rows(&self, columns: usize) -> Vec<Line<'static>> {
        let is_verbatim = [COMMAND_MARK, QUOTE_MARK].contains(&self.mark.as_str());
        let indent = if is_verbatim { GOES_ON_MARK.into() } else { " ".repeat(self.mark.width()) };
        let room = columns.saturating_sub(self.mark.width()).max(2);
        let mark_style = if is_verbatim { tone::FAINT } else { self.mark_style };
        let text = visible(self.text.strip_suffix('\n').unwrap_or(&self.text)).replace('\t', "    ");
        let mut rows = Vec::new();
        for line in text.split('\n') {
            for (index, row) in wrap(line, room).into_iter().enumerate() {
                let is_marked = index == 0 && (is_verbatim || rows.is_empty());
                let mark = if is_marked { &self.mark } else { &indent };
                rows.push(Line::from(vec![
                    Span::styled(mark.clone(), mark_style),
                    Span::styled(row.to_string(), self.style),
                ]));
            }
        }
        rows
    }
}

pub fn rows(passages: &[Passage], columns: usize) -> Vec<Line<'static>> {
    passages.iter().flat_map(|passage| passage.rows(columns)).collect()
}

/// Breaks a line after a space where it can. No character is left out.
pub fn wrap(line: &str, columns: usize) -> Vec<&str> {
    let (mut rows, mut start, mut used, mut after_space) = (Vec::new(), 0, 0, None);
    for (at, character) in line.char_indices() {
        // The selector for emoji has no width of its own, but widens the character before it.
        let width = if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(0) };
        while used + width > columns && at > start {
            let end = after_space.take().unwrap_or(at);
            rows.push(&line[start..end]);
            (start, used) = (end, line[end..at].width());
        }
        used += width;
        if character == ' ' {
            after_space = Some(at + 1);
        }
    }
    rows.push(&line[start..]);
    rows
}

#[test]
fn a_command_loses_no_character_and_cannot_leave_its_marks() {
    let rows = Passage::command("rm -rf 日本語/build\n\x1b[2K1 Allow").rows(12);
    let texts: Vec<_> = rows.iter().map(ToString::to_string).collect();
    assert_eq!(texts, ["$ rm -rf ", "┆ 日本語/bui", "┆ ld", "$ <U+001B>[2", "┆ K1 Allow"]);
}
