//! Picking the few rules that spare the most asks.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use sayso_protocol::{ProposedRules, RuleList, Suggestion};

use super::log::Allowed;

/// More would not be read before they are accepted.
const MAX_SUGGESTIONS: usize = 10;
/// Only so many rules are weighed, since each is tried on every refused call.
const MAX_CANDIDATES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub rule: String,
    pub project: Option<String>,
    unsandboxed: bool,
}

/// An allowed call, and the rules that together would spare it.
pub struct Want<'a> {
    pub allowed: &'a Allowed,
    pub rules: BTreeSet<Candidate>,
}

impl<'a> Want<'a> {
    pub fn of(allowed: &'a Allowed, ProposedRules { allow, project, unsandboxed }: ProposedRules) -> Self {
        let project = Some(project).filter(|project| !project.is_empty());
        let rules = allow.into_iter().map(|rule| Candidate { rule, project: project.clone(), unsandboxed });
        Self { allowed, rules: rules.collect() }
    }
}

/// Gives the rules that the most asks need.
pub fn most_wanted(wants: &[Want]) -> BTreeSet<Candidate> {
    let mut asks: BTreeMap<&Candidate, u32> = BTreeMap::new();
    for want in wants {
        want.rules.iter().for_each(|rule| *asks.entry(rule).or_default() += want.allowed.asks);
    }
    let mut asks = Vec::from_iter(asks);
    asks.sort_by_key(|(_, asks)| Reverse(*asks));
    asks.into_iter().take(MAX_CANDIDATES).map(|(rule, _)| rule.clone()).collect()
}

/// Takes, again and again, the missing rules of a call that spare the most asks for each rule.
pub fn best(wants: &[Want]) -> Vec<Suggestion> {
    let mut chosen: BTreeMap<&Candidate, Suggestion> = BTreeMap::new();
    let mut open: Vec<&Want> = wants.iter().collect();
    loop {
        let mut gains: BTreeMap<Vec<&Candidate>, u32> = BTreeMap::new();
        for want in &open {
            let missing = want.rules.iter().filter(|rule| !chosen.contains_key(rule)).collect();
            *gains.entry(missing).or_default() += want.allowed.asks;
        }
        // Each rule must spare at least one ask.
        let room = MAX_SUGGESTIONS - chosen.len();
        let fitting = gains.into_iter().filter(|(rules, asks)| rules.len() <= room.min(*asks as usize));
        let Some((next, _)) =
            fitting.min_by_key(|(rules, asks)| (Reverse(*asks as usize / rules.len().max(1)), rules.len()))
        else {
            break;
        };
        chosen.extend(next.iter().map(|&candidate| (candidate, suggestion(candidate))));
        let spared: Vec<_> =
            open.extract_if(.., |want| want.rules.iter().all(|rule| chosen.contains_key(rule))).collect();
        for want in spared {
            credit(&mut chosen, want, &next);
        }
    }
    let mut suggestions: Vec<_> = chosen.into_values().collect();
    suggestions.sort_by_key(|suggestion| Reverse(suggestion.spared));
    suggestions
}

fn suggestion(Candidate { rule, project, unsandboxed }: &Candidate) -> Suggestion {
    let list = if *unsandboxed { RuleList::Unsandboxed } else { RuleList::Allow };
    Suggestion { rule: rule.clone(), project: project.clone(), spared: 0, list, needs: Vec::new() }
}

/// Shares a call's asks among the rules that it still lacked, so that each ask counts once.
fn credit(chosen: &mut BTreeMap<&Candidate, Suggestion>, want: &Want, newest: &[&Candidate]) {
    let is_lacked = |rule: &Candidate| want.rules.contains(rule) && newest.contains(&rule);
    let mut lacked: Vec<_> = chosen.iter_mut().filter(|(rule, _)| is_lacked(rule)).map(|(_, it)| it).collect();
    for _ in 0..want.allowed.asks {
        lacked.iter_mut().min_by_key(|it| it.spared).into_iter().for_each(|it| it.spared += 1);
    }
    for Suggestion { rule, needs, .. } in lacked {
        needs.extend(want.rules.iter().map(|other| other.rule.clone()).filter(|other| other != rule));
        needs.sort();
        needs.dedup();
    }
}
