//! How the rest of the daemon reaches the supervisors.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use futures_util::future::BoxFuture;
use sayso_agents::{Hook, Terminal};
use sayso_protocol::{Ask, AskId, ErrorCode, Explanation, Refusal, Session, SessionId, holder::Instruction};
use serde_json::Value;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout},
};

use crate::{
    asks::{Claim, Courier},
    lock,
};

const USAGE_LAG: Duration = Duration::from_millis(1500);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(1);
const CHECK_LIMIT: Duration = Duration::from_secs(2);
const KILL_TIMEOUT: Duration = Duration::from_secs(15);
const HOLDER_TIMEOUT: Duration = Duration::from_secs(8);

pub type Reply<T> = oneshot::Sender<Result<T, Refusal>>;

/// A job that a supervisor does in its turn, just after it has looked at its agent.
pub enum Job {
    Answer {
        ask: AskId,
        claim: Claim,
        reply: Reply<Ask>,
    },
    /// It refuses a text that the agent can never take.
    CheckMessage {
        text: String,
        is_command: bool,
        reply: Reply<()>,
    },
    /// It does nothing, so its reply says that the agent has just been looked at.
    Look(Reply<()>),
    Explain(Reply<Explanation>),
    Interrupt(Reply<()>),
    UsageIncludes(Value, Reply<bool>),
}

/// News that a supervisor takes at once, also while a job is waiting for something.
pub enum Signal {
    Hook(Hook),
    /// Something in the ledger changed.
    Nudge,
    Terminal(oneshot::Sender<Terminal>),
}

/// Whether a session that is killed gets time to end by itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Grace {
    Given,
    /// A call waits in its hook, and an agent that is shutting down would run it once the hook is gone.
    None,
}

#[derive(Default)]
pub struct Supervisors(Mutex<HashMap<SessionId, Handle>>);

#[derive(Clone)]
struct Handle {
    jobs: mpsc::UnboundedSender<Job>,
    signals: mpsc::UnboundedSender<Signal>,
}

pub struct Inbox {
    pub(super) jobs: mpsc::UnboundedReceiver<Job>,
    pub(super) signals: mpsc::UnboundedReceiver<Signal>,
}

impl Supervisors {
    pub fn open_inbox(&self, id: &SessionId) -> Inbox {
        let (jobs, signals) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        lock(&self.0).insert(id.clone(), Handle { jobs: jobs.0, signals: signals.0 });
        Inbox { jobs: jobs.1, signals: signals.1 }
    }

    pub fn close_inbox(&self, id: &SessionId) {
        lock(&self.0).remove(id);
    }

    pub fn pass_hook(&self, id: &SessionId, hook: Hook) {
        self.signal(id, Signal::Hook(hook));
    }

    /// Refuses a text that the session's agent can never take. If the agent cannot be asked now, the text passes.
    pub async fn check_message(&self, id: &SessionId, text: &str, is_command: bool) -> Result<(), Refusal> {
        let checked = self.assign(id, |reply| Job::CheckMessage { text: text.into(), is_command, reply });
        match timeout(CHECK_LIMIT, checked).await {
            Ok(Err(refusal)) if refusal.code != ErrorCode::NotRunning => Err(refusal),
            _ => Ok(()),
        }
    }

    /// Returns once the session has no supervisor.
    pub async fn ended(&self, id: &SessionId) {
        if let Some(handle) = self.handle(id) {
            handle.jobs.closed().await;
        }
    }

    /// Returns once the session's usage counts the step that made this hook's call. Agents write that down late.
    pub async fn await_usage(&self, id: &SessionId, payload: &Value) {
        let deadline = Instant::now() + USAGE_LAG;
        while self.assign(id, |reply| Job::UsageIncludes(payload.clone(), reply)).await == Ok(false)
            && Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Returns once the session's agent has been looked at again, or soon if it does not answer.
    pub async fn catch_up(&self, id: &SessionId) {
        let _ = timeout(CATCH_UP_LIMIT, self.assign(id, Job::Look)).await;
    }

    pub async fn explain(&self, id: &SessionId) -> Result<Explanation, Refusal> {
        self.assign(id, Job::Explain).await
    }

    pub async fn interrupt(&self, id: &SessionId) -> Result<(), Refusal> {
        self.assign(id, Job::Interrupt).await
    }

    /// Ends the session's whole tree, and returns once it is gone.
    pub async fn kill(&self, session: &Session, grace: Grace) -> Result<(), Refusal> {
        let Some(handle) = self.handle(&session.id) else { return Ok(()) };
        if let Ok(terminal) = self.terminal(&session.id).await {
            let wake = |pid| sayso_system::process::signal(pid, rustix::process::Signal::CONT);
            session.holder_pid.into_iter().for_each(wake);
            if grace == Grace::None {
                let tree = sayso_system::tree::descendants(session.holder_pid.as_slice());
                tree.into_iter().for_each(|pid| sayso_system::process::signal(pid, rustix::process::Signal::KILL));
            }
            terminal.instruct(Instruction::Kill);
        }
        timeout(KILL_TIMEOUT, handle.jobs.closed()).await.map_err(|_| holder_is_silent())
    }

    pub async fn terminal(&self, id: &SessionId) -> Result<Terminal, Refusal> {
        let (reply, terminal) = oneshot::channel();
        self.signal(id, Signal::Terminal(reply));
        timeout(HOLDER_TIMEOUT, terminal).await.map_err(|_| holder_is_silent())?.map_err(|_| Refusal::not_running())
    }

    fn handle(&self, id: &SessionId) -> Option<Handle> {
        lock(&self.0).get(id).cloned()
    }

    fn signal(&self, id: &SessionId, signal: Signal) {
        if let Some(handle) = self.handle(id) {
            let _ = handle.signals.send(signal);
        }
    }

    async fn assign<T>(&self, id: &SessionId, job: impl FnOnce(Reply<T>) -> Job) -> Result<T, Refusal> {
        let (reply, result) = oneshot::channel();
        let _ = self.handle(id).ok_or_else(Refusal::not_running)?.jobs.send(job(reply));
        result.await.unwrap_or_else(|_| Err(Refusal::not_running()))
    }
}

impl Courier for Supervisors {
    fn deliver<'a>(&'a self, session: &'a SessionId, ask: AskId, claim: Claim) -> BoxFuture<'a, Result<Ask, Refusal>> {
        Box::pin(self.assign(session, |reply| Job::Answer { ask, claim, reply }))
    }

    fn nudge(&self, session: &SessionId) {
        self.signal(session, Signal::Nudge);
    }
}

fn holder_is_silent() -> Refusal {
    Refusal::new(ErrorCode::Timeout, "the session's holder does not answer; \"sayso show\" gives its pid")
}
