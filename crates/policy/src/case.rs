//! A call with all that has been worked out about it, which no rule or setting changes.

use sayso_effects::{Effect, Effects, Surroundings};
use sayso_protocol::{Form, RuleList, ToolCall};
use sayso_shell::Script;

use crate::scope::Scope;

pub const INSIDE: &[RuleList] = &[RuleList::Allow, RuleList::Unsandboxed];

pub struct Case<'a> {
    pub call: &'a ToolCall,
    pub script: Option<Script>,
    pub effects: Effects,
    pub scope: Scope,
    pub around: Surroundings<'a>,
}

impl<'a> Case<'a> {
    /// `command` is the call's text, or one line of it.
    pub fn of(call: &'a ToolCall, command: Option<&str>, around: Surroundings<'a>) -> Self {
        let script = command.map(Script::parse);
        let effects = Effects::of(call, script.as_ref(), around);
        Self { scope: Scope::of(&effects, around), call, script, effects, around }
    }

    pub fn form(&self) -> Form {
        self.call.shell().map_or(Form::Script, |shell| shell.form)
    }

    /// Says whether the call is just what will run. No rule allows any other.
    pub fn is_exact(&self) -> bool {
        matches!(self.form(), Form::Script | Form::Lines)
    }

    /// Gives the lists whose rules may allow the call.
    pub fn sparing_lists(&self) -> &'static [RuleList] {
        if self.call.leaves_sandbox() { &[RuleList::Unsandboxed] } else { INSIDE }
    }

    /// Gives the simple command that has an effect, as it was written.
    pub fn part(&self, effect: &Effect) -> Option<String> {
        Some(self.script.as_ref()?.calls.get(effect.part?)?.source.to_string())
    }
}
