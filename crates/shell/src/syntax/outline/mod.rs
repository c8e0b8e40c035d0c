//! Reduces a script to keywords, operators and one letter for each run of simple commands between them.

mod command;
mod keywords;

use super::redirect::Heredoc;
use super::scanner::Scanner;
use super::{Piece, PieceKind, Word};
use crate::limits::MAX_NESTING;

const OPERATORS: [&str; 9] = ["&&", "||", "|&", ";;&", ";;", ";&", "|", ";", "&"];
const CASE_ENDS: [&str; 3] = [";;&", ";;", ";&"];

#[derive(Default)]
pub struct Outline {
    /// Such as `while c ; do c ; done | c`.
    pub text: String,
    pub pieces: Vec<Piece>,
    /// It is already known not to parse.
    pub malformed: bool,
    /// A `!` turns the status of one of its pipelines around.
    pub negates: bool,
}

impl Scanner<'_> {
    pub fn outline(&mut self, in_parentheses: bool) -> Outline {
        let mut outliner = Outliner {
            scanner: self,
            outline: Outline::default(),
            heredocs: Vec::new(),
            in_parentheses,
            open_subshells: 0,
            open_cases: 0,
            after_command: false,
            before_pattern: false,
        };
        outliner.read();
        outliner.outline
    }
}

struct Outliner<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    outline: Outline,
    /// Each with the index of its piece and of its redirection there.
    heredocs: Vec<(Heredoc, usize, usize)>,
    in_parentheses: bool,
    open_subshells: usize,
    open_cases: usize,
    after_command: bool,
    before_pattern: bool,
}

impl Outliner<'_, '_> {
    fn read(&mut self) {
        loop {
            self.skip_lines();
            match self.scanner.peek() {
                None if self.in_parentheses => break self.scanner.doubt("a parenthesis is never closed"),
                None => break,
                Some(')') if self.in_parentheses && self.open_subshells == 0 => break self.scanner.at += 1,
                Some(_) if self.before_pattern => self.pattern(),
                Some(next) => {
                    if !self.operator(next) && !self.keyword() {
                        self.command(PieceKind::Command);
                    }
                }
            }
        }
        if !self.heredocs.is_empty() {
            self.scanner.doubt("a heredoc is never closed");
        }
    }

    fn skip_lines(&mut self) {
        self.scanner.skip_blanks();
        while self.scanner.eat("\n") {
            self.end_command();
            for (heredoc, piece, redirect) in std::mem::take(&mut self.heredocs) {
                let earlier = std::mem::take(&mut self.scanner.substitutions);
                let body = self.scanner.heredoc_body(&heredoc, self.in_parentheses);
                let found = std::mem::replace(&mut self.scanner.substitutions, earlier);
                if let Some(piece) = self.outline.pieces.get_mut(piece) {
                    piece.redirects[redirect].target = body;
                    piece.substitutions.extend(found);
                }
            }
            self.scanner.skip_blanks();
        }
    }

    fn malformed(&mut self) {
        self.outline.malformed = true;
        self.scanner.doubt("it does not parse");
    }

    fn write(&mut self, token: &str) {
        if !self.outline.text.is_empty() {
            self.outline.text.push(' ');
        }
        self.outline.text.push_str(token);
        self.after_command = false;
    }

    fn end_command(&mut self) {
        if self.after_command {
            self.write(";");
        }
    }

    fn add(&mut self, mut piece: Piece, start: usize) {
        piece.at = self.outline.text.len();
        piece.joint = self.joint().filter(|_| piece.kind == PieceKind::Command);
        if let Some(joint) = piece.joint {
            self.outline.text.truncate(piece.at - joint.len() - 1);
            piece.at = self.outline.text.len() - 1;
        } else if piece.kind != PieceKind::Trailer {
            if self.after_command {
                self.malformed();
            }
            self.write("c");
            piece.at = self.outline.text.len() - 1;
        }
        piece.source = self.scanner.text[start..self.scanner.at].trim().to_owned();
        piece.substitutions = std::mem::take(&mut self.scanner.substitutions);
        self.after_command = piece.kind != PieceKind::Data;
        self.outline.pieces.push(piece);
    }

    /// The operator, if only that follows the last command. Runs share a letter because tree-sitter takes
    /// 50 ms over a pipeline of 3,000 stages.
    fn joint(&self) -> Option<&'static str> {
        let last = self.outline.pieces.last().filter(|piece| piece.kind == PieceKind::Command)?;
        let after = self.outline.text.get(last.at + "c ".len()..)?;
        OPERATORS.into_iter().find(|operator| *operator == after && !CASE_ENDS.contains(operator))
    }

    fn add_data(&mut self, words: Vec<Word>, start: usize) {
        self.add(Piece { kind: PieceKind::Data, words, ..Piece::default() }, start);
    }

    fn operator(&mut self, next: char) -> bool {
        let start = self.scanner.at;
        if let Some(expression) = self.scanner.arithmetic() {
            self.add_data(vec![Word::literal(&expression)], start);
            self.command(PieceKind::Trailer);
        } else if self.scanner.eat("(") {
            self.open_subshells += 1;
            self.write("(");
            if self.open_subshells > MAX_NESTING {
                self.scanner.give_up();
            }
        } else if self.scanner.eat(")") {
            if self.open_subshells == 0 {
                self.malformed();
            }
            self.open_subshells = self.open_subshells.saturating_sub(1);
            self.close(")");
        } else if "&|;".contains(next)
            && !self.scanner.rest().starts_with("&>")
            && let Some(operator) = OPERATORS.iter().find(|operator| self.scanner.eat(operator))
        {
            self.before_pattern = self.open_cases > 0 && CASE_ENDS.contains(operator);
            if !self.before_pattern && (!self.after_command || *operator == ";;") {
                self.malformed();
            }
            self.write(if self.before_pattern { ";;" } else { operator });
        } else {
            return false;
        }
        true
    }

    fn close(&mut self, token: &str) {
        self.write(token);
        self.command(PieceKind::Trailer);
    }
}
