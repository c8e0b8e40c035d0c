use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Removal, Session, split_host};

use super::Target;
use crate::{api::Api, output::Output, start::environment};

#[derive(clap::Args)]
pub struct Rm {
    #[command(flatten)]
    session: Target,
    /// End it first if it is running, and drop uncommitted or unmerged work in its worktree
    #[arg(short, long)]
    force: bool,
}

impl Rm {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (api, id) = (Api::connect()?, self.session.id.as_str());
        if self.force {
            api.post::<Session>(&["sessions", id, "kill"], &())?;
        }
        // The environment holds secrets, and stays on this machine.
        let env = if split_host(id).is_some() { Default::default() } else { environment() };
        let removal = Removal { force: self.force, env };
        out.print(&api.delete_with(&["sessions", id], &removal)?, |session: &Session| {
            let dropped = match session.queued.len() {
                0 => String::new(),
                1 => ", and 1 queued message is dropped".into(),
                count => format!(", and {count} queued messages are dropped"),
            };
            format!("{} is forgotten{dropped}", session.full_name())
        })
    }
}
