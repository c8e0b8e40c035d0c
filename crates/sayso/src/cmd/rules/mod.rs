mod edit;
pub mod import;
pub mod preset;
mod suggest;

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use edit::{Change, Given};
use sayso_policy::Rule;
use sayso_protocol::{RuleEntry, RuleList, text::visible_line};
use sayso_shell::STARTER_RULES;

use crate::{
    api::Api,
    output::{Output, counted, note, table},
};

const RECOMMENDED: &str =
    "Start with \"sayso rules preset project\": agents then work in their project unasked, and all else asks.";
const MORE: &str = "\"sayso rules import\" brings over your rules from Claude Code and Codex.\n\
    \"sayso rules suggest\" learns rules from what you have allowed.";

#[derive(clap::Args)]
pub struct Rules {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rules in force [default]
    #[command(alias = "list")]
    Ls,
    /// Show the recommended start: agents work in their project unasked, and all else asks
    Preset {
        #[arg(value_parser = ["project"], default_value = "project", ignore_case = true)]
        name: String,
        #[command(flatten)]
        accept: Accept,
    },
    /// Show the rules in your settings of Claude Code and Codex
    Import(Accept),
    /// Show the rules that would have spared the most of the asks that you allowed
    Suggest,
    /// Save rules in the config, such as: add allow "cargo test" "Edit(docs/**)"
    Add(Given),
    /// Remove rules from the config
    #[command(alias = "remove")]
    Rm(Given),
    /// Show a set of allow rules for commands that only read
    Starter(Accept),
}

#[derive(clap::Args)]
struct Accept {
    /// Save it in the config
    #[arg(long)]
    accept: bool,
}

impl Rules {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        match self.action.unwrap_or(Action::Ls) {
            Action::Ls => list(out),
            Action::Preset { accept: Accept { accept }, .. } => preset::run(accept, out),
            Action::Import(Accept { accept }) => import::run(accept, out),
            Action::Suggest => suggest::run(out),
            Action::Add(given) => given.run(Change::Add, out),
            Action::Rm(given) => given.run(Change::Remove, out),
            Action::Starter(Accept { accept }) => starter(accept, out),
        }
    }
}

fn list(out: Output) -> Result<ExitCode> {
    let api = Api::connect()?;
    let rules: Vec<RuleEntry> = api.get(&["rules"])?;
    let done = out.print(&rules, |rules| match rules.as_slice() {
        [] if preset::is_in_force(&api) => format!("No rules, so the preset \"project\" decides.\n{MORE}"),
        [] => format!("No rules. {RECOMMENDED}\n{MORE}"),
        rules => describe(rules),
    });
    for entry in &rules {
        let rule = entry.rule.parse::<Rule>().ok();
        if let Some(mistake) = rule.as_ref().and_then(Rule::mistake) {
            note(visible_line(&format!("under {}, {mistake}", entry.list)));
        }
    }
    done
}

fn starter(accept: bool, out: Output) -> Result<ExitCode> {
    let entry = |&rule: &&str| RuleEntry { list: RuleList::Allow, rule: rule.into(), project: None };
    let rules: Vec<RuleEntry> = STARTER_RULES.iter().map(entry).collect();
    if accept {
        return edit::send(Change::Add, &rules, out);
    }
    let offer = "\"sayso rules starter --accept\" saves these.";
    out.print(&rules, |rules| format!("{}\n\n{offer}", describe(rules)))
}

fn describe(rules: &[RuleEntry]) -> String {
    table(rules.iter().map(|entry| [entry.list.to_string(), entry.rule.clone(), scope(entry.project.as_deref())]))
}

fn scope(project: Option<&str>) -> String {
    let missing = |folder| if Path::new(folder).is_dir() { "" } else { ", which is no folder" };
    project.map(|folder| format!("in {folder}{}", missing(folder))).unwrap_or_default()
}
