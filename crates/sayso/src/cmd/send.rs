use std::{process::ExitCode, time::Duration};

use anyhow::Result;
use sayso_protocol::{NewMessage, Session};

use super::Target;
use crate::{api::Api, output::Output};

#[derive(clap::Args)]
pub struct Send {
    #[command(flatten)]
    session: Target,
    /// The message
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Pass a slash command to the agent, such as /compact
    #[arg(long)]
    command: bool,
    /// How long to wait for the agent to be able to take it
    #[arg(long, default_value = "10s", value_parser = sayso_system::values::parse_duration)]
    timeout: Duration,
}

impl Send {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let message = NewMessage {
            text: self.text,
            timeout_ms: self.timeout.as_millis().try_into().ok(),
            command: self.command,
            ..NewMessage::default()
        };
        let session: Session = Api::connect()?.post(&["sessions", &self.session.id, "messages"], &message)?;
        out.print(&session, |_| String::new())
    }
}
