//! What the settings under `[gate]` say of the effects that no rule spares.

use sayso_effects::Target;
use sayso_protocol::{Class, Form};

use crate::{
    Cause, Policy, Stance,
    case::Case,
    sparing::{Cover, Weighed},
};

/// What the setting of one class comes to for this call.
pub struct Ruling<'a> {
    pub stance: Stance,
    pub cause: Cause,
    /// The effect that it is about. A call with no effects has none.
    pub about: Option<&'a Weighed<'a>>,
}

impl Policy<'_> {
    /// Gives the strictest setting among the effects, and of equal ones that of the gravest.
    pub(crate) fn by_classes<'a>(&self, case: &Case, weighed: &'a [Weighed<'a>]) -> Ruling<'a> {
        let is_open = |it: &&Weighed| !matches!(it.cover, Cover::Rule(_)) || !self.gate.yields_in_part(it.class);
        let changes = weighed.iter().filter(is_open).any(|it| it.class > Class::Read);
        // Whatever settles a change also settles the looking that goes with it, unless reads are held.
        let counts = |it: &&Weighed| {
            it.class > Class::Read
                || self.gate.read != Stance::Agent
                || !(changes || matches!(it.cover, Cover::Needless))
        };
        let ruling = |it: &'a Weighed<'a>| {
            let (stance, cause) = self.of_class(case, it.class, matches!(it.effect.target, Target::Doubt(_)));
            Ruling { stance, cause, about: Some(it) }
        };
        let rulings: Vec<Ruling> = weighed.iter().filter(is_open).filter(counts).map(ruling).collect();
        // The judge's yes would also answer for the effect that is left to the agent.
        let is_split = rulings.iter().any(|it| it.stance == Stance::Agent);
        let strictest = rulings
            .into_iter()
            .rev()
            .max_by_key(|it| (it.stance, it.cause != Cause::Nothing, it.about.map(|it| it.class)));
        let strictest = strictest.unwrap_or_else(|| {
            let (stance, cause) = self.of_class(case, Class::Read, false);
            Ruling { stance, cause, about: None }
        });
        match (strictest.stance, &strictest.cause) {
            (Stance::Judge, Cause::Class(class, _)) if is_split => Ruling {
                stance: Stance::Ask,
                cause: Cause::Class(*class, Some("part of it is not for the judge")),
                ..strictest
            },
            _ => strictest,
        }
    }

    fn of_class(&self, case: &Case, class: Class, is_doubted: bool) -> (Stance, Cause) {
        let (tightened, leaves) = (|but| (Stance::Ask, Cause::Class(class, Some(but))), case.call.leaves_sandbox());
        match self.gate.stance(class) {
            Stance::Deny => (Stance::Deny, Cause::Class(class, None)),
            _ if case.form() == Form::Foreign && self.gate.holds_calls() => tightened("not a shell that sayso reads"),
            Stance::Agent => (Stance::Agent, Cause::Nothing),
            Stance::Allow | Stance::Judge if is_doubted || !case.is_exact() => tightened("not literal"),
            Stance::Allow if leaves && class != Class::Read => (Stance::Agent, Cause::LeavesSandbox),
            Stance::Judge if leaves => tightened("it leaves the agent's sandbox"),
            Stance::Judge if class >= Class::Secret => (Stance::Ask, Cause::Class(class, None)),
            Stance::Judge if !self.has_judge => tightened("no judge is configured"),
            stance => (stance, Cause::Class(class, None)),
        }
    }
}
