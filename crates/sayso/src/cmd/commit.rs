use std::{collections::BTreeMap, process::ExitCode};

use anyhow::Result;
use sayso_protocol::{Committed, LeftOut, NewCommit, split_host, text::visible_line};

use super::Target;
use crate::{
    api::Api,
    output::{Output, counted},
    start::environment,
};

const SHORT_COMMIT_CHARS: usize = 8;
/// How many of the files that are left out are named.
const MAX_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Commit {
    #[command(flatten)]
    act: Act,
    /// The commit's message [default: the session's task]
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

// What committing, merging and opening a pull request have in common.
#[derive(clap::Args)]
pub struct Act {
    #[command(flatten)]
    pub session: Target,
    /// Run git's hooks and settings even though the session may have changed them
    #[arg(long)]
    pub accept_hooks: bool,
}

impl Act {
    /// The environment holds secrets, and stays on this machine. A host takes its own login shell's.
    pub fn env(&self) -> BTreeMap<String, String> {
        if split_host(&self.session.id).is_some() { BTreeMap::new() } else { environment() }
    }
}

impl Commit {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let new = NewCommit { message: self.message, accept_hooks: self.act.accept_hooks, env: self.act.env() };
        out.print(&Api::connect()?.post(&["sessions", &self.act.session.id, "commit"], &new)?, |it: &Committed| {
            let (files, branch) = (counted(it.files.len(), "file"), it.branch.as_deref().unwrap_or("HEAD"));
            let subject = it.message.lines().next().unwrap_or_default();
            format!("committed {files} to {branch} as {}: {subject}{}", short(&it.commit), left_out(&it.left_out))
        })
    }
}

pub fn short(commit: &str) -> String {
    commit.chars().take(SHORT_COMMIT_CHARS).collect()
}

/// Gives a line for each file, with a line break before it.
pub fn left_out(files: &[LeftOut]) -> String {
    let line = |LeftOut { path, why }: &LeftOut| format!("\nleft out {}: {why}", visible_line(path));
    let more = (files.len() > MAX_NAMED).then(|| format!("\nleft out {} more", files.len() - MAX_NAMED));
    files.iter().take(MAX_NAMED).map(line).chain(more).collect()
}
