use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use sayso_protocol::{Adoptable, AdoptableSearch, NewSession, text::shortened};

use super::run::{Flags, folder};
use crate::{
    api::Api,
    output::{Output, age, table},
    start::{environment, start},
};

const MAX_TASK_CHARS: usize = 50;
const SHORTEST_ID_CHARS: usize = 8;

#[derive(clap::Args)]
pub struct Adopt {
    /// The id of the one to go on with, or its start. Without it, they are listed
    conversation: Option<String>,
    /// Arguments for the agent
    #[arg(last = true, requires = "conversation")]
    args: Vec<String>,
    /// Start it and return, printing the session's id
    #[arg(short, long, requires = "conversation")]
    detach: bool,
    /// The folder that it ran in [default: this one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// A name for the session [default: the folder's]
    #[arg(long, requires = "conversation")]
    name: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Adopt {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let Self { conversation, args, detach, name, .. } = self;
        let cwd = folder(self.cwd.unwrap_or(".".into()))?;
        if conversation.is_none() {
            let found: Vec<Adoptable> =
                Api::connect()?.post(&["adoptable"], &AdoptableSearch { cwd, env: environment() })?;
            return out.print(&found, |found| describe(found));
        }
        let options = self.flags.into();
        start(NewSession { adopt: conversation, cwd, args, name, options, ..NewSession::default() }, detach, out)
    }
}

fn describe(found: &[Adoptable]) -> String {
    if found.is_empty() {
        return "No conversation of Claude Code or Codex began without sayso in this folder.".into();
    }
    let row = |it: &Adoptable| {
        let last = if it.running { "still open".into() } else { format!("{} ago", age(it.updated_at)) };
        [short_id(&it.id, found), it.agent.clone(), last, shortened(&it.task, MAX_TASK_CHARS)]
    };
    let heading = ["CONVERSATION", "AGENT", "USED", "TASK"].map(String::from);
    let tip = "\"sayso adopt CONVERSATION\" goes on with one. Quit one that is still open first.";
    format!("{}\n\n{tip}", table([heading].into_iter().chain(found.iter().map(row))))
}

/// Gives as much of an id as sets it apart. Ids that begin with the time can share a long start.
fn short_id(id: &str, all: &[Adoptable]) -> String {
    let shared = |other: &Adoptable| id.chars().zip(other.id.chars()).take_while(|(a, b)| a == b).count();
    let longest = all.iter().filter(|other| other.id != id).map(shared).max().unwrap_or(0);
    id.chars().take(SHORTEST_ID_CHARS.max(longest + 1)).collect()
}
