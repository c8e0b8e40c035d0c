//! Waiting for a worktree's setup. Its output is no screen of the agent's, and none of the agent's time limits run yet.

use std::time::Duration;

use sayso_agents::{Hook, Terminal};
use sayso_protocol::{Refusal, SessionId};

use super::handles::{Inbox, Job, Signal};
use crate::sessions::{
    Sessions,
    setup::{RUNNING, Setup},
};

const RECHECK: Duration = Duration::from_millis(50);

/// Returns once the setup is over, with the hooks that the agent has sent since it began.
pub async fn wait(sessions: &Sessions, id: &SessionId, terminal: &mut Terminal, inbox: &mut Inbox) -> Vec<Hook> {
    let (setup, mut hooks) = (Setup::of(&sessions.site.paths.session_folder(&id.0)), Vec::new());
    if !setup.is_due() {
        return hooks;
    }
    sessions.roster.update(id, |session| session.note = Some(RUNNING.into()));
    while setup.is_due() && terminal.end().is_none() {
        tokio::select! {
            () = terminal.changed() => {}
            () = tokio::time::sleep(RECHECK) => {}
            Some(job) = inbox.jobs.recv() => put_off(job),
            Some(signal) = inbox.signals.recv() => match signal {
                Signal::Hook(hook) => hooks.push(hook),
                Signal::Terminal(reply) => drop(reply.send(terminal.clone())),
                Signal::Nudge => {}
            },
        }
    }
    sessions.roster.update(id, |session| session.note = None);
    hooks
}

fn put_off(job: Job) {
    let refusal = Refusal::agent_blocked(format!("{RUNNING}; try again once the agent has started"));
    match job {
        Job::CheckMessage { reply, .. } | Job::Look(reply) | Job::Interrupt(reply) => drop(reply.send(Ok(()))),
        Job::Answer { reply, .. } => drop(reply.send(Err(refusal))),
        Job::Explain(reply) => drop(reply.send(Err(refusal))),
        Job::UsageIncludes(_, reply) => drop(reply.send(Ok(false))),
    }
}
