//! Reserved words, and the headers that follow some of them.

use super::Outliner;
use crate::syntax::scanner::{ends_word, is_name_character};
use crate::syntax::{Piece, PieceKind, Word};

/// A loop's variable is copied for each of its values.
const MAX_VARIABLE_BYTES: usize = 64;

impl Outliner<'_, '_> {
    pub(super) fn keyword(&mut self) -> bool {
        let start = self.scanner.at;
        let keyword = self.scanner.take_while(|next| next.is_ascii_lowercase() || "{}![".contains(next));
        let whole_word = self.scanner.peek().is_none_or(ends_word);
        match if whole_word { keyword.as_str() } else { "" } {
            "if" | "while" | "until" | "{" => self.write(&keyword),
            "then" | "elif" | "else" | "do" => {
                self.end_command();
                self.write(&keyword);
            }
            "fi" | "done" | "}" | "esac" => {
                self.open_cases = self.open_cases.saturating_sub(usize::from(keyword == "esac"));
                self.end_command();
                self.close(&keyword);
            }
            "for" | "select" => self.loop_header(start),
            "case" => self.case_header(start),
            "function" => self.function_header(start),
            "[[" => self.condition(start),
            "!" => self.outline.negates = true,
            "time" if self.times_compound() => {}
            "coproc" => self.scanner.doubt("it starts a coprocess"),
            _ => {
                self.scanner.at = start;
                return false;
            }
        }
        true
    }

    /// Before a simple command, `time` is left to be evaluated as a wrapper.
    fn times_compound(&mut self) -> bool {
        self.scanner.skip_blanks();
        for option in ["-p", "--"] {
            self.scanner.eat_keyword(option);
            self.scanner.skip_blanks();
        }
        let start = self.scanner.at;
        let keywords = ["{", "!", "if", "while", "until", "for", "select", "case", "[[", "time", "coproc"];
        let found = self.scanner.eat("(") || keywords.iter().any(|keyword| self.scanner.eat_keyword(keyword));
        self.scanner.at = start;
        found
    }

    /// The values of a `for` are kept as assignments to its variable.
    fn loop_header(&mut self, start: usize) {
        self.write("for x in");
        self.scanner.skip_blanks();
        if let Some(expression) = self.scanner.arithmetic() {
            self.add_data(vec![Word::literal(&expression)], start);
        } else {
            let name = self.scanner.take_while(is_name_character);
            if name.is_empty() || name.len() > MAX_VARIABLE_BYTES || self.scanner.at_word() {
                return self.malformed();
            }
            self.skip_lines();
            let mut assignments = if self.scanner.eat_keyword("in") { self.words() } else { vec![Word::unknown()] };
            assignments.iter_mut().for_each(|value| value.text = format!("{name}={}", value.text));
            self.add(Piece { kind: PieceKind::Data, assignments, ..Piece::default() }, start);
        }
        self.after_command = true;
    }

    fn case_header(&mut self, start: usize) {
        self.write("case");
        self.scanner.skip_blanks();
        let subject = self.scanner.word();
        self.add_data(vec![subject], start);
        self.skip_lines();
        if self.scanner.eat_keyword("in") {
            self.write("in");
            self.open_cases += 1;
            self.before_pattern = true;
        }
    }

    pub(super) fn pattern(&mut self) {
        self.before_pattern = false;
        let start = self.scanner.at;
        if self.scanner.eat_keyword("esac") {
            return self.scanner.at = start;
        }
        self.scanner.eat("(");
        let mut words = self.words();
        while self.scanner.eat("|") {
            words.extend(self.words());
        }
        self.add_data(words, start);
        if self.scanner.eat(")") {
            self.write(")");
        }
    }

    fn function_header(&mut self, start: usize) {
        self.scanner.skip_blanks();
        let name = self.scanner.word();
        self.empty_parentheses();
        self.add_data(vec![name], start);
        self.write("()");
    }

    /// The inside of `[[ ]]`, where the shell's operators are only words.
    fn condition(&mut self, start: usize) {
        let mut words = vec![Word::literal("[[")];
        let mut open = 0;
        loop {
            self.scanner.skip_blanks();
            if self.scanner.eat_keyword("]]") {
                break;
            } else if self.scanner.at_word() {
                words.push(self.scanner.word());
            } else if self.scanner.peek().is_none_or(|next| next == ';') {
                break self.scanner.doubt("a [[ is never closed");
            } else {
                let operator = self.scanner.take();
                open += i32::from(operator == Some('(')) - i32::from(operator == Some(')'));
            }
        }
        // In a pattern's parentheses, `]]` ends nothing.
        if open != 0 {
            self.scanner.doubt("a parenthesis is never closed");
        }
        // After `=~`, what looks like a comment may be part of the pattern.
        if self.scanner.text[start..self.scanner.at].contains('\n') {
            self.scanner.doubt("a [[ spans lines");
        }
        self.add(Piece { kind: PieceKind::Test, words, ..Piece::default() }, start);
        self.command(PieceKind::Trailer);
    }
}
