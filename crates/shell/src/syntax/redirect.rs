//! Redirections and heredocs.

use super::Word;
use super::scanner::Scanner;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Read,
    Overwrite,
    /// Writes without emptying the file first.
    Append,
    /// Copies or closes a descriptor.
    Duplicate,
    /// A heredoc or here-string. The target is the text itself.
    Text,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub direction: Direction,
    pub target: Word,
}

/// A heredoc whose body starts after the current line.
pub struct Heredoc {
    marker: Word,
    strips_tabs: bool,
}

/// Longer operators come before those they start with.
const OPERATORS: [(&str, Direction); 12] = [
    ("<<<", Direction::Text),
    ("<<-", Direction::Text),
    ("<<", Direction::Text),
    ("<>", Direction::Append),
    ("<&", Direction::Duplicate),
    ("<", Direction::Read),
    ("&>>", Direction::Append),
    ("&>", Direction::Overwrite),
    (">>", Direction::Append),
    (">&", Direction::Duplicate),
    (">|", Direction::Overwrite),
    (">", Direction::Overwrite),
];

impl Scanner<'_> {
    pub fn redirect(&mut self) -> Option<(Redirect, Option<Heredoc>)> {
        let start = self.at;
        let descriptor = self.take_while(|next| next.is_ascii_digit());
        let possible = matches!(self.peek(), Some('<' | '>')) || (descriptor.is_empty() && self.peek() == Some('&'));
        let operators = if possible && !self.at_process_substitution() { &OPERATORS[..] } else { &[] };
        let Some(&(operator, mut direction)) = operators.iter().find(|(operator, _)| self.eat(operator)) else {
            self.at = start;
            return None;
        };
        self.skip_blanks();
        if !self.at_word() {
            self.doubt("a redirection has no target");
        }
        // bash ends the target at this dash, so that `>&-rm` runs `rm`.
        let target = if direction == Direction::Duplicate && self.eat("-") { Word::literal("-") } else { self.word() };
        let names_descriptor = target.text == "-" || target.text.trim_end_matches('-').parse::<u16>().is_ok();
        if direction == Direction::Duplicate && !names_descriptor {
            direction = Direction::Overwrite;
            if target.quoted || target.expands {
                self.doubt("bash expands the target of >& twice, which can run code");
            }
        }
        if direction != Direction::Text && target.braces.len() > 1 {
            self.doubt("shells differ on braces in a redirection");
        }
        // `1<file >/dev/stdout` empties the file.
        let reads = operator.starts_with('<') && direction != Direction::Text;
        if (reads && !matches!(descriptor.as_str(), "" | "0")) || (operator == ">&" && target.text.starts_with('0')) {
            self.doubt("it ties a file being read to another descriptor");
        }
        self.skip_blanks();
        if operator.starts_with('&') && self.at_word() && !self.rest().starts_with("2>") {
            self.doubt("sh would run the words after &> as a command of their own");
        }
        if !matches!(operator, "<<" | "<<-") {
            return Some((Redirect { direction, target }, None));
        }
        if target.expands {
            self.doubt("a heredoc's marker is not a plain word");
        }
        let heredoc = Heredoc { marker: target, strips_tabs: operator == "<<-" };
        Some((Redirect { direction, target: Word::default() }, Some(heredoc)))
    }

    pub fn heredoc_body(&mut self, heredoc: &Heredoc, in_parentheses: bool) -> Word {
        let marker = heredoc.marker.text.as_str();
        let mut body = String::new();
        loop {
            if self.rest().is_empty() {
                self.doubt("a heredoc is never closed");
                break;
            }
            let start = self.at;
            let whole_line = self.heredoc_line(!heredoc.marker.quoted);
            let line = if heredoc.strips_tabs { whole_line.trim_start_matches('\t') } else { &whole_line };
            if line == marker || whole_line == marker {
                break;
            }
            // bash also accepts `EOF)`. The marker is then read again as a command, which does no harm.
            if in_parentheses && line.strip_prefix(marker).is_some_and(|after| after.contains(')')) {
                self.doubt("a heredoc's end marker is not alone on its line");
                self.at = start;
                break;
            }
            body.push_str(line);
            body.push('\n');
        }
        if heredoc.marker.quoted {
            return Word::literal(&body);
        }
        let mut word = Word::default();
        self.within(&body, |inner| inner.interpolated(&mut word, None));
        word
    }

    fn heredoc_line(&mut self, joins_lines: bool) -> String {
        let mut line = String::new();
        loop {
            let part = self.rest().split('\n').next().unwrap_or_default();
            self.at += part.len();
            let backslashes = part.len() - part.trim_end_matches('\\').len();
            line.push_str(part);
            if self.take_raw().is_none() || !joins_lines || backslashes.is_multiple_of(2) {
                return line;
            }
            self.doubt("shells differ on a continued line in a heredoc");
            line.pop();
        }
    }
}
