//! The order in which rules and classes have their say.

use std::path::Path;

use sayso_protocol::{Action, Class, Form, RuleList, Shell, ToolCall};
use sayso_shell::{Evaluation, Ruling, Script};

use crate::{Cause, Decision, Disk, GateSettings, Rules, Stance, scope::Scope};

/// The part of the config that decides calls.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub rules: &'a Rules,
    pub gate: &'a GateSettings,
    pub has_judge: bool,
}

/// Where a call is made.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The folder of the session that makes it, if a session does.
    pub session_folder: Option<&'a Path>,
    pub disk: &'a dyn Disk,
}

impl Policy<'_> {
    pub fn decide(&self, call: &ToolCall, around: Surroundings) -> Decision {
        let Some(shell) = call.shell() else {
            let class = match call.action {
                Action::Read { .. } | Action::Converse { .. } => Class::Read,
                // An address can also carry something out, so a fetch takes the stricter of the two settings.
                Action::Fetch { .. } if self.gate.read >= self.gate.write => Class::Read,
                _ => Class::Write,
            };
            return self.by_class(call, class, Insight::Whole);
        };
        let script = Script::parse(&shell.text);
        let scope = Scope::of(call.folder.as_deref(), Some(&script), around);
        let whole = self.of_script(call, shell, &script, &scope);
        let lines = shell.text.lines().filter(|line| runs_line_by_line(shell) && !line.trim().is_empty());
        let by_line = lines.map(|line| self.of_script(call, shell, &Script::parse(line), &scope));
        by_line.fold(whole, |so_far, next| {
            let class = so_far.class.max(next.class);
            let stances = [so_far.stance, next.stance];
            let strictest = Decision { class, ..std::cmp::max_by_key(next, so_far, |it| (it.stance, it.class)) };
            // The judge's yes would also answer for the line that is left to the agent.
            let is_split = stances.contains(&Stance::Judge) && stances.contains(&Stance::Agent);
            if is_split { Decision { stance: Stance::Ask, ..strictest } } else { strictest }
        })
    }

    /// Says whether deny or ask rules hold for a session in this folder.
    pub fn restricts(&self, around: Surroundings) -> bool {
        let rules = self.rules.holding(&Scope::of(None, None, around), &[]);
        !rules.deny.is_empty() || !rules.ask.is_empty()
    }

    fn of_script(&self, call: &ToolCall, shell: &Shell, script: &Script, scope: &Scope) -> Decision {
        let rules = self.rules.holding(scope, sparing_lists(call));
        let (class, insight) = match shell.form {
            Form::Foreign => (script.class().max(Class::Write), Insight::Foreign),
            Form::Script | Form::Lines if script.is_literal() => (script.class(), Insight::Whole),
            Form::Script | Form::Lines | Form::Screen => (script.class(), Insight::Partial),
        };
        let (evaluation, by_class) = (rules.evaluate(script), self.by_class(call, class, insight));
        let decided = |stance, cause, Evaluation { part, why, .. }| Decision { stance, class, cause, part, why };
        let unreadable_restricted = insight == Insight::Foreign && !(rules.deny.is_empty() && rules.ask.is_empty());
        match (evaluation.decision, evaluation.rule.clone()) {
            (Ruling::Deny, Some(rule)) => decided(Stance::Deny, Cause::Rule(rule), evaluation),
            _ if by_class.stance == Stance::Deny => by_class,
            (Ruling::Ask, Some(rule)) => decided(Stance::Ask, Cause::Rule(rule), evaluation),
            _ if evaluation.may_be_denied => decided(Stance::Ask, Cause::PossibleRule, evaluation),
            _ if unreadable_restricted => {
                let why = "sayso cannot read this shell's language, so a deny or ask rule could match".into();
                decided(Stance::Ask, Cause::PossibleRule, Evaluation { why, part: None, ..evaluation })
            }
            _ if let Some(elsewhere) = self.restricted_elsewhere(script, scope) => {
                decided(Stance::Ask, Cause::PossibleRule, elsewhere)
            }
            (Ruling::Allow, Some(rule)) if is_exact(shell) => decided(Stance::Allow, Cause::Rule(rule), evaluation),
            _ if call.leaves_sandbox() && by_class.cause == Cause::Nothing && self.allows_inside(script, scope) => {
                Decision { cause: Cause::LeavesSandbox, why: LEAVES_SANDBOX.into(), ..by_class }
            }
            _ if call.leaves_sandbox() && by_class.cause == Cause::Nothing => {
                Decision { why: LEAVES_SANDBOX.into(), ..by_class }
            }
            (Ruling::Ask, None) if by_class.cause == Cause::Nothing => {
                decided(Stance::Agent, Cause::Nothing, evaluation)
            }
            _ => by_class,
        }
    }

    /// Finds a project's rule that would restrict the script, had its unknown folder been that project's.
    fn restricted_elsewhere(&self, script: &Script, scope: &Scope) -> Option<Evaluation> {
        let evaluation = scope.is_partly_unknown.then(|| self.rules.restricting_somewhere().evaluate(script))?;
        let why = match &evaluation.rule {
            Some(rule) => format!("its folder is unknown, and a project has the {} rule `{rule}`", evaluation.decision),
            None if evaluation.may_be_denied => "its folder is unknown, and a project's deny rule could match".into(),
            None => return None,
        };
        Some(Evaluation { why, ..evaluation })
    }

    fn allows_inside(&self, script: &Script, scope: &Scope) -> bool {
        self.rules.holding(scope, INSIDE).evaluate(script).decision == Ruling::Allow
    }

    fn by_class(&self, call: &ToolCall, class: Class, insight: Insight) -> Decision {
        let tightened = |but| (Stance::Ask, Cause::Class(Some(but)));
        let (stance, cause) = match self.gate.stance(class) {
            Stance::Deny => (Stance::Deny, Cause::Class(None)),
            _ if insight == Insight::Foreign && self.gate.holds_calls() => tightened("not a shell that sayso reads"),
            Stance::Agent => (Stance::Agent, Cause::Nothing),
            Stance::Allow | Stance::Judge if insight != Insight::Whole => tightened("not literal"),
            Stance::Allow if call.leaves_sandbox() && class != Class::Read => (Stance::Agent, Cause::LeavesSandbox),
            Stance::Judge if call.leaves_sandbox() => tightened("it leaves the agent's sandbox"),
            Stance::Judge if class == Class::Irreversible => (Stance::Ask, Cause::Class(None)),
            Stance::Judge if !self.has_judge => tightened("no judge is configured"),
            stance => (stance, Cause::Class(None)),
        };
        let why = match &cause {
            Cause::Class(None) => format!("`{class}` under [gate] decides"),
            Cause::Class(Some(but)) => format!("[gate] asks about it: {but}"),
            Cause::LeavesSandbox => LEAVES_SANDBOX.into(),
            _ => "no rule or class speaks of it, so the agent's own settings decide".into(),
        };
        Decision { stance, class, cause, part: None, why }
    }
}

const LEAVES_SANDBOX: &str =
    "it leaves the agent's sandbox, which only the class `read` or an `unsandboxed` rule spares";
const INSIDE: &[RuleList] = &[RuleList::Allow, RuleList::Unsandboxed];

/// How much of a call sayso understands. Something graver than its class could hide in the rest.
#[derive(Clone, Copy, PartialEq)]
enum Insight {
    Whole,
    Partial,
    /// It is written for a shell whose language sayso cannot read.
    Foreign,
}

/// Gives the lists whose rules may allow the call.
pub(crate) fn sparing_lists(call: &ToolCall) -> &'static [RuleList] {
    if call.leaves_sandbox() { &[RuleList::Unsandboxed] } else { INSIDE }
}

/// Says whether the text is just what a POSIX shell will get. No rule allows any other.
pub(crate) fn is_exact(shell: &Shell) -> bool {
    matches!(shell.form, Form::Script | Form::Lines)
}

/// Says whether each line may run by itself, so that none can pass for part of another's here-document.
fn runs_line_by_line(shell: &Shell) -> bool {
    shell.form != Form::Script && shell.text.trim().contains('\n')
}
