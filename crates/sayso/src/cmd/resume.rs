use std::process::ExitCode;

use anyhow::{Result, bail};
use sayso_protocol::{NewSession, Refusal, Session, Size, split_host};

use super::{run::Flags, targets::Targets};
use crate::{
    api::Api,
    output::{Output, note},
    start::{lost, start, start_detached},
};

/// A shorter word that begins an id, such as "a" or "add", is more likely a prompt.
const MIN_PREFIX_CHARS: usize = 4;

#[derive(clap::Args)]
pub struct Resume {
    /// The sessions' names or ids. Several start detached. After one, a word that is no session's is the prompt
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every session of this machine that was lost, as in a reboot. A plain command runs again
    #[arg(short, long, conflicts_with = "ids")]
    all: bool,
    /// A prompt to go on with
    #[arg(long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Start it and return, printing its id
    #[arg(short, long)]
    detach: bool,
    /// The terminal's size until someone attaches [default: 120x40]
    #[arg(long, value_name = "COLUMNSxROWS")]
    size: Option<Size>,
    #[command(flatten, next_help_heading = "In place of the flags that it ran with")]
    flags: Flags,
}

impl Resume {
    pub fn run(mut self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        if self.prompt.is_none()
            && self.ids.len() == 2
            && !names_a_session(&self.ids[1], &api.get::<Vec<_>>(&["sessions"])?)
        {
            self.prompt = self.ids.pop();
        }
        self.ids.iter().try_for_each(|id| super::reference(id).map(drop).map_err(Refusal::bad_request))?;
        let new =
            NewSession { prompt: self.prompt, size: self.size, options: self.flags.into(), ..NewSession::default() };
        let resuming = |session: &Session| {
            check_is_here(session).map(|()| NewSession { resume: Some(session.id.to_string()), ..new.clone() })
        };
        let targets = match self.ids.as_slice() {
            [] => all_lost(&api)?,
            [only] => return start(resuming(&api.get(&["sessions", only])?)?, self.detach, out),
            several => Targets::named(&api, several),
        };
        let resumed = targets.in_turn(|session| start_detached(&api, resuming(session)?));
        resumed.report(out, |session| {
            let warning = session.warning.as_ref().map(|warning| format!(": {warning}")).unwrap_or_default();
            format!("{} is back{warning}", session.name)
        })
    }
}

fn all_lost(api: &Api) -> Result<Targets> {
    let sessions: Vec<Session> = api.get(&["sessions"])?;
    let lost = lost(&sessions);
    if lost.is_empty() {
        note("no session is lost; \"sayso resume NAME\" continues one that has exited");
    }
    Ok(Targets::list(lost.into_iter().cloned()))
}

fn names_a_session(word: &str, sessions: &[Session]) -> bool {
    let begins = |session: &Session| word.len() >= MIN_PREFIX_CHARS && session.id.0.starts_with(word);
    sessions.iter().any(|session| session.full_name() == word || begins(session))
}

fn check_is_here(session: &Session) -> Result<()> {
    let Some((host, id)) = split_host(&session.id.0) else { return Ok(()) };
    bail!(Refusal::bad_request(format!(
        "a host's session cannot be resumed from here; run \"sayso resume {id}\" on {host}, \
         or \"sayso run --host {host} --continue\""
    )))
}
