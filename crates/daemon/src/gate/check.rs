//! What the gate would do with a call that nobody makes.

use sayso_policy::{Cause, Disk, Stance, Surroundings};
use sayso_protocol::{Checked, CheckedDecision, ToolCall};

use super::hints;
use crate::config::Config;

pub fn check(config: &Config, call: &ToolCall, disk: &dyn Disk) -> Checked {
    let (policy, around) = (config.policy(), Surroundings { session_folder: None, disk });
    let (decision, offered) = policy.decide_and_offer(call, around);
    Checked {
        proposed_rules: offered.map(|rules| rules.allow).unwrap_or_default(),
        decision: match decision.stance {
            Stance::Allow => CheckedDecision::Allow,
            Stance::Agent | Stance::Judge | Stance::Ask => CheckedDecision::Ask,
            Stance::Deny => CheckedDecision::Deny,
        },
        rule: if let Cause::Rule(rule) = decision.cause { Some(rule) } else { None },
        part: decision.part,
        why: decision.why,
        class: decision.class,
        effects: decision.effects,
        hints: hints::for_call(config, call),
    }
}
