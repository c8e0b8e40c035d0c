//! The rules that a card offers to save.

use sayso_protocol::{ProposedRules, ToolCall};
use sayso_shell::Script;

use crate::{
    Cause, Decision, Policy, Stance, Surroundings,
    decide::{is_exact, sparing_lists},
    scope::Scope,
};

impl Policy<'_> {
    /// Gives the narrow rules that would allow the call from now on, if there are any.
    pub fn offer(&self, call: &ToolCall, decision: &Decision, around: Surroundings) -> Option<ProposedRules> {
        let is_settled = matches!(decision.stance, Stance::Allow | Stance::Deny);
        if is_settled || matches!(decision.cause, Cause::Rule(_) | Cause::PossibleRule) {
            return None;
        }
        let script = Script::parse(&call.shell().filter(|shell| is_exact(shell))?.text);
        let scope = Scope::of(call.folder.as_deref(), Some(&script), around);
        let rules = self.rules.holding(&scope, sparing_lists(call)).narrow_rules(&script)?;
        Some(ProposedRules {
            allow: rules.iter().map(ToString::to_string).collect(),
            project: scope.project(around.disk).unwrap_or_default().to_string_lossy().into(),
            unsandboxed: call.leaves_sandbox(),
        })
    }
}
