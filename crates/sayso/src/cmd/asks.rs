use std::{
    io::{BufWriter, Write},
    process::ExitCode,
};

use anyhow::Result;
use sayso_protocol::{
    Ask, Session,
    text::{visible, visible_line},
};

use crate::{
    api::Api,
    history,
    output::{self, Output, age},
};

#[derive(clap::Args)]
pub struct Asks {
    /// Settled asks too
    #[arg(short, long)]
    all: bool,
    /// With --all, only this many of the newest [default: 1000, or all with --json]
    #[arg(long, requires = "all")]
    limit: Option<u32>,
}

impl Asks {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        super::hosts::note_absent(&api);
        let sessions: Vec<Session> = if out.json { Vec::new() } else { api.get(&["sessions"])? };
        let (mut stdout, mut is_first) = (BufWriter::new(std::io::stdout()), true);
        let mut print = |ask: Ask| {
            let before = match (out.json, std::mem::take(&mut is_first)) {
                (true, true) => "[",
                (true, false) => ",",
                (false, true) => "",
                (false, false) => "\n\n",
            };
            let text = if out.json { serde_json::to_string(&ask)? } else { visible(&describe(&ask, &sessions)) };
            Ok(write!(stdout, "{before}{text}")?)
        };
        if self.all {
            history::read(&api, None, self.limit, out, print)?;
        } else {
            api.get::<Vec<Ask>>(&["asks"])?.into_iter().try_for_each(&mut print)?;
        }
        let end = match (out.json, is_first) {
            (true, true) => "[]",
            (true, false) => "]",
            (false, true) if self.all => "No asks yet.",
            (false, true) => "No open asks.",
            (false, false) => "",
        };
        writeln!(stdout, "{end}")?;
        Ok(stdout.flush().map(|()| ExitCode::SUCCESS)?)
    }
}

fn describe(ask: &Ask, sessions: &[Session]) -> String {
    let asker = visible_line(&output::asker(ask, sessions).unwrap_or("a script".into()));
    let mut lines = vec![format!("{}  {asker}  {} ago  {}", ask.id, age(ask.asked_at), output::outcome(ask))];
    lines.extend(output::card_body(ask));
    if ask.stale {
        lines.push("(stale: it takes no answer until its host is back)".into());
    } else if ask.outcome.is_none() {
        let commands = ask.card.options.iter().map(|option| format!("sayso answer {} {}", ask.id, option.id));
        lines.extend(output::card_options(ask, commands, "--message"));
    }
    lines.join("\n  ")
}
