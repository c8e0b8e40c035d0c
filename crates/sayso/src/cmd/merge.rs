use std::process::ExitCode;

use anyhow::{Result, bail};
use sayso_protocol::{ErrorCode, MergeConflict, Merged, NewMerge};
use serde::Deserialize;

use super::commit::{Act, left_out, short};
use crate::{api::Api, output::Output};

#[derive(clap::Args)]
pub struct Merge {
    #[command(flatten)]
    act: Act,
    /// Make one commit of all the branch's work
    #[arg(long)]
    squash: bool,
    /// The message of the merge commit, or of the squashed one
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply {
    Stopped(MergeConflict),
    Done(Merged),
}

impl Merge {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let Self { act, squash, message } = self;
        let (id, new) = (&act.session.id, NewMerge { squash, message, accept_hooks: act.accept_hooks, env: act.env() });
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        match Api::connect()?.post_despite(ErrorCode::Conflict, &["sessions", id, "merge"], &[], &new)? {
            Reply::Done(merged) => out.print(&merged, |Merged { branch, into, commit, .. }| {
                let commit = short(commit.as_deref().unwrap_or_default());
                format!("merged {branch} into {into}, which is now at {commit}{}", left_out(&merged.left_out))
            }),
            Reply::Stopped(conflict) => {
                let prompt = quoted(conflict.merged.resolve_prompt.as_deref().unwrap_or_default());
                out.print(&conflict, |_| {
                    format!("To have the agent resolve it:\n  sayso send {} {prompt}", quoted(id))
                })?;
                bail!(conflict.error)
            }
        }
    }
}
