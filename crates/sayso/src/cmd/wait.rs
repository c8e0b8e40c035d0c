use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use sayso_protocol::{ErrorCode, QueuedMessage, Refusal, Session, SessionState};

use super::targets::Targets;
use crate::{api::Api, output::Output};

#[derive(clap::Args)]
pub struct Wait {
    /// The sessions' names or ids. It returns once each has been in such a state
    #[arg(value_name = "ID", value_parser = super::reference, required = true)]
    ids: Vec<String>,
    /// starting, working, idle, asking, blocked, exited or lost. Several are separated by commas
    #[arg(long = "for", value_name = "STATE", required = true, value_delimiter = ',')]
    states: Vec<SessionState>,
    /// Exit 1 after this long, such as 30s or 10m
    #[arg(long, value_parser = sayso_system::values::parse_duration)]
    timeout: Option<Duration>,
}

impl Wait {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let started = Instant::now();
        let reached =
            Targets::named(&Api::connect()?, &self.ids).at_once(|session| self.wait(session.clone(), started));
        reached.report(out, |session| match self.ids.len() {
            1 => session.state.to_string(),
            _ => format!("{} is {}", session.full_name(), session.state),
        })
    }

    fn wait(&self, mut session: Session, started: Instant) -> Result<Session> {
        let changes = crate::watch::session(session.id.clone());
        while !self.states.contains(&session.state) || is_between_messages(&session) {
            let wanted: Vec<_> = self.states.iter().map(ToString::to_string).collect();
            let why = if is_between_messages(&session) {
                format!("{} still has queued messages; \"sayso queue\" says why", session.full_name())
            } else {
                format!("{} is {}, not {}", session.full_name(), session.state, wanted.join(" or "))
            };
            if session.state.has_ended() {
                bail!(Refusal::new(ErrorCode::NotRunning, why));
            }
            let left = self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(started.elapsed()));
            session = changes.recv_timeout(left).map_err(|_| Refusal::new(ErrorCode::Timeout, why))??;
        }
        Ok(session)
    }
}

/// Says whether the agent is idle only until its next queued message, whose turn a script means to wait for.
fn is_between_messages(session: &Session) -> bool {
    session.state == SessionState::Idle && session.queued.iter().any(QueuedMessage::is_pending)
}
