//! The tokens of a Starlark file, and where its statements end.

use std::{iter::Peekable, ops::Range, str::CharIndices};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Text(String),
    Mark(char),
    /// A text that is never closed, or whose escapes are not known.
    Unreadable,
}

/// A statement at the top of the file. An indented line belongs to the statement above it.
#[derive(Default)]
pub struct Run {
    pub span: Range<usize>,
    pub tokens: Vec<Token>,
}

type Letters<'a> = Peekable<CharIndices<'a>>;

pub fn runs(text: &str) -> Vec<Run> {
    let (mut runs, mut letters, mut depth) = (Vec::<Run>::new(), text.char_indices().peekable(), 0_usize);
    while let Some((at, letter)) = letters.next() {
        let token = match letter {
            '#' => {
                while letters.next_if(|(_, next)| *next != '\n').is_some() {}
                continue;
            }
            _ if letter.is_whitespace() => continue,
            '"' | '\'' => quoted(&text[at..], &mut letters, letter),
            _ if letter.is_alphanumeric() || letter == '_' => {
                let rest = std::iter::from_fn(|| letters.next_if(|(_, next)| next.is_alphanumeric() || *next == '_'));
                Token::Name(std::iter::once(letter).chain(rest.map(|(_, next)| next)).collect())
            }
            _ => Token::Mark(letter),
        };
        let is_continued = runs.last().is_some_and(|run| run.tokens.last() == Some(&Token::Mark('\\')));
        if runs.is_empty() || (depth == 0 && text[..at].ends_with('\n') && !is_continued) {
            runs.push(Run { span: at..at, tokens: Vec::new() });
        }
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if let Some(run) = runs.last_mut() {
            run.span.end = letters.peek().map_or(text.len(), |(next, _)| *next);
            run.tokens.push(token);
        }
    }
    runs
}

/// Reads a text in quotes. `from` starts at the opening quote, which `letters` has passed.
fn quoted(from: &str, letters: &mut Letters, quote: char) -> Token {
    let triple = quote.to_string().repeat(3);
    let is_long = from.starts_with(&triple);
    if is_long {
        letters.nth(1);
    }
    let (mut text, mut is_known) = (String::new(), true);
    while let Some((_, letter)) = letters.next_if(|(_, next)| is_long || *next != '\n') {
        match letter {
            '\\' => match escaped(letters) {
                Some(letter) => text.push(letter),
                None => is_known = false,
            },
            _ if letter == quote && (!is_long || letters.clone().take(2).map(|(_, next)| next).eq([quote; 2])) => {
                if is_long {
                    letters.nth(1);
                }
                return if is_known { Token::Text(text) } else { Token::Unreadable };
            }
            _ => text.push(letter),
        }
    }
    Token::Unreadable
}

fn escaped(letters: &mut Letters) -> Option<char> {
    match letters.next()?.1 {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        letter @ ('\\' | '"' | '\'') => Some(letter),
        _ => None,
    }
}
