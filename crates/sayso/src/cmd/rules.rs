use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sayso_daemon::LocalDisk;
use sayso_protocol::{RuleEntry, RuleList};
use sayso_shell::STARTER_RULES;

use crate::{
    api::Api,
    autostart,
    output::{Output, table},
};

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
    /// Save rules in the config, such as: add allow "cargo test"
    Add(Given),
    /// Remove rules from the config
    #[command(alias = "remove")]
    Rm(Given),
    /// Show a set of allow rules for commands that only read
    Starter {
        /// Save them in the config
        #[arg(long)]
        accept: bool,
    },
}

#[derive(clap::Args)]
struct Given {
    #[arg(value_parser = PossibleValuesParser::new(["allow", "ask", "deny", "unsandboxed"]).try_map(|list| serde_json::from_value::<RuleList>(list.into())))]
    list: RuleList,
    /// A command's leading words and flags, such as "git push --force"
    #[arg(required = true)]
    rule: Vec<String>,
    /// Only in the project that this folder is in
    #[arg(long)]
    project: bool,
}

impl Rules {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let starter =
            STARTER_RULES.iter().map(|&rule| RuleEntry { list: RuleList::Allow, rule: rule.into(), project: None });
        let rules: Vec<RuleEntry> = match self.action.unwrap_or(Action::Ls) {
            Action::Ls => Api::connect()?.get(&["rules"])?,
            Action::Add(given) => Api::connect()?.post(&["rules"], &[given.entry()?])?,
            Action::Rm(given) => Api::connect()?.post(&["rules", "remove"], &[given.entry()?])?,
            Action::Starter { accept: true } => Api::connect()?.post(&["rules"], &starter.collect::<Vec<_>>())?,
            Action::Starter { accept: false } => {
                let offer = "None of these is in force yet; \"sayso rules starter --accept\" saves them.";
                return out.print(&starter.collect::<Vec<_>>(), |rules| format!("{}\n\n{offer}", describe(rules)));
            }
        };
        out.print(&rules, |rules| describe(rules))
    }
}

impl Given {
    fn entry(self) -> Result<RuleEntry> {
        let project =
            LocalDisk::new(autostart::paths()?).project_of(&std::env::current_dir()?).to_string_lossy().into();
        Ok(RuleEntry { list: self.list, rule: self.rule.join(" "), project: self.project.then_some(project) })
    }
}

fn describe(rules: &[RuleEntry]) -> String {
    if rules.is_empty() {
        return "No rules. \"sayso rules starter\" offers some.".into();
    }
    let missing = |folder: &str| if std::path::Path::new(folder).is_dir() { "" } else { ", which is no folder" };
    let scope = |entry: &RuleEntry| {
        entry.project.as_ref().map(|folder| format!("in {folder}{}", missing(folder))).unwrap_or_default()
    };
    table(rules.iter().map(|entry| [entry.list.to_string(), entry.rule.clone(), scope(entry)]))
}
