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
}

/// What in the config led to a decision.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// Nothing in it speaks of this call.
    Nothing,
    Rule(String),
    /// A deny or ask rule could match once the call runs.
    PossibleRule,
    /// The setting of the call's class. The text, if any, says why that was tightened, as in "not literal".
    Class(Option<&'static str>),
    /// It would have been allowed, had it stayed in the agent's sandbox.
    LeavesSandbox,
}

impl Decision {
    /// Names the cause as the log and the card show it, such as `rule: git push` or `policy: write: irreversible`.
    pub fn label(&self) -> Option<String> {
        let class =
            if self.class == Class::Irreversible { "write: irreversible".into() } else { self.class.to_string() };
        Some(match &self.cause {
            Cause::Nothing => return None,
            Cause::Rule(rule) => format!("rule: {rule}"),
            Cause::PossibleRule => format!("rule: {}", self.why),
            Cause::Class(None) => format!("policy: {class}"),
            Cause::Class(Some(but)) => format!("policy: {class}: {but}"),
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
