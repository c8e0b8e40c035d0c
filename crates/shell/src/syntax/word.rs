//! One word, with its quotes and escapes taken off.

use std::sync::Arc;

use super::scanner::{Scanner, ends_word, is_name_character};

/// Stands in a word's text for the output of a command.
pub const SUBSTITUTED: &str = "${OUTPUT}";
/// Stands for `<(...)` and `>(...)`, as it does in bash.
pub const PIPE_PATH: &str = "/dev/fd/63";

const UNCLOSED_QUOTE: &str = "a quote is never closed";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Variables stay as they were written.
    pub text: String,
    pub quoted: bool,
    /// Part of it is known only when it runs.
    pub expands: bool,
    /// That part is unquoted, so it may become several words.
    pub splits: bool,
    /// That part is chosen by the command itself, not by the user's environment.
    pub steered: bool,
    pub glob: bool,
    pub variables: Vec<String>,
    /// What each [`SUBSTITUTED`] in the text stands for, as it was written.
    pub substituted: Vec<Arc<str>>,
    /// Where unquoted `{`, `,` and `}` stand in the text.
    pub braces: Vec<usize>,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// Any number of words that the command supplies as it runs.
    pub fn unknown() -> Self {
        Self { expands: true, splits: true, steered: true, ..Self::literal(SUBSTITUTED) }
    }

    /// Gives a word with the same marks and another text, such as the value in `--name=value`.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.to_owned(), variables: Vec::new(), substituted: Vec::new(), braces: Vec::new(), ..*self }
    }

    pub fn is_literal(&self) -> bool {
        !self.expands && !self.glob
    }

    /// The start of its text that no expansion changes.
    pub fn known_start(&self) -> &str {
        self.text.split(['$', '*', '?', '[', '{']).next().unwrap_or_default()
    }

    /// Whether it could turn into a flag that its text does not show.
    pub fn may_hide_flag(&self) -> bool {
        let known = self.known_start();
        let unfinished_flag = known.starts_with('-') && !known.contains('=');
        self.splits || (self.expands && known.is_empty()) || (!self.is_literal() && unfinished_flag)
    }

    /// The same, and the command itself chooses that flag.
    pub fn may_steer_flag(&self) -> bool {
        self.may_hide_flag() && (self.steered || self.text.starts_with('-'))
    }

    /// The name and value, if the text has the shape `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (name, rest) = self.text.split_at(self.text.find(|next| !is_name_character(next))?);
        let value = rest.strip_prefix('=').or_else(|| rest.strip_prefix("+="))?;
        name.starts_with(|first: char| !first.is_ascii_digit()).then_some((name, value))
    }
}

impl Scanner<'_> {
    pub fn at_word(&mut self) -> bool {
        self.peek().is_some_and(|next| !ends_word(next)) || self.at_process_substitution()
    }

    pub fn at_process_substitution(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    pub fn word(&mut self) -> Word {
        let mut word = Word::default();
        let (start, nested_quotes) = (self.at, self.nested_quotes);
        let mut open_bracket = false;
        while self.at_word() {
            let Some(next) = self.take() else { break };
            match next {
                '<' | '>' => {
                    self.take();
                    self.substitution();
                    word.text.push_str(PIPE_PATH);
                }
                '\\' => {
                    word.quoted = true;
                    word.text.push(self.take_raw().unwrap_or('\\'));
                }
                '\'' => self.single_quoted(&mut word),
                '"' => self.double_quoted(&mut word),
                '$' if self.eat("'") => self.ansi_quoted(&mut word),
                '$' if self.eat("\"") => self.double_quoted(&mut word),
                '$' => self.dollar(&mut word, false),
                '`' => self.backticks(&mut word, false),
                _ => {
                    open_bracket |= next == '[';
                    word.glob |= matches!(next, '*' | '?') || (next == ']' && open_bracket);
                    if matches!(next, '{' | ',' | '}') {
                        word.braces.push(word.text.len());
                    }
                    word.text.push(next);
                }
            }
        }
        // Brace expansion takes an inner quote for the end of the outer one.
        if self.nested_quotes > nested_quotes && self.text[start..self.at].replace("${", "").contains('{') {
            self.doubt("bash expands braces between nested quotes");
        }
        // A variable may be empty or end in a blank, and then the dash after it starts a flag.
        let in_variable = |next| is_name_character(next) || "{}!?#".contains(next);
        word.steered |= word.expands
            && word.text.split('$').skip(1).any(|part| part.trim_start_matches(in_variable).starts_with('-'));
        word
    }

    pub fn single_quoted(&mut self, word: &mut Word) {
        let length = self.rest().find('\'').unwrap_or(self.rest().len());
        word.quoted = true;
        word.text.push_str(&self.rest()[..length]);
        self.at += length;
        if self.take_raw().is_none() {
            self.doubt(UNCLOSED_QUOTE);
        }
    }

    pub fn double_quoted(&mut self, word: &mut Word) {
        word.quoted = true;
        self.interpolated(word, Some('"'));
        if self.take().is_none() {
            self.doubt(UNCLOSED_QUOTE);
        }
    }

    /// Text in which only `$`, backticks and backslashes are special, up to `end`.
    pub fn interpolated(&mut self, word: &mut Word, end: Option<char>) {
        while self.peek() != end {
            match self.take() {
                None => break,
                Some('$') => self.dollar(word, true),
                Some('`') => self.backticks(word, true),
                Some('\\') if self.rest().starts_with(|next| "$`\\".contains(next) || Some(next) == end) => {
                    word.text.extend(self.take_raw());
                }
                Some(next) => word.text.push(next),
            }
        }
    }

    /// The inside of `$'...'`.
    fn ansi_quoted(&mut self, word: &mut Word) {
        word.quoted = true;
        loop {
            match self.take_raw() {
                None => return self.doubt(UNCLOSED_QUOTE),
                Some('\'') => return,
                Some('\\') => match self.ansi_escape() {
                    // dash ends the quote at `\'`, and bash cuts the word at a NUL.
                    None | Some('\'' | '\0') => self.doubt("shells differ on an escape in $'...'"),
                    Some(escaped) => word.text.push(escaped),
                },
                Some(next) => word.text.push(next),
            }
        }
    }

    fn ansi_escape(&mut self) -> Option<char> {
        const NAMES: &str = "abefnrtv\\\"'?";
        const MEANINGS: &str = "\x07\x08\x1b\x0c\n\r\t\x0b\\\"'?";
        let (radix, most_digits) = match self.take_raw()? {
            'x' => (16, 2),
            'u' => (16, 4),
            'U' => (16, 8),
            '0'..='7' => {
                self.at -= 1;
                (8, 3)
            }
            'c' => return None,
            name => match NAMES.find(name) {
                Some(index) => return MEANINGS.chars().nth(index),
                None => {
                    self.at -= name.len_utf8();
                    return Some('\\');
                }
            },
        };
        let digits = self.rest().chars().take(most_digits).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&self.rest()[..digits], radix).ok()?;
        self.at += digits;
        char::from_u32(if radix == 8 { code & 0xff } else { code })
    }
}
