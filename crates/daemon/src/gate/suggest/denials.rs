//! The candidates that fit a call which a person refused.
//!
//! Each is tried as a deny rule, since such a rule is read generously, and fits a call if it fits any part of it.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use sayso_policy::{Cause, Disk, GateSettings, Policy, Rules, Stance, Surroundings};
use sayso_protocol::{RuleEntry, RuleList, ToolCall};

use super::{ranking::Candidate, rules_of};

/// With a rule for a push, these allow all else that a call may do.
const ALL_BUT_PUSHES: [&str; 3] = ["Bash", "Edit", "WebFetch"];

pub fn fitting(candidates: &BTreeSet<Candidate>, refused: &[ToolCall], disk: &dyn Disk) -> Result<BTreeSet<Candidate>> {
    let texts: BTreeSet<&str> = candidates.iter().map(|candidate| candidate.rule.as_str()).collect();
    let (mut open, mut struck) = (Vec::from_iter(texts), BTreeSet::new());
    let mut rules = listed(RuleList::Deny, &open)?;
    for call in refused {
        for rule in fitting_rules(&open, &rules, call, disk)? {
            let own = || candidates.iter().filter(|candidate| candidate.rule == rule);
            struck.extend(own().filter(|candidate| could_hold(candidate, call, disk)).cloned());
            if own().all(|candidate| struck.contains(candidate)) {
                open.retain(|text| *text != rule);
                rules = listed(RuleList::Deny, &open)?;
            }
        }
    }
    Ok(struck)
}

/// `rules` denies all the `texts`. A decision names only the first rule that fits, so the rest are tried again.
fn fitting_rules(texts: &[&str], rules: &Rules, call: &ToolCall, disk: &dyn Disk) -> Result<Vec<String>> {
    let (_, Cause::Rule(rule)) = decide(rules, call, disk) else { return Ok(Vec::new()) };
    let later: Vec<&str> = texts.iter().copied().skip_while(|text| *text != rule).skip(1).collect();
    let mut fitting = fitting_rules(&later, &listed(RuleList::Deny, &later)?, call, disk)?;
    // As a deny rule, a wildcard fits the default branch too. As an allow rule, it never does.
    let allowing = || listed(RuleList::Allow, &[ALL_BUT_PUSHES.as_slice(), &[rule.as_str()]].concat());
    if !rule.starts_with("Push(") || decide(&allowing()?, call, disk).0 == Stance::Allow {
        fitting.push(rule);
    }
    Ok(fitting)
}

fn could_hold(candidate: &Candidate, call: &ToolCall, disk: &dyn Disk) -> bool {
    let (Some(project), Some(folder)) = (&candidate.project, &call.folder) else { return true };
    let real = sayso_policy::Files::new(disk).real(folder);
    std::iter::once(real.clone()).chain(disk.in_checkout(&real)).any(|place| place.starts_with(Path::new(project)))
}

fn listed(list: RuleList, texts: &[&str]) -> Result<Rules> {
    rules_of(texts.iter().map(|&rule| RuleEntry { list, rule: rule.into(), project: None }))
}

fn decide(rules: &Rules, call: &ToolCall, disk: &dyn Disk) -> (Stance, Cause) {
    let policy = Policy { rules, gate: &GateSettings::default(), has_judge: false };
    let decision = policy.decide(call, Surroundings { session_folder: None, disk });
    (decision.stance, decision.cause)
}
