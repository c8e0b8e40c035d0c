//! A command as a flat list of everything it would run, which is what rules, effects and hints look at.

mod call;
mod grammar;
mod reader;
mod sway;

use std::ops::Range;

pub use call::{Call, Place, Role, StatusUse, Sway};
pub use reader::SETTERS;

/// Indices into a script's calls.
pub type Span = Range<usize>;

/// A parsed command. Its methods are with their subjects: hints, publishing and secrets.
#[derive(Default)]
pub struct Script {
    pub(crate) text: String,
    /// In the order they start. A wrapper comes just before what it runs.
    pub calls: Vec<Call>,
    /// A lone command counts as a pipeline of one stage.
    pub(crate) pipelines: Vec<Pipeline>,
    pub loops: Vec<Loop>,
    pub(crate) functions: Vec<(String, Span)>,
    /// Why the calls may not be all that runs.
    pub doubt: Option<String>,
    /// A `!` stands somewhere in it, so a call after `&&` may follow a failure.
    pub negates: bool,
}

pub struct Pipeline {
    /// None is empty, and none includes the substitutions that run before it.
    pub stages: Vec<Span>,
    pub status: StatusUse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    While,
    Until,
    For,
}

pub struct Loop {
    pub kind: LoopKind,
    /// The condition, or the header of a `for`.
    pub head: Span,
    /// The head and the body.
    pub calls: Span,
}

impl Script {
    /// Past a limit, the script has a doubt and no calls.
    pub fn parse(command: &str) -> Self {
        let script = reader::read(command).unwrap_or_else(|limit| Self { doubt: Some(limit.why()), ..Self::default() });
        Self { text: command.to_owned(), ..script }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Says whether every part was understood, so that no other command can hide in the text.
    pub fn is_literal(&self) -> bool {
        self.doubt.is_none() && self.calls.iter().all(|call| call.doubt().is_none())
    }

    pub(crate) fn calls_in(&self, span: &Span) -> &[Call] {
        &self.calls[span.clone()]
    }

    /// The call that ends a stage: for a wrapper, the program inside.
    pub(crate) fn last_call(&self, stage: &Span) -> &Call {
        &self.calls[stage.end - 1]
    }
}
