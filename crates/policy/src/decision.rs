//! What the user's config says of one call, and the words for that.

use sayso_protocol::Class;

use crate::Stance;

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub stance: Stance,
    pub class: Class,
    pub cause: Cause,
    /// The simple command that decided, as it was written.
    pub part: Option<String>,
    /// The reason in plain words.
    pub why: String,
    /// What the call does beyond reading, in plain words, the gravest first.
    pub effects: Vec<String>,
    /// Each allow rule that spares some of the call, even if that does not decide it.
    pub rules: Vec<String>,
    /// It is a command or an edit that may touch files beyond its session's folder.
    pub strays: bool,
}

/// The part of a decision that one rule or setting gives.
pub(crate) struct Finding {
    pub stance: Stance,
    pub cause: Cause,
    pub part: Option<String>,
    pub why: String,
}

/// What in the config led to a decision.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// Nothing in it speaks of this call.
    Nothing,
    Rule(String),
    /// A deny or ask rule could match once the call runs.
    PossibleRule,
    /// The setting of this class of the call's. The text, if any, says why that was tightened, as in "not literal".
    Class(Class, Option<&'static str>),
    /// It would have been allowed, had it stayed in the agent's sandbox.
    LeavesSandbox,
}

impl Decision {
    /// Gives the decision on a call of which this and the other are parts.
    pub(crate) fn together_with(self, other: Self) -> Self {
        let (stances, strays) = ([self.stance, other.stance], self.strays || other.strays);
        let gravest = if other.class > self.class { &other } else { &self };
        let (class, effects) = (gravest.class, gravest.effects.clone());
        let rules = [&self.rules[..], &other.rules].concat();
        let strictest =
            Self { class, effects, rules, strays, ..std::cmp::max_by_key(other, self, |it| (it.stance, it.class)) };
        // The judge's yes would also answer for the part that is left to the agent.
        let is_split = strictest.stance == Stance::Judge && stances.contains(&Stance::Agent);
        if is_split { Self { stance: Stance::Ask, ..strictest } } else { strictest }
    }

    /// Names the cause as the log and the card show it, such as `rule: git push` or `policy: write: irreversible`.
    pub fn label(&self) -> Option<String> {
        let named =
            |class: Class| if class == Class::Irreversible { "write: irreversible".into() } else { class.to_string() };
        Some(match &self.cause {
            Cause::Nothing => return None,
            Cause::Rule(rule) => format!("rule: {rule}"),
            Cause::PossibleRule => format!("rule: {}", self.why),
            Cause::Class(class, None) => format!("policy: {}", named(*class)),
            Cause::Class(class, Some(but)) => format!("policy: {}: {but}", named(*class)),
            Cause::LeavesSandbox => "policy: it leaves the agent's sandbox".into(),
        })
    }

    /// Gives the label of a decision that sayso acts on, which always has a cause.
    pub fn decider(&self) -> String {
        self.label().unwrap_or_default()
    }

    /// Gives what the model is told of a denied call.
    pub fn refusal(&self) -> String {
        format!("sayso refused this call by the user's {}. Do not try it another way; ask the user.", self.decider())
    }
}
