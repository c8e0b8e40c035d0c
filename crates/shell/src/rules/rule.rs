//! One rule, and how it fits a call: generously to stop it, strictly to allow it.

use std::fmt;
use std::str::FromStr;

use sayso_protocol::text::{is_hidden, shortened};
use serde::{Deserialize, Deserializer};

use crate::limits::MAX_RULE_BYTES;
use crate::programs::kinds::{has_subcommands, is_installed, is_interpreter, program_name, without_version};
use crate::programs::{Arguments, Flag, is_harmless_global};
use crate::script::Call;
use crate::syntax::{self, PieceKind, Word};

const MAX_QUOTED_CHARS: usize = 80;

/// A command's leading words, then flags that may stand anywhere: `git push --force`.
#[derive(Clone, Debug)]
pub struct Rule {
    text: String,
    pub(crate) program: String,
    words: Vec<Word>,
    pub(crate) arguments: Arguments,
    /// How many operands come before the first flag.
    leading: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It depends on a word that is known only when the command runs, or on a flag that may take a value.
    Maybe,
    Yes,
}

/// Why a text is not a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleError {
    text: String,
    why: String,
}

impl RuleError {
    /// Puts the error down to the whole rule, of which the text that was read is a part.
    pub(super) fn about(self, text: &str) -> Self {
        Self { text: shortened(text, MAX_QUOTED_CHARS), ..self }
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { text, why } = self;
        write!(
            f,
            "{text:?} is not a rule: {why}; write a command's leading words, then flags, as in \"git push --force\""
        )
    }
}

impl std::error::Error for RuleError {}

impl FromStr for Rule {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        let refuse = |why: &str| Err(RuleError { text: shortened(text, MAX_QUOTED_CHARS), why: why.to_owned() });
        if text.len() > MAX_RULE_BYTES {
            return refuse(&format!("it is longer than the limit of {MAX_RULE_BYTES} bytes"));
        }
        if let Some(odd) = text.trim().chars().find(|&c| is_lookalike(c)) {
            return refuse(&format!(
                "it has U+{:04X}, as pasted text may, and would never match; type it again",
                u32::from(odd)
            ));
        }
        let mut scan = syntax::scan(text.trim(), 0);
        let Some(piece) = scan.outline.pieces.pop() else { return refuse("it names no command") };
        if let Some(why) = scan.doubt {
            return refuse(why);
        }
        if scan.outline.text != "c"
            || piece.joint.is_some()
            || piece.kind != PieceKind::Command
            || !piece.substitutions.is_empty()
        {
            return refuse("it is not one simple command");
        }
        if !piece.redirects.is_empty() || !piece.assignments.is_empty() {
            return refuse("it has a redirection or an assignment");
        }
        if !piece.words.iter().all(Word::is_literal) {
            return refuse("it has a wildcard or a variable, and a rule already matches whatever follows its words");
        }
        let words = piece.words;
        let Some(name) = words.first().filter(|name| !name.text.is_empty() && !name.text.starts_with('-')) else {
            return refuse("it does not start with a program");
        };
        let program = program_name(&name.text);
        let arguments = Arguments::parse(&program, &words[1..]);
        let leading = words[1..].iter().take_while(|word| !word.text.starts_with('-')).count();
        // A subcommand stays the first operand even if options come before it.
        let leading = leading.max(usize::from(has_subcommands(&program))).min(arguments.operands.len());
        Ok(Self { text: text.trim().to_owned(), program, words, arguments, leading })
    }
}

/// It looks like a blank, a quote, a flag's dash or nothing, and to a shell it is a letter.
fn is_lookalike(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || is_hidden(c) || "“”‘’–—".contains(c))
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        crate::from_text::deserialize(text)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Blanks and quoting make no difference.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.words.iter().map(|word| &word.text).eq(other.words.iter().map(|word| &word.text))
    }
}

impl Rule {
    /// The generous reading: any path to the program, any global options, any spelling of the flags.
    pub(crate) fn fit(&self, call: &Call) -> Fit {
        if self.program != call.program && self.program != without_version(&call.program) {
            return Fit::No;
        }
        let given = &call.arguments;
        // Without knowing the subcommand, its flags cannot be read either.
        let mut subcommand = self.arguments.operands[..self.leading].iter().zip(&given.operands);
        if subcommand.next().is_some_and(|(wanted, word)| word_fit(wanted, word) == Fit::Maybe) {
            return Fit::Maybe;
        }
        let flags = self.arguments.flags.iter().map(|flag| flag_fit(flag, &given.flags, given));
        let globals = self.arguments.globals.iter().map(|flag| flag_fit(flag, &given.globals, given));
        let later = self.arguments.operands[self.leading..]
            .iter()
            .map(|wanted| given.operands.iter().map(|word| word_fit(wanted, word)).max().unwrap_or(Fit::No));
        flags.chain(globals).chain(later).fold(self.leading_fit(given), Fit::min)
    }

