//! The rules that would have spared the asks which a person allowed.
//!
//! `log` reads what people answered. Each allowed call is decided again by today's config, and the rules that its card
//! would offer are the candidates. `denials` strikes out those that fit a refused call, and `ranking` picks the best.

mod denials;
mod log;
mod ranking;

use std::path::Path;

use anyhow::Result;
use log::Allowed;
use ranking::Want;
use sayso_policy::{Decision, Disk, Policy, Rules, Stance, Surroundings};
use sayso_protocol::{RuleEntry, Suggestion};
use serde_json::{Value, json};

use super::{
    Gate,
    moves::{self, Earlier, First},
};
use crate::{config::Config, store::Store};

impl Gate {
    /// Blocks while it reads the log, on a connection of its own, so that answers go on meanwhile.
    pub fn suggest(&self, config: &Config, database: &Path) -> Result<Vec<Suggestion>> {
        self.take_in_offline_calls();
        let folders = self.roster.all().into_iter().map(|session| (session.id, session.cwd.into())).collect();
        let store = Store::open_to_read(database)?;
        suggestions(config.policy(), &log::allowed(&store, &folders)?, &store, &self.disk)
    }
}

fn suggestions(policy: Policy, allowed: &[Allowed], store: &Store, disk: &dyn Disk) -> Result<Vec<Suggestion>> {
    let mut wants: Vec<Want> = allowed.iter().filter_map(|allowed| want(policy, allowed, disk)).collect();
    let candidates = ranking::most_wanted(&wants);
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let struck = denials::fitting(&candidates, &log::refused(store)?, disk)?;
    wants.retain(|want| want.rules.is_subset(&candidates) && want.rules.is_disjoint(&struck));
    // An ask counts only if the config with the chosen rules does allow its call.
    let chosen = ranking::best(&wants);
    let rules = rules_of(policy.rules.entries().into_iter().chain(chosen.iter().map(Suggestion::entry)))?;
    let policy = Policy { rules: &rules, ..policy };
    wants.retain(|want| policy.decide(&want.allowed.call, surroundings(want.allowed, disk)).stance == Stance::Allow);
    Ok(ranking::best(&wants))
}

/// Gives the rules that a call's card would offer today, unless its agent would ask despite them.
fn want<'a>(policy: Policy, allowed: &'a Allowed, disk: &dyn Disk) -> Option<Want<'a>> {
    let (decision, offered) = policy.decide_and_offer(&allowed.call, surroundings(allowed, disk));
    let first =
        moves::at_request(&Decision { stance: Stance::Allow, ..decision }, &allowed.grounds, Earlier::default());
    offered.filter(|_| matches!(first, First::Allow(_))).map(|rules| Want::of(allowed, rules))
}

fn surroundings<'a>(allowed: &'a Allowed, disk: &'a dyn Disk) -> Surroundings<'a> {
    Surroundings { session_folder: allowed.session_folder.as_deref(), disk }
}

/// Gives the `[rules]` of a config that has just these.
fn rules_of(entries: impl IntoIterator<Item = RuleEntry>) -> Result<Rules> {
    let mut table = json!({"allow": [], "ask": [], "deny": [], "unsandboxed": [], "project": []});
    for RuleEntry { list, rule, project } in entries {
        let (key, item) = match project {
            Some(folder) => ("project".into(), json!({"folder": folder, list.to_string(): [rule]})),
            None => (list.to_string(), Value::from(rule)),
        };
        table[key].as_array_mut().into_iter().for_each(|items| items.push(item.clone()));
    }
    Ok(serde_json::from_value(table)?)
}
