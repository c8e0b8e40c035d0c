//! `rules add` and `rules rm`.

use std::{os::unix::fs::MetadataExt, path::Path, process::ExitCode};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sayso_daemon::LocalDisk;
use sayso_policy::{Rule, may_be_several_rules, separate_rules};
use sayso_protocol::{Refusal, RuleEntry, RuleList, text::visible_line};

use super::scope;
use crate::{
    api::Api,
    autostart,
    output::{Output, note, table},
};

const EXECUTABLE: u32 = 0o111;
const OWN_FLAGS: [&str; 4] = ["--project", "--json", "--help", "-h"];

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Add,
    Remove,
}

#[derive(clap::Args)]
pub struct Given {
    #[arg(value_parser = PossibleValuesParser::new(["allow", "ask", "deny", "unsandboxed"]).try_map(|list| serde_json::from_value::<RuleList>(list.into())))]
    list: RuleList,
    /// Each in quotes, such as "git push --force", "Read(.env)", "WebFetch(domain:docs.rs)" or mcp__tracker
    #[arg(required_unless_present = "escaped", allow_hyphen_values = true)]
    rule: Vec<String>,
    #[arg(last = true, hide = true)]
    escaped: Vec<String>,
    /// Only in the project that this folder is in
    #[arg(long)]
    project: bool,
}

impl Given {
    pub fn run(mut self, change: Change, mut out: Output) -> Result<ExitCode> {
        // A rule may have flags, so the parser leaves sayso's own among its words. After `--`, none is sayso's.
        if let Some(at) = self.rule.windows(2).position(|pair| pair[0] == "--" && pair[1].starts_with('-')) {
            self.escaped.extend(self.rule.drain(at..).skip(1));
        }
        while let Some(flag) = self.rule.pop_if(|word| word == "--project" || word == "--json") {
            self.project |= flag == "--project";
            out.json |= flag == "--json";
        }
        let is_quoted = self.rule.first().is_some_and(|first| first.contains([' ', '(']));
        let is_unclear = |word: &&String| OWN_FLAGS.contains(&word.as_str()) || (is_quoted && word.starts_with('-'));
        if let Some(flag) = self.rule.iter().find(is_unclear) {
            let advice = "put each whole rule in quotes, as in \"git push --force\", and --project or --json last";
            return Err(
                Refusal::bad_request(format!("it is not clear whether {flag} is part of a rule; {advice}")).into()
            );
        }
        let words = [self.rule, self.escaped].concat();
        let rules = separate_rules(&words);
        if change == Change::Add && rules.len() < words.len() && !words.iter().any(|word| word.starts_with('-')) {
            let (whole, apart) = (words.join(" "), words.iter().map(|word| format!(" \"Bash({word}:*)\"")));
            let apart = format!("for a rule each, write{}", apart.collect::<String>());
            let choice = format!("these words name several programs; {apart}, and for one command, \"{whole}\"");
            ensure!(!may_be_several_rules(&words), Refusal::bad_request(choice));
            note(visible_line(&format!("\"{whole}\" is taken as one command; {apart}")));
        }
        ensure!(!rules.is_empty(), Refusal::bad_request("no rule is named; give one, such as \"cargo test\""));
        if let Some(path) = rules.iter().find(|rule| change == Change::Add && names_only_a_path(rule)) {
            let spellings = format!("\"Read({path})\" or \"Edit({path})\", and for a program \"Bash({path}:*)\"");
            let message = format!("{path:?} would be taken for a command; for the path here, write {spellings}");
            return Err(Refusal::bad_request(message).into());
        }
        let project = self.project.then(project).transpose()?;
        let entries: Vec<_> =
            rules.into_iter().map(|rule| RuleEntry { list: self.list, rule, project: project.clone() }).collect();
        send(change, &entries, out)
    }
}

/// Says whether a rule that is sound by its spelling names a folder or a plain file here, and no program.
fn names_only_a_path(rule: &str) -> bool {
    let is_program = |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.mode() & EXECUTABLE != 0);
    let search = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = || std::env::split_paths(&search).any(|folder| is_program(&folder.join(rule)));
    Path::new(rule).exists() && !is_program(rule.as_ref()) && !is_installed() && Rule::checked(rule).is_ok()
}

fn project() -> Result<String> {
    Ok(LocalDisk::new(autostart::paths()?).project_of(&std::env::current_dir()?).to_string_lossy().into())
}

/// Prints the rules that were changed. As JSON, it prints all that are in force afterwards.
pub fn send(change: Change, entries: &[RuleEntry], out: Output) -> Result<ExitCode> {
    let (route, done): (&[&str], _) = match change {
        Change::Add => (&["rules"], "added"),
        Change::Remove => (&["rules", "remove"], "removed"),
    };
    let rules: Vec<RuleEntry> = Api::connect()?.post_with(route, &[("changed", (!out.json).to_string())], &entries)?;
    let row = |it: &RuleEntry| [done.into(), it.list.to_string(), it.rule.clone(), scope(it.project.as_deref())];
    out.print(&rules, |rules| match rules.as_slice() {
        [] => "Nothing was added, because the config has that already.".into(),
        rules => table(rules.iter().map(row)),
    })
}
