use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Removal, Session};

use super::targets::Targets;
use crate::{api::Api, output::Output, start::environment};

#[derive(clap::Args)]
pub struct Rm {
    /// The sessions' names or ids
    #[arg(value_name = "ID", value_parser = super::reference, required = true)]
    ids: Vec<String>,
    /// End it first if it is running, and drop uncommitted or unmerged work in its worktree
    #[arg(short, long)]
    force: bool,
}

impl Rm {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (api, env) = (Api::connect()?, environment());
        let mut targets = Targets::named(&api, &self.ids);
        if self.force {
            targets = targets.at_once(|session| api.post(&["sessions", &session.id.0, "kill"], &()));
        }
        let removed = targets.in_turn(|session| {
            // The environment holds secrets, and stays on this machine.
            let env = if session.host.is_some() { Default::default() } else { env.clone() };
            api.delete_with(&["sessions", &session.id.0], &Removal { force: self.force, env })
        });
        removed.report(out, describe)
    }
}

pub fn describe(session: &Session) -> String {
    let dropped = match session.queued.len() {
        0 => String::new(),
        1 => ", and 1 queued message is dropped".into(),
        count => format!(", and {count} queued messages are dropped"),
    };
    format!("{} is forgotten{dropped}", session.full_name())
}
