//! An agent's own `--continue` or `--resume`, for a conversation that a session still has open. Two agents must never
//! write to one conversation.

use anyhow::{Result, bail};
use sayso_agents::Adapter;
use sayso_protocol::{Adoptable, AdoptableSearch, ErrorCode, Refusal, Session, SessionState};

use crate::{api::Api, start::environment};

/// Gives the running session to return to. It fails if the arguments ask for more than returning would give.
pub fn running_session(adapter: &Adapter, args: &[String], cwd: &str) -> Result<Option<Session>> {
    if args.is_empty() {
        return Ok(None);
    }
    let api = Api::connect()?;
    let mut sessions: Vec<Session> = api.get(&["sessions"])?;
    sessions.retain(|it| it.host.is_none() && it.agent.as_deref() == Some(adapter.id()));
    let newest = last_used(&sessions, cwd);
    for session in sessions.iter().filter(|it| !it.state.has_ended()) {
        let Some(id) = &session.upstream_id else { continue };
        let beyond = |is_newest| adapter.manifest.command_line.beyond_reopening(args, id, is_newest);
        let newest = newest.filter(|it| it.upstream_id == session.upstream_id);
        let beyond = match (beyond(false), beyond(true).zip(newest)) {
            (Some(beyond), _) => beyond,
            (None, Some((beyond, newest))) if !has_newer_outside(&api, newest)? => beyond,
            _ => continue,
        };
        if !beyond.is_empty() && beyond != adapter.lasting_args(&session.args) {
            let message = format!(
                "nothing was run, because {0} still has that conversation open; \"sayso attach {0}\" returns to it, \
                 and \"sayso kill {0}\" frees it for other arguments",
                session.name
            );
            bail!(Refusal::new(ErrorCode::StillRunning, message));
        }
        return Ok(Some(session.clone()));
    }
    Ok(None)
}

/// A session that has been given no task has no conversation that an agent would continue.
fn last_used<'a>(sessions: &'a [Session], cwd: &str) -> Option<&'a Session> {
    sessions.iter().filter(|it| it.cwd == cwd && it.task.is_some()).max_by_key(|it| used_at(it))
}

fn used_at(session: &Session) -> i64 {
    if session.state == SessionState::Working { i64::MAX } else { session.state_since }
}

fn has_newer_outside(api: &Api, session: &Session) -> Result<bool> {
    let search = AdoptableSearch { cwd: session.cwd.clone(), env: environment() };
    let outside: Vec<Adoptable> = api.post(&["adoptable"], &search)?;
    Ok(outside.iter().any(|it| Some(&it.agent) == session.agent.as_ref() && it.updated_at > used_at(session)))
}
