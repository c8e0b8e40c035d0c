//! One simple command, and what about it no allow rule can vouch for.

use std::sync::Arc;

use super::Span;
use crate::list::listed;
use crate::programs::Arguments;
use crate::syntax::{Direction, PIPE_PATH, Redirect, Word};

const HARMLESS_TARGETS: [&str; 6] = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", PIPE_PATH];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Program,
    /// A wrapper or shell that needs no allow rule, because what it runs is evaluated.
    Transparent,
    /// An assignment, a test, a loop's header or a bare redirection.
    Syntax,
}

/// What the script does with a command's exit status.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StatusUse {
    #[default]
    Nothing,
    And,
    Or,
    Condition,
}

/// What a call inherits from the syntax and wrappers around it.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub depth: usize,
    pub status: StatusUse,
    pub background: bool,
    /// Under `timeout`.
    pub bounded: bool,
    /// Under `watch`.
    pub repeated: bool,
    /// Under `stdbuf` or `unbuffer`.
    pub unbuffered: bool,
    /// Its input is a pipe, a file or a heredoc.
    pub fed: bool,
    /// Inside a substitution.
    pub captured: bool,
    /// The calls that make up the earlier stages of its pipeline.
    pub upstream: (usize, usize),
    /// The rule that allows its wrapper allows it too.
    pub vouched_for: bool,
    /// The index at which the script of its `sh -c` begins. That shell knows no variable from before.
    pub shell_start: usize,
}

/// Which later calls see what a call does to its shell, such as a `cd` or an assignment. The numbers are indices.
#[derive(Clone, Default)]
pub struct Sway {
    /// The later calls before this one run only if this call has run.
    pub ran_until: usize,
    /// The later calls before this one run only if this call has succeeded.
    pub succeeded_until: usize,
    /// The subshell that it runs in, beyond which nothing is seen of it.
    pub subshell: Option<Span>,
}

#[derive(Default)]
pub struct Call {
    /// The simple command as it was written, wrappers included.
    pub source: Arc<str>,
    pub role: Role,
    pub program: String,
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
    pub arguments: Arguments,
    pub redirects: Vec<Redirect>,
    pub place: Place,
    /// The calls after it are what it runs.
    pub launches: bool,
    pub launch_doubt: Option<&'static str>,
    /// How many of its last words belong to what it runs.
    pub launched_words: usize,
    /// The index after the last call that it runs.
    pub launched_until: usize,
    pub sway: Sway,
}

impl Call {
    /// Whether it is one of the listed programs.
    pub fn is(&self, programs: &str) -> bool {
        listed(programs, &self.program)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.words.iter().any(|word| word.text.contains(text))
    }

    pub fn targets(&self, direction: Direction) -> impl Iterator<Item = &Word> {
        self.redirects.iter().filter(move |redirect| redirect.direction == direction).map(|redirect| &redirect.target)
    }

    pub fn written_files(&self) -> impl Iterator<Item = &Word> {
        let targets = self.targets(Direction::Overwrite).chain(self.targets(Direction::Append));
        targets.filter(|target| !HARMLESS_TARGETS.contains(&target.text.as_str()))
    }

    /// Why it cannot be told what this runs.
    pub fn doubt(&self) -> Option<&'static str> {
        if self.role != Role::Syntax && self.words.first().is_some_and(|name| !name.is_literal()) {
            Some("the command's name is not literal")
        } else if self.is("[ [[ test") && self.test_evaluates() {
            Some("this test evaluates its operands, which can run code")
        } else {
            self.launch_doubt
        }
    }

    /// Says whether a redirection of its input could be one of bash's network devices.
    pub fn may_open_socket(&self) -> bool {
        let is_socket = |file: &Word| file.text.contains("/dev/tcp") || file.text.contains("/dev/udp");
        let may_be_socket = |file: &Word| {
            let assembled = !file.braces.is_empty() || file.variables.len() > usize::from(file.text.starts_with('$'));
            file.steered || (assembled && file.text.starts_with(['/', '$', '{']))
        };
        self.targets(Direction::Read).any(|file| is_socket(file) || may_be_socket(file))
    }

    /// `-v` and, in `[[`, the numeric comparisons evaluate a subscript such as `a[$(...)]`.
    fn test_evaluates(&self) -> bool {
        let is_number = |word: &Word| matches!(word.text.as_str(), "$?" | "$#") || word.text.parse::<i64>().is_ok();
        if self.words.iter().any(|word| word.text == "-v") {
            true
        } else if self.program == "[[" {
            let mut comparisons =
                self.words.windows(3).filter(|three| listed("-eq -ne -lt -le -gt -ge", &three[1].text));
            comparisons.any(|three| !is_number(&three[0]) || !is_number(&three[2]))
        } else {
            // A word that the command chooses could be that `-v`.
            let is_operand = |word: &Word| word.expands || word.text.contains('[');
            let is_chosen = |word: &Word| word.steered || word.may_steer_flag();
            self.words.iter().any(|word| is_chosen(word) && word.splits)
                || self.words.windows(2).any(|pair| is_chosen(&pair[0]) && is_operand(&pair[1]))
        }
    }
}
