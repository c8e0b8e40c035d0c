//! The candidates that fit a call which a person refused.
//!
//! Each is tried as a deny rule, since such a rule is read generously, and fits a call if it fits any part of it.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use sayso_policy::{Cause, Decision, Disk, Files, GateSettings, Policy, Rules, Stance, Surroundings};
use sayso_protocol::{RuleEntry, RuleList, ToolCall};
use serde_json::json;

use super::{ranking::Candidate, rules_of};

pub fn fitting(candidates: &BTreeSet<Candidate>, refused: &[ToolCall], disk: &dyn Disk) -> Result<BTreeSet<Candidate>> {
    let texts: BTreeSet<&str> = candidates.iter().map(|candidate| candidate.rule.as_str()).collect();
    let (mut open, mut struck) = (Vec::from_iter(texts), BTreeSet::new());
    let mut rules = listed(RuleList::Deny, &open)?;
    for call in refused {
        let places = places(call, disk);
        let could_hold = |candidate: &&Candidate| match (&candidate.project, &places) {
            (Some(project), Some(places)) => places.iter().any(|place| place.starts_with(project)),
            _ => true,
        };
        if candidates.iter().filter(could_hold).all(|candidate| struck.contains(candidate)) {
            continue;
        }
        for rule in fitting_rules(&open, &rules, call, disk)? {
            let own = || candidates.iter().filter(|candidate| candidate.rule == rule);
            struck.extend(own().filter(could_hold).cloned());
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
    let Cause::Rule(rule) = decide(rules, &GateSettings::default(), call, disk).cause else { return Ok(Vec::new()) };
    let later: Vec<&str> = texts.iter().copied().skip_while(|text| *text != rule).skip(1).collect();
    let mut fitting = fitting_rules(&later, &listed(RuleList::Deny, &later)?, call, disk)?;
    if !rule.starts_with("Push(") || allows_its_push(&rule, call, disk)? {
        fitting.push(rule);
    }
    Ok(fitting)
}

/// As a deny rule, a wildcard fits the default branch too, but as an allow rule it never does. So a rule for a push is
/// also tried as an allow rule, with the call's everyday parts allowed.
fn allows_its_push(rule: &str, call: &ToolCall, disk: &dyn Disk) -> Result<bool> {
    let gate = serde_json::from_value(json!({"read": "allow", "write": "allow", "run": "allow"}))?;
    Ok(decide(&listed(RuleList::Allow, &[rule, "WebFetch"])?, &gate, call, disk).stance == Stance::Allow)
}

/// Gives the call's real folder, and the same place in the checkout that its worktree stands for.
fn places(call: &ToolCall, disk: &dyn Disk) -> Option<Vec<PathBuf>> {
    let real = Files::new(disk).real(call.folder.as_ref()?);
    Some(disk.in_checkout(&real).into_iter().chain([real]).collect())
}

fn listed(list: RuleList, texts: &[&str]) -> Result<Rules> {
    rules_of(texts.iter().map(|&rule| RuleEntry { list, rule: rule.into(), project: None }))
}

fn decide(rules: &Rules, gate: &GateSettings, call: &ToolCall, disk: &dyn Disk) -> Decision {
    Policy { rules, gate, has_judge: false }.decide(call, Surroundings { session_folder: None, disk })
}
