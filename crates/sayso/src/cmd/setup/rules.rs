//! The steps that save rules in the config.

use anyhow::Result;
use sayso_protocol::{Preset, RuleEntry, limits::MAX_RULES_AT_ONCE};

use super::{Proposal, indented};
use crate::{
    api::Api,
    cmd::rules::{import, preset},
    output::counted,
};

pub fn preset(api: Api) -> Result<Proposal> {
    let plan: Preset = api.get(preset::ROUTE)?;
    if plan.changes.is_empty() {
        return Ok(Proposal::Settled("The project preset is in force.".into()));
    }
    let intro = "Let agents read, edit, build and test in their project unasked, and ask about all else. Save:";
    let make = move || api.post::<Preset>(preset::ROUTE, &serde_json::json!({})).map(|_| "Saved.".into());
    Ok(Proposal::Change { shown: intro.to_owned() + &indented(&preset::as_config(&plan)), make: Box::new(make) })
}

pub fn import(api: Api) -> Result<Proposal> {
    let plan = import::request(&api, false)?;
    if plan.files.is_empty() {
        return Ok(Proposal::Settled("No settings of Claude Code or Codex were found.".into()));
    }
    let findings = indented(&import::findings(&plan));
    if plan.rules.is_empty() {
        return Ok(Proposal::Settled(format!("There is no new rule to bring over.{findings}")));
    }
    let shown = format!("Have these rules of yours hold for every agent. Their files are only read.{findings}");
    // The files may have changed while the question stood, so they are not read again.
    let make = move || {
        for part in plan.rules.chunks(MAX_RULES_AT_ONCE) {
            api.post::<Vec<RuleEntry>>(&["rules"], &part)?;
        }
        Ok(format!("Saved {}.", counted(plan.rules.len(), "rule")))
    };
    Ok(Proposal::Change { shown, make: Box::new(make) })
}
