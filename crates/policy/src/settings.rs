//! The config's `[gate]` table.

use sayso_protocol::Class;
use sayso_system::values::Span;
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    pub read: Stance,
    pub write: Stance,
    run: Option<Stance>,
    outside: Option<Stance>,
    secret: Option<Stance>,
    pub irreversible: Stance,
    pub unattended: Unattended,
    /// An ask that is still open after this long is refused.
    pub deadline: Option<Span>,
}

/// What is to be done with a call. The variants run from the loosest to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Stance {
    Allow,
    /// The agent's own settings decide.
    #[default]
    Agent,
    /// A model decides whether a person must be asked.
    Judge,
    Ask,
    Deny,
}

/// What becomes of an ask while nobody is there to see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Unattended {
    #[default]
    Wait,
    Refuse,
}

impl GateSettings {
    pub fn stance(&self, class: Class) -> Stance {
        // A class that is not set holds whatever `read` or `write` would have held.
        let inherited = match self.read.max(self.write) {
            Stance::Allow | Stance::Agent => Stance::Agent,
            Stance::Judge | Stance::Ask => Stance::Ask,
            Stance::Deny => Stance::Deny,
        };
        self.own_stance(class).unwrap_or(inherited)
    }

    pub(crate) fn is_inherited(&self, class: Class) -> bool {
        self.own_stance(class).is_none()
    }

    fn own_stance(&self, class: Class) -> Option<Stance> {
        match class {
            Class::Read => Some(self.read),
            Class::Write => Some(self.write),
            Class::Run => self.run,
            Class::Outside => self.outside,
            Class::Secret => self.secret,
            Class::Irreversible => Some(self.irreversible),
        }
    }

    /// Says whether a rule may spare an effect of this class while the rest of its call is left to other classes.
    /// Whoever holds every read, write or irreversible call sees each command that rules do not cover whole.
    pub(crate) fn yields_in_part(&self, class: Class) -> bool {
        self.stance(class) < Stance::Ask
            || (matches!(class, Class::Run | Class::Outside | Class::Secret) && !self.is_inherited(class))
    }

    /// Says whether some class must be stopped even where the agent would not ask.
    pub fn holds_calls(&self) -> bool {
        Class::ALL.iter().any(|class| self.stance(*class) > Stance::Agent)
    }
}

impl TryFrom<String> for Stance {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(match text.trim().to_lowercase().as_str() {
            "agent" => Self::Agent,
            "allow" => Self::Allow,
            "judge" => Self::Judge,
            "ask" => Self::Ask,
            "deny" => Self::Deny,
            _ => return Err("a class takes \"agent\", \"allow\", \"judge\", \"ask\" or \"deny\""),
        })
    }
}

impl TryFrom<String> for Unattended {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().to_lowercase().as_str() {
            "wait" => Ok(Self::Wait),
            "refuse" => Ok(Self::Refuse),
            _ => Err("unattended takes \"wait\" or \"refuse\""),
        }
    }
}
