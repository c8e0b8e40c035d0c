//! Brace expansion, so that `rm -{r,f}` is evaluated as the words it becomes.

use super::Word;
use super::scanner::Scanner;

/// A word that is longer, or would become more words, counts as unknown instead.
const MAX_BYTES: usize = 512;
const MAX_WORDS: usize = 32;

impl Scanner<'_> {
    pub fn expand_braces(&mut self, word: Word, into: &mut Vec<Word>) {
        if word.braces.iter().any(|&at| yields_punctuation(&word.text.as_bytes()[at..])) {
            self.doubt("a sequence across letter cases yields a backslash and a backtick, which can run code");
        }
        expand(word, into);
    }
}

/// As `{Z..a}` does.
fn yields_punctuation(sequence: &[u8]) -> bool {
    matches!(sequence, [b'{', from, b'.', b'.', to, ..] if from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
        && from.is_ascii_uppercase() != to.is_ascii_uppercase())
}

fn expand(word: Word, into: &mut Vec<Word>) {
    if !word.braces.iter().any(|&at| word.text.as_bytes()[at] == b'{') {
        return into.push(word);
    }
    let start = into.len();
    let mut waiting = vec![word];
    while let Some(mut word) = waiting.pop() {
        if word.text.len() > MAX_BYTES || into.len() - start + waiting.len() > MAX_WORDS {
            return into.push(Word::unknown());
        }
        if let Some(cuts) = first_alternatives(&word) {
            waiting.extend(cuts.windows(2).rev().map(|pair| choose(&word, &cuts, pair[0] + 1..pair[1])));
        } else if !word.text.is_empty() || word.quoted {
            // What is left may be a sequence such as `{1..9}`, or a nest that bash reads in its own way.
            let inside = word.braces.first().zip(word.braces.last()).map_or("", |(&from, &to)| &word.text[from..to]);
            word.glob |= inside.contains("..");
            word.expands |= inside.contains(',') && inside.contains('}');
            word.steered |= inside.contains(',') && inside.contains('}');
            into.push(word);
        }
    }
}

/// The positions of the braces and commas of the first group to close that has a comma.
fn first_alternatives(word: &Word) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for &at in &word.braces {
        let mark = word.text.as_bytes()[at];
        if mark == b'{' {
            open.push(Vec::new());
        }
        if let Some(cuts) = open.last_mut() {
            cuts.push(at);
        }
        if mark == b'}'
            && let Some(cuts) = open.pop().filter(|cuts| cuts.len() > 2)
        {
            return Some(cuts);
        }
    }
    None
}

fn choose(word: &Word, cuts: &[usize], alternative: std::ops::Range<usize>) -> Word {
    let mut chosen = Word { text: String::new(), braces: Vec::new(), ..word.clone() };
    for kept in [0..cuts[0], alternative, cuts[cuts.len() - 1] + 1..word.text.len()] {
        let offset = chosen.text.len();
        chosen.braces.extend(word.braces.iter().filter(|at| kept.contains(at)).map(|at| at - kept.start + offset));
        chosen.text.push_str(&word.text[kept]);
    }
    chosen
}
