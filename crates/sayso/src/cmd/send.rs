use std::{
    io::Read,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use sayso_protocol::{ErrorCode, NewMessage, Refusal, Session, limits::MAX_MESSAGE_BYTES, split_host, text};

use super::Target;
use crate::{api::Api, output::Output};

const KEY_BYTES: usize = 16;
/// A daemon that dies in mid-request is replaced and asked again, up to this many times.
const MAX_REPEATS: usize = 5;

#[derive(clap::Args)]
pub struct Send {
    #[command(flatten)]
    session: Target,
    /// The message, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Return at once. The message is delivered at the next chance, and "sayso queue" lists it until then
    #[arg(long, conflicts_with = "timeout")]
    queue: bool,
    /// Pass a slash command to the agent, such as /compact
    #[arg(long)]
    command: bool,
    /// How long to wait for the agent to be able to take it
    #[arg(long, default_value = "10s", value_parser = sayso_system::values::parse_duration)]
    timeout: Duration,
}

impl Send {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (text, id) = (read_text(self.text)?, self.session.id);
        // A host's sayso may be too old to know keys.
        let key = split_host(&id).is_none().then(|| sayso_system::random_hex(KEY_BYTES)).transpose()?;
        let message = NewMessage { text, queue: self.queue, command: self.command, key, timeout_ms: None };
        out.print(&post(&id, message, self.timeout)?, |_| String::new())
    }
}

/// Gives the text of a message's argument, which is standard input for `-`.
pub fn read_text(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot read the message")?;
    text::check_message(&String::from_utf8_lossy(&bytes))?;
    Ok(String::from_utf8(bytes).map_err(|_| Refusal::bad_request("the message is not UTF-8 text"))?)
}

/// Posts the message. If the daemon dies meanwhile, the key lets the next one say what became of it.
fn post(id: &str, mut message: NewMessage, timeout: Duration) -> Result<Session> {
    let (started, mut repeats) = (Instant::now(), 0);
    loop {
        message.timeout_ms = timeout.saturating_sub(started.elapsed()).as_millis().try_into().ok();
        let error = match Api::connect().map(|api| api.post(&["sessions", id, "messages"], &message)) {
            Ok(Ok(session)) => return Ok(session),
            Err(error) if repeats == 0 => return Err(error),
            Ok(Err(error)) | Err(error) => error,
        };
        match error.downcast_ref::<Refusal>().map(|refusal| refusal.code) {
            // A key must be stored, which a full disk prevents. A message that is waited for can go without one.
            Some(ErrorCode::Internal) if repeats == 0 && !message.queue && message.key.take().is_some() => {}
            Some(code) if repeats == 0 || code != ErrorCode::Internal => return Err(error),
            None if repeats < MAX_REPEATS && message.key.is_some() => repeats += 1,
            _ => {
                let why = "the daemon went away, so the message may or may not arrive; look before you send it again";
                return Err(Refusal::new(ErrorCode::Unconfirmed, why).into());
            }
        }
    }
}
