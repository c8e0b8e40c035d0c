use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::Session;

use super::targets::Targets;
use crate::{
    api::Api,
    output::{Output, counted, note},
};

#[derive(clap::Args)]
pub struct Kill {
    /// The sessions' names or ids
    #[arg(value_name = "ID", value_parser = super::reference, required_unless_present = "all")]
    ids: Vec<String>,
    /// Every running session of this machine
    #[arg(short, long, conflicts_with = "ids")]
    all: bool,
}

impl Kill {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let targets = if self.all { running(&api)? } else { Targets::named(&api, &self.ids) };
        let ended = targets.at_once(|session| api.post(&["sessions", &session.id.0, "kill"], &()));
        ended.report(out, |session| format!("{} has ended", session.full_name()))
    }
}

fn running(api: &Api) -> Result<Targets> {
    let running = api.get::<Vec<Session>>(&["sessions"])?.into_iter().filter(|it| !it.state.has_ended());
    let (here, elsewhere): (Vec<_>, Vec<_>) = running.partition(|session| session.host.is_none());
    if !elsewhere.is_empty() {
        note(format!(
            "this leaves out {} on other machines; name each as HOST:NAME",
            counted(elsewhere.len(), "session")
        ));
    } else if here.is_empty() {
        note("no session is running");
    }
    Ok(Targets::list(here))
}
