//! The order in which rules and classes have their say.

use sayso_effects::{Effects, Surroundings};
use sayso_protocol::{Action, Class, Form, ToolCall};

use crate::{
    Cause, Decision, GateSettings, Rules, Stance,
    case::{Case, INSIDE},
    classes::Ruling,
    decision::Finding,
    restriction,
    rules::Holding,
    scope::Scope,
    sparing::{self, Cover, Weighed},
};

const LEAVES_SANDBOX: &str =
    "it leaves the agent's sandbox, which only the class `read` or an `unsandboxed` rule spares";

/// The part of the config that decides calls.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub rules: &'a Rules,
    pub gate: &'a GateSettings,
    pub has_judge: bool,
}

impl Policy<'_> {
    pub fn decide(&self, call: &ToolCall, around: Surroundings) -> Decision {
        self.decide_case(&Case::of(call, call.command(), around))
    }

    /// Says whether deny or ask rules hold for a session in this folder.
    pub fn restricts(&self, around: Surroundings) -> bool {
        self.rules.holding(&Scope::of(&Effects::default(), around), &[]).restricts()
    }

    pub(crate) fn decide_case(&self, case: &Case) -> Decision {
        let rules = self.rules.holding(&case.scope, case.sparing_lists());
        self.decide_by(case, &rules)
    }

    pub(crate) fn decide_by(&self, case: &Case, rules: &Holding) -> Decision {
        let whole = self.of_case(case, rules);
        // An agent may run each line by itself, so that none can pass for part of another's here-document.
        let text = case.call.command().filter(|text| case.form() != Form::Script && text.trim().contains('\n'));
        let lines = text.into_iter().flat_map(str::lines).filter(|line| !line.trim().is_empty());
        lines
            .map(|line| self.of_case(&Case::of(case.call, Some(line), case.around), rules))
            .fold(whole, Decision::together_with)
    }

    fn of_case(&self, case: &Case, rules: &Holding) -> Decision {
        let weighed = sparing::weigh(case, &rules.allow);
        let least = if case.form() == Form::Foreign { Class::Run } else { Class::Read };
        let class = weighed.iter().map(|it| it.class).fold(least, Class::max);
        let names_files = matches!(case.call.action, Action::Shell(_) | Action::Edit { .. });
        let strays = names_files && !case.scope.keeps_to_session(&case.effects);
        let Finding { stance, cause, part, why } = self.finding(case, rules, &weighed, class);
        let sparing = weighed.iter().filter_map(|it| if let Cover::Rule(rule) = it.cover { Some(rule) } else { None });
        let mut rules: Vec<String> = sparing.map(ToString::to_string).collect();
        rules.dedup();
        Decision { stance, class, cause, part, why, effects: case.effects.sentences(), rules, strays }
    }

    fn finding(&self, case: &Case, rules: &Holding, weighed: &[Weighed], class: Class) -> Finding {
        let is_foreign = case.form() == Form::Foreign;
        let mut classes = weighed.iter().map(|it| it.class).chain([class]).chain(is_foreign.then_some(Class::Write));
        let denied_class = classes.find(|class| self.gate.stance(*class) == Stance::Deny);
        let possibly =
            |why: &str| Finding { stance: Stance::Ask, cause: Cause::PossibleRule, part: None, why: why.into() };
        match (restriction::find(case, rules), denied_class) {
            (Some(found), _) if found.stance == Stance::Deny => found,
            (_, Some(class)) => {
                let about = weighed.iter().find(|it| it.class == class);
                self.worded(case, &Ruling { stance: Stance::Deny, cause: Cause::Class(class, None), about })
            }
            (Some(found), None) => found,
            _ if is_foreign && rules.restricts() => {
                possibly("sayso cannot read this shell's language, so a deny or ask rule could match")
            }
            _ if let Some(found) = self.restricted_elsewhere(case) => Finding {
                part: found.part,
                ..possibly(&format!("its folder is unknown, and in some project {}", found.why))
            },
            _ if let Some(allowed) = allowed_by_rules(case, weighed) => allowed,
            _ => self.by_settings(case, weighed),
        }
    }

    /// Finds a project's rule that would restrict the call, had its unknown folder been that project's.
    fn restricted_elsewhere(&self, case: &Case) -> Option<Finding> {
        case.scope.is_partly_unknown.then(|| restriction::find(case, &self.rules.restricting_somewhere()))?
    }

    fn by_settings(&self, case: &Case, weighed: &[Weighed]) -> Finding {
        let mut ruling = self.by_classes(case, weighed);
        if case.form() == Form::Foreign && ruling.cause == Cause::Nothing && self.gate.write == Stance::Allow {
            (ruling.stance, ruling.cause) = (Stance::Ask, Cause::Class(Class::Write, Some("not literal")));
        }
        if ruling.cause == Cause::Nothing && case.call.leaves_sandbox() {
            let inside = self.rules.holding(&case.scope, INSIDE);
            if allowed_by_rules(case, &sparing::weigh(case, &inside.allow)).is_some() {
                ruling.cause = Cause::LeavesSandbox;
            }
        }
        self.worded(case, &ruling)
    }

    fn worded(&self, case: &Case, Ruling { stance, cause, about }: &Ruling) -> Finding {
        let uncovered = about.and_then(|it| if let Cover::Missing(why) = &it.cover { why.clone() } else { None });
        let why = match cause {
            Cause::Class(class, None) if self.gate.is_inherited(*class) => {
                format!("`{class}` is not set under [gate], so it follows `read` and `write`")
            }
            Cause::Class(class, None) => format!("`{class}` under [gate] decides"),
            Cause::Class(_, Some(but)) => format!("[gate] asks about it: {but}"),
            _ if case.call.leaves_sandbox() => LEAVES_SANDBOX.into(),
            _ => match (about.map(|it| &it.effect.target), &uncovered) {
                (Some(sayso_effects::Target::Doubt(why)), _) => why.to_string(),
                (_, Some(why)) => why.clone(),
                _ => "no rule or class allows it, so the agent's own settings decide".into(),
            },
        };
        let part = about.filter(|_| *stance != Stance::Allow).and_then(|it| case.part(it.effect));
        Finding { stance: *stance, cause: cause.clone(), part, why }
    }
}

/// Gives the first allow rule, if such rules spare all of the call.
fn allowed_by_rules(case: &Case, weighed: &[Weighed]) -> Option<Finding> {
    let (first, rule) =
        weighed.iter().find_map(|it| if let Cover::Rule(rule) = it.cover { Some((it, rule)) } else { None })?;
    weighed.iter().all(|it| !matches!(it.cover, Cover::Missing(_))).then(|| Finding {
        stance: Stance::Allow,
        cause: Cause::Rule(rule.to_string()),
        part: case.part(first.effect),
        why: "every part is allowed".into(),
    })
}
