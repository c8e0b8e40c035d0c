pub mod report;

use std::process::ExitCode;

use anyhow::{Result, bail};
use sayso_protocol::{ErrorCode, NewUndo, Refusal};
use serde::Serialize;

use crate::{
    api::Api,
    desk,
    output::{Output, counted, note},
    question::is_confirmed,
};

#[derive(clap::Args)]
pub struct Undo {
    /// The session's id or name
    #[arg(value_parser = super::reference)]
    id: String,
    /// A call, a turn or an undo, by its id in "sayso timeline" [default: the last turn that changed files]
    #[arg(value_parser = super::reference)]
    call: Option<String>,
    /// Take back this call and all that came after it
    #[arg(long, value_name = "CALL", value_parser = super::reference, conflicts_with = "call")]
    since: Option<String>,
    /// Only say what would happen
    #[arg(long)]
    dry_run: bool,
    /// Overwrite what somebody else has changed since, which is saved first, and pass over calls with no checkpoint
    #[arg(long)]
    force: bool,
    /// Do not ask first. It asks only on a terminal
    #[arg(short, long)]
    yes: bool,
}

/// An undo, or with `error` the one that a conflict has stopped.
#[derive(Serialize)]
struct Attempt {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal>,
    #[serde(flatten)]
    undo: sayso_protocol::Undo,
}

impl Undo {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let asks_first = !self.dry_run && !self.yes && !out.json && desk::is_present();
        let first = self.attempt(&api, self.dry_run || asks_first, None)?;
        let preview = first.undo.preview.clone();
        let has_work = !first.undo.files.is_empty();
        first.tell(out, |undo| report::whole(undo, &self.id))?;
        if !asks_first || !has_work {
            return Ok(ExitCode::SUCCESS);
        }
        if !is_confirmed("Go ahead?")? {
            note("nothing was changed");
            return Ok(ExitCode::FAILURE);
        }
        self.attempt(&api, false, Some(preview))?.tell(out, |undo| report::ending(undo, &self.id))
    }

    fn attempt(&self, api: &Api, dry_run: bool, preview: Option<String>) -> Result<Attempt> {
        let new = NewUndo { call: self.call.clone(), since: self.since.clone(), dry_run, force: self.force, preview };
        let undo: sayso_protocol::Undo =
            api.post_despite(ErrorCode::Conflict, &["sessions", &self.id, "undo"], &[], &new)?;
        let fix = if self.force { "move them away first" } else { "--force saves them as they are and goes ahead" };
        let message = format!("nothing was changed, because of {}; {fix}", counted(undo.conflicts.len(), "file"));
        Ok(Attempt { error: (!undo.conflicts.is_empty()).then(|| Refusal::new(ErrorCode::Conflict, message)), undo })
    }
}

impl Attempt {
    /// Prints it, and fails if a conflict has stopped it.
    fn tell(self, out: Output, describe: impl FnOnce(&sayso_protocol::Undo) -> String) -> Result<ExitCode> {
        out.print(&self, |it| if it.error.is_some() { report::conflicts(&it.undo) } else { describe(&it.undo) })?;
        match self.error {
            Some(conflict) => bail!(conflict),
            None => Ok(ExitCode::SUCCESS),
        }
    }
}