    /// Gives the rule's words without their quotes, and with one blank between them.
    pub(super) fn spelled_plainly(&self) -> String {
        self.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The program and the words before the first flag.
    pub(crate) fn leading_words(&self) -> impl Iterator<Item = &str> {
        let operands = self.arguments.operands[..self.leading].iter().map(|word| word.text.as_str());
        [self.program.as_str()].into_iter().chain(operands)
    }

    fn leading_fit(&self, given: &Arguments) -> Fit {
        let mut fit = Fit::Yes;
        let mut operands = given.operands.iter().enumerate();
        for wanted in &self.arguments.operands[..self.leading] {
            loop {
                let Some((index, word)) = operands.next() else { return Fit::No };
                match word_fit(wanted, word) {
                    Fit::Yes => break,
                    Fit::No if given.possible_values.binary_search(&index).is_err() => return Fit::No,
                    Fit::No => fit = Fit::Maybe,
                    Fit::Maybe => return Fit::Maybe,
                }
            }
        }
        fit
    }

    /// The strict reading: the installed program, and only harmless options before the rule's words.
    pub(crate) fn covers(&self, call: &Call) -> bool {
        let same = |wanted: &Word, word: &Word| word.is_literal() && wanted.text == word.text;
        let starts_with = |words: &[Word], wanted: &[Word]| {
            words.len() >= wanted.len() && wanted.iter().zip(words).all(|(wanted, word)| same(wanted, word))
        };
        let Some((name, rest)) = call.words.split_first().filter(|_| self.program == call.program) else {
            return false;
        };
        if !same(&self.words[0], name) && (self.words[0].text != self.program || !is_installed(&name.text)) {
            return false;
        }
        if self.needs_exact_order() {
            return starts_with(rest, &self.words[1..]);
        }
        let (wanted, given) = (&self.arguments, &call.arguments);
        let is_harmless = |flag: &Flag| {
            let splits = flag.value.as_ref().is_some_and(|value| value.splits || value.glob);
            let job_count = call.program == "make" && flag.name[1..].parse::<u8>().is_ok();
            !splits && (self.names(flag) || job_count || is_harmless_global(&call.program, &flag.name))
        };
        let is_given = |flag: &Flag| {
            let negation = format!("--no-{}", flag.name.trim_start_matches('-'));
            given.flags.iter().any(|other| other.name == flag.name && other.value.is_none())
                && !given.flags.iter().any(|other| other.spells(&negation))
        };
        starts_with(&given.operands, &wanted.operands)
            && given.globals.iter().chain(&given.flags).filter(|flag| flag.position < self.leading).all(is_harmless)
            && wanted.flags.iter().all(is_given)
    }

    /// `python -m pytest` must not allow `python x.py -m pytest`, nor `cargo --version` allow `cargo install --version`.
    fn needs_exact_order(&self) -> bool {
        let Arguments { flags, globals, operands, .. } = &self.arguments;
        let has_flags = self.words.len() > 1 + self.leading;
        has_flags
            && (operands.len() > self.leading
                || !globals.is_empty()
                || flags.is_empty()
                || flags.iter().any(|flag| flag.value.is_some())
                || is_interpreter(&self.program)
                || (operands.is_empty() && has_subcommands(&self.program)))
    }

    /// Whether the rule itself spells the flag out, with the same value if it gives one.
    pub(crate) fn names(&self, flag: &Flag) -> bool {
        let text = |flag: &Flag| flag.value.as_ref().map(|value| value.text.clone());
        let mut own = self.arguments.globals.iter().chain(&self.arguments.flags);
        own.any(|own| own.name == flag.name && (own.value.is_none() || text(own) == text(flag)))
    }
}

fn word_fit(wanted: &Word, word: &Word) -> Fit {
    if wanted.text == word.text {
        Fit::Yes
    } else if word.splits || (!word.is_literal() && wanted.text.starts_with(word.known_start())) {
        Fit::Maybe
    } else {
        Fit::No
    }
}

fn flag_fit(wanted: &Flag, flags: &[Flag], given: &Arguments) -> Fit {
    let fits = flags.iter().filter(|flag| flag.spells(&wanted.name)).map(|flag| match (&wanted.value, &flag.value) {
        (None, _) => Fit::Yes,
        (Some(wanted), Some(value)) if wanted.text.eq_ignore_ascii_case(&value.text) => Fit::Yes,
        (Some(wanted), Some(value)) => word_fit(wanted, value),
        (Some(wanted), None) => given.operands.get(flag.position).map_or(Fit::No, |next| word_fit(wanted, next)),
    });
    let possible = given.hides_flags || given.possible_flags.iter().any(|flag| flag.spells(&wanted.name));
    fits.fold(if possible { Fit::Maybe } else { Fit::No }, Fit::max)
}
