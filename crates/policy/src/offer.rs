//! The rules that a card offers to save.

use sayso_effects::{Files, Sparing, Surroundings, Target, narrow_rule};
use sayso_protocol::{Class, ProposedRules, ToolCall};

use crate::{
    Cause, Decision, Policy, Rule, Stance,
    case::Case,
    sparing::{self, Cover, Weighed},
};

/// More would not be read before they are accepted.
const MAX_OFFERED_RULES: usize = 5;

impl Policy<'_> {
    /// Decides a call, and gives the narrow rules that would allow it from now on, if there are any.
    pub fn decide_and_offer(&self, call: &ToolCall, around: Surroundings) -> (Decision, Option<ProposedRules>) {
        let case = Case::of(call, call.command(), around);
        let decision = self.decide_case(&case);
        let is_open = !matches!(decision.stance, Stance::Allow | Stance::Deny) && decision.class < Class::Secret;
        let may_offer = is_open && case.is_exact() && !matches!(decision.cause, Cause::Rule(_) | Cause::PossibleRule);
        let offered = may_offer.then(|| self.missing_rules(&case)).flatten().map(|rules| ProposedRules {
            allow: rules.iter().map(ToString::to_string).collect(),
            project: case.scope.project(&mut Files::new(around.disk)).unwrap_or_default().to_string_lossy().into(),
            unsandboxed: call.leaves_sandbox(),
        });
        (decision, offered)
    }

    fn missing_rules(&self, case: &Case) -> Option<Vec<Rule>> {
        let mut added: Vec<Rule> = Vec::new();
        loop {
            let mut rules = self.rules.holding(&case.scope, case.sparing_lists());
            rules.allow.extend(&added);
            if !added.is_empty() && self.decide_by(case, &rules).stance == Stance::Allow {
                return Some(added);
            }
            let weighed = sparing::weigh(case, &rules.allow);
            let missing = || weighed.iter().filter(|it| matches!(it.cover, Cover::Missing(_)));
            let is_unsettled = |it: &&Weighed| {
                self.gate.stance(it.class) != Stance::Allow
                    || case.call.leaves_sandbox() && it.class > Class::Read
                    || matches!(it.effect.target, Target::Doubt(_))
            };
            let rule = rule_for(case, missing().find(is_unsettled).or_else(|| missing().next())?, &weighed)?;
            if added.contains(&rule) || added.len() == MAX_OFFERED_RULES {
                return None;
            }
            added.push(rule);
        }
    }
}

fn rule_for(case: &Case, wanted: &Weighed, all: &[Weighed]) -> Option<Rule> {
    let text = match &wanted.effect.target {
        Target::Host { name: Some(host), sends: false } => format!("WebFetch(domain:{host})"),
        Target::Mcp { server, tool } if !format!("{server}{tool}").contains('*') => {
            format!("mcp__{server}__{tool}").replace(|next: char| !next.is_alphanumeric() && !"-_.".contains(next), "_")
        }
        Target::Branch { name: Some(_), is_default: false } => "Push(*)".into(),
        Target::Comment(command) => (*command).into(),
        Target::Host { .. } | Target::Mcp { .. } | Target::Branch { .. } | Target::Doubt(_) => return None,
        _ if wanted.effect.sparing != Sparing::ByCommand => return None,
        Target::Path(_) | Target::UnknownPath { .. } | Target::Deed(_) => {
            let (script, part) = (case.script.as_ref()?, wanted.effect.part?);
            // A runner and the command inside it share one rule.
            let is_own = |it: &&Weighed| {
                it.effect.part.is_some_and(|at| at == part || (part..script.calls[part].launched_until).contains(&at))
            };
            let spared_by_command = |it: &&Weighed| it.effect.sparing == Sparing::ByCommand;
            // That the agent does not say its folder makes the command itself no graver.
            let class_of = |it: &Weighed| {
                if let Target::UnknownPath { .. } = it.effect.target { it.class.min(Class::Write) } else { it.class }
            };
            let words =
                narrow_rule(script, part, all.iter().filter(is_own).filter(spared_by_command).map(class_of).max()?)?;
            return Rule::checked(&words).or_else(|_| Rule::checked(&format!("Bash({words} *)"))).ok();
        }
    };
    Rule::checked(&text).ok()
}
