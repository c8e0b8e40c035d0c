mod by_session;

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{Ask, Session};

use crate::{
    api::Api,
    output::{self, Output},
};

#[derive(clap::Args)]
pub struct Answer {
    /// The ask's id or a unique prefix of it, or a session that has just one open ask
    #[arg(value_parser = super::reference)]
    ask: String,
    /// An option that "sayso asks" lists, such as once, session or deny
    option: String,
    /// What to tell the agent with a denial, or a question's answer in your own words
    #[arg(short, long, allow_hyphen_values = true)]
    message: Option<String>,
    /// With the option "submit": one answer to question N. Repeat it for each
    #[arg(long = "pick", value_name = "N=ANSWER", value_parser = pick)]
    picks: Vec<(u8, String)>,
}

fn pick(text: &str) -> Result<(u8, String), &'static str> {
    let parsed = text.split_once('=').and_then(|(number, answer)| Some((number.parse().ok()?, answer.into())));
    parsed.filter(|(number, _)| *number > 0).ok_or("write the question's number and the answer, such as 1=SQLite")
}

impl Answer {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let questions = self.picks.iter().map(|(number, _)| *number).max().unwrap_or(0);
        let picks_for = |question| self.picks.iter().filter(move |pick| pick.0 == question).map(|pick| pick.1.clone());
        let answers = (1..=questions).map(|question| picks_for(question).collect()).collect();
        let answer = sayso_protocol::Answer { option: self.option, message: self.message, answers };
        let api = Api::connect()?;
        let id = match named_session(&api, &self.ask) {
            Some(session) => by_session::only_ask(&api, &session, &self.ask, &answer.option)?.0,
            None => self.ask,
        };
        let ask: Ask = api.post(&["asks", &id, "answer"], &answer)?;
        out.print(&ask, output::outcome)
    }
}

/// The start of a session's id does not count, since a mistyped ask's id could be one. The list is this
/// daemon's own, so a silent host holds nothing up.
fn named_session(api: &Api, word: &str) -> Option<Session> {
    let mut sessions = api.get::<Vec<Session>>(&["sessions"]).ok()?;
    sessions.retain(|session| session.full_name() == word || session.id.0 == word);
    sessions.into_iter().max_by_key(|session| (!session.state.has_ended(), session.started_at))
}
