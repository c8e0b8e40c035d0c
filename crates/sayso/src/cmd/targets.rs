//! Commands that act on several sessions, and go on past one that fails.

use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::Session;

use crate::{
    api::Api,
    output::{self, Output},
};

/// This many sessions are acted on at once, which stays well within a process's descriptors.
const AT_ONCE: usize = 64;

/// The sessions that a command acts on. A name that means none has its error in that place.
pub struct Targets {
    sessions: Vec<Result<Session>>,
    /// With one name, the JSON is that session. Otherwise it is a list of those for which the command worked.
    is_list: bool,
}

impl Targets {
    /// Looks every name up first, since a name passes to an older session once the newer one is removed.
    pub fn named(api: &Api, names: &[String]) -> Self {
        let mut sessions: Vec<Result<Session>> = Vec::new();
        for found in names.iter().map(|name| api.get::<Session>(&["sessions", name])) {
            if !found.as_ref().is_ok_and(|new| sessions.iter().flatten().any(|known| known.id == new.id)) {
                sessions.push(found);
            }
        }
        Self { sessions, is_list: names.len() > 1 }
    }

    pub fn list(sessions: impl IntoIterator<Item = Session>) -> Self {
        Self { sessions: sessions.into_iter().map(Ok).collect(), is_list: true }
    }

    pub fn in_turn(self, act: impl Fn(&Session) -> Result<Session>) -> Self {
        let act = |session: Result<Session>| attempt(&session?, self.is_list, &act);
        Self { sessions: self.sessions.into_iter().map(act).collect(), ..self }
    }

    pub fn at_once(self, act: impl Fn(&Session) -> Result<Session> + Sync) -> Self {
        let (is_list, act, mut waiting, mut sessions) = (self.is_list, &act, self.sessions.into_iter(), Vec::new());
        while waiting.len() > 0 {
            std::thread::scope(|scope| {
                let begin = |session: Result<Session>| scope.spawn(move || attempt(&session?, is_list, act));
                let threads: Vec<_> = waiting.by_ref().take(AT_ONCE).map(begin).collect();
                sessions
                    .extend(threads.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))));
            });
        }
        Self { sessions, is_list }
    }

    /// Prints each outcome. The exit code is 1 if any is a failure.
    pub fn report(self, out: Output, describe: impl Fn(&Session) -> String) -> Result<ExitCode> {
        let (count, mut done) = (self.sessions.len(), Vec::new());
        for outcome in self.sessions {
            match outcome {
                Ok(session) if !self.is_list => return out.print(&session, describe),
                Ok(session) => done.push(session),
                Err(error) if !self.is_list => return Err(error),
                Err(error) => output::complain(error),
            }
        }
        out.print(&done, |done| done.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
        Ok(if done.len() == count { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Among several, an error must say which session it is about.
fn attempt(session: &Session, is_among_others: bool, act: &impl Fn(&Session) -> Result<Session>) -> Result<Session> {
    act(session).map_err(|error| {
        let mut refusal = output::as_refusal(error);
        if is_among_others && !refusal.message.starts_with(&format!("{} ", session.full_name())) {
            refusal.message = format!("{}: {}", session.full_name(), refusal.message);
        }
        refusal.into()
    })
}

/// Gives the word by which a user names this session: its name, unless a newer session has taken that.
pub fn reference_to(session: &Session, all: &[Session]) -> String {
    let newest = all.iter().rfind(|it| it.name == session.name && it.host == session.host);
    if newest.is_none_or(|it| it.id == session.id) { session.full_name() } else { session.id.to_string() }
}
