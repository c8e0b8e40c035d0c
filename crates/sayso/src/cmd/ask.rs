use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use sayso_protocol::{ErrorCode, Event, NewAsk, Outcome, Receipt, Refusal};

use crate::{
    api::Api,
    output::{self, Output},
};

const RECONNECT_EVERY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Ask {
    /// What is being asked
    #[arg(long, allow_hyphen_values = true)]
    title: String,
    /// The command that the card shows. sayso does not run it
    #[arg(long, allow_hyphen_values = true)]
    command: Option<String>,
    /// Why it is needed
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Give up after this long, such as 30s or 10m
    #[arg(long, value_parser = sayso_system::values::parse_duration)]
    timeout: Option<Duration>,
}

impl Ask {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let cwd = std::env::current_dir().ok().map(|cwd| cwd.to_string_lossy().into());
        let new = NewAsk { title: self.title, command: self.command, reason: self.reason, cwd, ..NewAsk::default() };
        let ask = raise(&Api::connect()?, new, self.timeout)?;
        out.print(&ask, |ask| {
            let message = ask.answer.as_ref().and_then(|answer| answer.message.as_ref());
            output::outcome(ask) + &message.map(|message| format!(": {message}")).unwrap_or_default()
        })?;
        Ok(if ask.outcome.is_some_and(Outcome::allows) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Returns the settled ask. Under its key, it stays the same ask through restarts of the daemon.
pub fn raise(api: &Api, mut new: NewAsk, timeout: Option<Duration>) -> Result<sayso_protocol::Ask> {
    new.key = Some(sayso_system::random_hex(16)?);
    new.receipt = Some(Receipt::Promised);
    let started = Instant::now();
    let left = || timeout.map(|timeout| timeout.saturating_sub(started.elapsed()));
    loop {
        new.timeout_ms = left().and_then(|left| left.as_millis().try_into().ok());
        let events = match api.post_for_events(&["asks"], &new) {
            Err(error) if error.is::<Refusal>() => bail!(error),
            events => events.into_iter().flatten(),
        };
        for event in events {
            if let Event::Ask { ask } = event
                && ask.outcome.is_some()
            {
                return Ok(if ask.answer.is_some() { give_receipt(api, new).unwrap_or(*ask) } else { *ask });
            }
        }
        let too_late =
            Refusal::new(ErrorCode::Timeout, "the daemon was away when the time ran out; nothing is allowed");
        ensure!(left() != Some(Duration::ZERO), too_late);
        std::thread::sleep(RECONNECT_EVERY);
    }
}

/// Returns the ask as it is then recorded. The answer holds even if the daemon never gets this.
fn give_receipt(api: &Api, new: NewAsk) -> Option<sayso_protocol::Ask> {
    let mut events = api.post_for_events(&["asks"], &NewAsk { receipt: Some(Receipt::Given), ..new }).ok()?;
    if let Event::Ask { ask } = events.next()? { Some(*ask) } else { None }
}
