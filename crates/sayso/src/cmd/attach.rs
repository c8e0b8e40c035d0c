use std::process::ExitCode;

use anyhow::{Result, bail};
use sayso_protocol::{ErrorCode, Refusal, Session, SessionState, split_host};

use crate::{
    api::Api,
    desk::{self, Desk},
    start::lost,
};

#[derive(clap::Args)]
pub struct Attach {
    /// A session's name or id [default: the only running one, or else a choice on the board]
    #[arg(value_parser = super::reference)]
    id: Option<String>,
}

impl Attach {
    pub fn run(self) -> Result<ExitCode> {
        if let Some(id) = self.id {
            return attach(&id);
        }
        let sessions: Vec<Session> = Api::connect()?.get(&["sessions"])?;
        match sessions.iter().filter(|session| !session.state.has_ended()).collect::<Vec<_>>().as_slice() {
            [] => {
                let tip = match lost(&sessions).is_empty() {
                    true => "start one with \"sayso claude\", or see \"sayso ls\" for one to resume",
                    false => "\"sayso resume --all\" brings back those that were lost",
                };
                bail!(Refusal::new(ErrorCode::NotRunning, format!("no session is running; {tip}")))
            }
            [only] => attach(&only.id.0),
            _ if desk::is_present() => desk::roam(),
            several => {
                let count = several.len();
                bail!(Refusal::bad_request(format!("{count} sessions are running; name one")))
            }
        }
    }
}

fn attach(id: &str) -> Result<ExitCode> {
    if let Some((host, id)) = split_host(id) {
        return crate::remote::attach(host, id);
    }
    let session: Session = Api::connect()?.get(&["sessions", id])?;
    if session.state.has_ended() {
        let (name, word) = (&session.name, shlex::try_quote(id)?);
        let way_on = match (&session.agent, session.state) {
            (Some(_), _) => format!("\"sayso resume {word}\" continues it, and "),
            (None, SessionState::Lost) => format!("\"sayso resume {word}\" runs it again, and "),
            (None, _) => String::new(),
        };
        let message = format!("{name} has ended; {way_on}\"sayso logs {word}\" shows what it printed");
        bail!(Refusal::new(ErrorCode::NotRunning, message));
    }
    Desk::open()?.return_to(&session)
}
