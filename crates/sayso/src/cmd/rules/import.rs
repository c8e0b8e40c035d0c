//! `rules import`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use sayso_protocol::{Import, NewImport, RuleList, SkippedRule, text::visible_line};

use super::counted;
use crate::{api::Api, output::Output};

const UNSANDBOXED: &str = "Codex runs what it allows outside its sandbox, so those rules go under \"unsandboxed\".";

pub fn run(accept: bool, out: Output) -> Result<ExitCode> {
    out.print(&request(&Api::connect()?, accept)?, describe)
}

pub fn request(api: &Api, accept: bool) -> Result<Import> {
    // The daemon has an environment of its own, so it is told the folders that this one names.
    let folder = |variable, name| {
        let given = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        std::path::absolute(given.or_else(|| Some(std::env::home_dir()?.join(name)))?).ok()
    };
    let text = |path: PathBuf| path.to_string_lossy().into();
    let new = NewImport {
        cwd: std::env::current_dir().ok().map(text),
        claude_config_dir: folder("CLAUDE_CONFIG_DIR", ".claude").map(text),
        codex_home: folder("CODEX_HOME", ".codex").map(text),
        accept,
    };
    api.post(&["rules", "import"], &new)
}

fn describe(import: &Import) -> String {
    if import.files.is_empty() {
        return "No settings of Claude Code or Codex were found, for you or for this project.".into();
    }
    let rules = counted(import.rules.len(), "rule");
    let ending = match (import.rules.is_empty(), import.saved) {
        (true, _) => "There is no new rule to save.".into(),
        (false, true) => format!("Saved {rules}, for every agent."),
        (false, false) => {
            format!("Nothing is saved yet; \"sayso rules import --accept\" saves {rules}, for every agent.")
        }
    };
    format!("{}\n\n{ending}", findings(import))
}

/// Names the files that were read, the new rules, and what was left out.
pub fn findings(import: &Import) -> String {
    let read: Vec<_> = import.files.iter().map(|file| format!("Read {}", visible_line(file))).collect();
    let mut parts = vec![read.join("\n"), super::describe(&import.rules)];
    if import.rules.iter().any(|entry| entry.list == RuleList::Unsandboxed) {
        parts.push(UNSANDBOXED.into());
    }
    parts.extend(import.skipped.chunk_by(|one, next| one.file == next.file).map(left_out));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn left_out(of_one_file: &[SkippedRule]) -> String {
    let heading = of_one_file.first().map(|first| format!("Left out of {}:", first.file));
    let line = |it: &SkippedRule| format!("  {}: {}", it.rule.as_deref().unwrap_or("the whole file"), it.why);
    heading
        .into_iter()
        .chain(of_one_file.iter().map(line))
        .map(|line| visible_line(&line))
        .collect::<Vec<_>>()
        .join("\n")
}
