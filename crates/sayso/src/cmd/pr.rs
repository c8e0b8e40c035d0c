use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{NewPullRequest, PullRequest};

use super::commit::Act;
use crate::{api::Api, output::Output};

#[derive(clap::Args)]
pub struct Pr {
    #[command(flatten)]
    act: Act,
    /// The title [default: the only commit's subject, or the session's task]
    #[arg(short, long, value_name = "TEXT")]
    title: Option<String>,
    /// The description [default: from the commits]
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    draft: bool,
}

impl Pr {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let Self { act, title, body, draft } = self;
        let (id, new) =
            (&act.session.id, NewPullRequest { title, body, draft, accept_hooks: act.accept_hooks, env: act.env() });
        out.print(&Api::connect()?.post(&["sessions", id, "pr"], &new)?, |PullRequest { url, .. }| {
            format!("{url}\nits CI is being watched; \"sayso show {id}\" gives the verdict")
        })
    }
}
