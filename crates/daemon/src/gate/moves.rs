//! What the gate does with a decision, at a hook and at a request.

use sayso_agents::{Grounds, HookPower, Steer};
use sayso_policy::{Decision, Stance};
use sayso_protocol::Refusal;
use serde::{Deserialize, Serialize};

pub const NOBODY: &str =
    "Nobody was there to approve this request, so sayso refused it. Go on without it, or stop and say why.";
/// Stands as the decider of a call that was left to the agent's own settings.
pub const AGENT: &str = "agent";
/// Stands as the decider of what was answered in an attached terminal.
pub const DESK: &str = "desk";

/// Why a call goes no further.
#[derive(Debug)]
pub struct Stop {
    /// The decider, for the record.
    pub by: String,
    /// What the model is told.
    pub message: String,
}

impl Stop {
    /// Stops a call that the agent has given up, in case its hook is heard after all.
    pub fn dropped() -> Self {
        Self { by: AGENT.into(), message: "The user ended the turn before this call was approved.".into() }
    }

    /// Stops a call about which no ask could be opened.
    pub fn unaskable(refusal: &Refusal) -> Self {
        let message = format!("sayso could not ask the user, so it refused this call: {}", refusal.message);
        Self { by: "sayso".into(), message }
    }
}

/// What the judge made of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    /// The text is the decider for the log, as in `judge: 3 of 3`.
    Allowed(String),
    /// The text says why a person must be asked.
    Doubted(String),
}

/// What has already happened to the call that a request is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Earlier {
    /// A person has allowed this very call, with no less reach, on another card. The text names that ask.
    pub allowed_by: Option<String>,
    /// A setting has allowed it on another card. The text names that ask, which alone is to stand in the log.
    pub ruled_on: Option<String>,
    pub judgement: Option<Judgement>,
}

/// What sayso does with a request before anybody sees its card.
#[derive(Clone, Debug, PartialEq)]
pub enum First {
    /// The text says which of the user's settings wants the card, if one does.
    Show(Option<String>),
    Judge,
    /// A rule, a class or the judge allows it.
    Allow(String),
    /// The answer to an earlier card of its call allows it.
    Carry(String),
    /// A rule or a class refuses it. The message is for the model.
    Deny {
        by: String,
        message: String,
    },
}

impl First {
    /// Says whether a person may come to see the ask.
    pub fn may_be_card(&self) -> bool {
        matches!(self, Self::Show(_) | Self::Judge)
    }
}

pub fn at_request(decision: &Decision, grounds: &Grounds, earlier: Earlier) -> First {
    let allowed_by = match (decision.stance, earlier.allowed_by, earlier.judgement) {
        (Stance::Deny, ..) => return First::Deny { by: decision.decider(), message: decision.refusal() },
        (_, Some(by), _) if !matches!(grounds, Grounds::Warns(_)) => return First::Carry(by),
        (Stance::Agent | Stance::Ask, ..) => return First::Show(decision.label()),
        (Stance::Judge, _, Some(Judgement::Doubted(why))) => return First::Show(Some(why)),
        (Stance::Judge, _, None) if *grounds == Grounds::Routine => return First::Judge,
        (Stance::Judge, _, Some(Judgement::Allowed(by))) => by,
        (Stance::Judge | Stance::Allow, ..) => decision.decider(),
    };
    let despite = || First::Show(Some(format!("the agent's own settings ask, despite {allowed_by}")));
    match grounds {
        Grounds::UnlessAllowed if decision.strays => despite(),
        Grounds::Routine | Grounds::UnlessAllowed => earlier.ruled_on.map_or(First::Allow(allowed_by), First::Carry),
        Grounds::AfterHook => despite(),
        Grounds::Insists(because) | Grounds::Warns(because) => {
            First::Show(Some(format!("the agent asks despite {allowed_by}, because {because}")))
        }
    }
}

/// Gives what a hook says of a call that a rule, a class or the judge allows.
///
/// A hook's allow also lifts the agent's guard on files beyond its folder, which an allow rule of its own would not.
/// So such a call is left to the agent.
pub fn allowing(power: HookPower, by: &str, decision: &Decision) -> Option<Steer> {
    (power == HookPower::Decides && !decision.strays).then(|| Steer::Allow(format!("sayso: {by}")))
}

/// Says whether a person gave the answer with this decider, and not a setting of theirs.
pub fn is_person(decider: &str) -> bool {
    !["rule: ", "policy: ", "judge: ", "ask "].iter().any(|start| decider.starts_with(start))
}
