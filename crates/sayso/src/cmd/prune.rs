use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Pruned, Pruning, text::visible_line};

use crate::{api::Api, output::Output, start::environment};

#[derive(clap::Args)]
pub struct Prune {
    /// Also those that are lost, have queued messages or can still be undone. Work in a worktree always stays
    #[arg(short, long)]
    all: bool,
}

impl Prune {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let pruned: Pruned = Api::connect()?.post(&["prune"], &Pruning { all: self.all, env: environment() })?;
        out.print(&pruned, |Pruned { forgotten, kept }| {
            let mut lines: Vec<_> = forgotten.iter().map(super::rm::describe).collect();
            lines.extend(kept.iter().map(|it| visible_line(&format!("{} is kept: {}", it.session.name, it.why))));
            lines.extend(match (lines.is_empty(), kept.is_empty(), self.all) {
                (true, ..) => Some("No session has ended.".into()),
                (_, false, false) => Some("\"sayso prune --all\" keeps only work in worktrees.".into()),
                (_, false, true) => Some("\"sayso rm --force NAME\" drops a session with its work.".into()),
                (_, true, _) => None,
            });
            lines.join("\n")
        })
    }
}
