//! The config's `[gate]` table.

use sayso_protocol::Class;
use sayso_system::values::Span;
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    pub read: Stance,
    pub write: Stance,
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
        match class {
            Class::Read => self.read,
            Class::Write => self.write,
            Class::Irreversible => self.irreversible,
        }
    }

    /// Says whether some class must be stopped even where the agent would not ask.
    pub fn holds_calls(&self) -> bool {
        [self.read, self.write, self.irreversible].iter().any(|stance| *stance > Stance::Agent)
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
