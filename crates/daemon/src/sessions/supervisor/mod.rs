//! One task for each running session. It alone answers the session's asks, so answers cannot overtake each other.

mod activity;
mod choices;
mod delivery;
mod desk_answers;
mod ending;
mod handles;
mod interrupts;
mod messages;
mod requests;
mod setting_up;
mod turn;

use std::{collections::VecDeque, sync::Arc, time::Duration};

pub use handles::{Grace, Supervisors};
use handles::{Inbox, Job, Reply, Signal};
use interrupts::Interrupt;
use messages::Mail;
use sayso_agents::{RunningAgent, Spending, Terminal, View};
use sayso_protocol::{Explanation, GateStatus, Session, SessionId, SessionState};
use tokio::time::{Instant, sleep};
pub use turn::TurnDue;

use super::{Sessions, Site};

/// How often to look again while time alone can change the picture. A quiet session has no timer.
const RECHECK: Duration = Duration::from_millis(15);

struct Supervisor<'a> {
    sessions: &'a Sessions,
    id: &'a SessionId,
    inbox: &'a mut Inbox,
    terminal: Terminal,
    agent: RunningAgent,
    requests: requests::Requests,
    queued: VecDeque<Job>,
    mail: Mail,
    interrupts: Vec<Interrupt>,
    /// When the last interrupt was sent. At first it is the supervisor's start, since an earlier daemon may just have sent one.
    interrupted_at: Instant,
    turn_due: TurnDue,
    banner: Option<Option<String>>,
    unsettled: bool,
    /// The agent's manifest is gone or broken, so its dialogs go unseen.
    is_blind: bool,
    /// The usage as the agent last gave it.
    usage: Spending,
    /// The agent waits for a message.
    is_ready: bool,
    /// The agent is in a turn. It is `None` until this supervisor has seen either.
    is_in_turn: Option<bool>,
    /// The session's gate as it is while its hooks work.
    sound_gate: Option<GateStatus>,
}

pub async fn run(sessions: Arc<Sessions>, session: Session, mut inbox: Inbox, mut turn_due: TurnDue) {
    let id = &session.id;
    let adapter = sessions.site.adapter(&session);
    let adapter = adapter.as_ref();
    let noted = Site::noted_session(&sessions.site.paths.session_folder(&id.0)).and_then(|noted| noted.gate);
    let sound_gate = noted.or_else(|| Some(sessions.gate.coverage(&session, adapter?, None)));
    sessions.gate.clone().watch_files(&session);
    let exit_code = loop {
        let mut terminal = match ending::find_holder(&sessions, &session).await {
            Ok(terminal) => terminal,
            Err(exit_code) => break exit_code,
        };
        let early_hooks = setting_up::wait(&sessions, id, &mut terminal, &mut inbox).await;
        let mut agent =
            RunningAgent::connect(adapter, terminal.clone(), &sessions.site.places(&session), &session.options);
        sessions.asks.ledger().open_asks_of(id).for_each(|open| agent.recall(&open.key, &open.memo));
        early_hooks.into_iter().for_each(|hook| agent.take_hook(hook));
        let supervisor = Supervisor {
            sessions: &sessions,
            id,
            inbox: &mut inbox,
            terminal: terminal.clone(),
            agent,
            requests: requests::Requests::default(),
            queued: VecDeque::new(),
            mail: Mail::default(),
            interrupts: Vec::new(),
            interrupted_at: Instant::now(),
            turn_due: std::mem::replace(&mut turn_due, TurnDue::No),
            banner: None,
            unsettled: false,
            is_blind: adapter.is_none() && session.agent.is_some(),
            usage: Spending::default(),
            is_ready: false,
            is_in_turn: None,
            sound_gate: sound_gate.clone(),
        };
        supervisor.supervise().await;
        if let Some(sayso_agents::TerminalEnd::Exited(code)) = terminal.end() {
            break Some(code);
        }
        sleep(RECHECK).await;
    };
    ending::record(&sessions, id, exit_code).await;
}

impl Supervisor<'_> {
    async fn supervise(mut self) {
        while self.terminal.end().is_none() {
            self.reconcile().await;
            self.finish_interrupted_deliveries().await;
            match self.queued.pop_front() {
                Some(Job::Answer { ask, claim, reply }) => drop(reply.send(self.answer(&ask, claim).await)),
                Some(Job::CheckMessage { text, is_command, reply }) => {
                    drop(reply.send(self.agent.check_message(&text, is_command)))
                }
                Some(Job::Look(reply)) => drop(reply.send(Ok(()))),
                Some(Job::Explain(reply)) => drop(reply.send(Ok(self.explain()))),
                Some(Job::Interrupt(reply)) => self.interrupts.push(Interrupt::new(reply)),
                Some(Job::UsageIncludes(call, reply)) => drop(reply.send(Ok(self.agent.usage_includes(&call)))),
                None if self.interrupt().await => {}
                None if self.tend_mail().await => {}
                None if self.unsettled || !self.interrupts.is_empty() => self.wait(true).await,
                None => self.wait_at_most(self.mail.recheck).await,
            }
        }
        // An agent's last words, such as its usage, may have come with its end.
        let last = self.look().await;
        self.record_activity(View { activity: None, ..last }).await;
        if matches!(self.terminal.end(), Some(sayso_agents::TerminalEnd::Exited(_))) {
            self.end_turn().await;
        }
        self.close_mail().await;
    }

    fn state(&self) -> SessionState {
        self.sessions.roster.find(&self.id.0).map_or(SessionState::Lost, |session| session.state)
    }

    fn explain(&mut self) -> Explanation {
        let read = Explanation::from(self.agent.explain());
        let has_dialog = self.has_card_for_a_dialog();
        Explanation { blocked: read.blocked || has_dialog || self.state() == SessionState::Blocked, ..read }
    }

    /// Returns when anything may have changed, or soon if `impatient`.
    async fn wait(&mut self, impatient: bool) {
        self.wait_at_most(impatient.then_some(RECHECK)).await;
    }

    async fn wait_at_most(&mut self, limit: Option<Duration>) {
        tokio::select! {
            () = self.terminal.changed() => {}
            () = self.agent.changed() => {}
            () = sleep(limit.unwrap_or_default()), if limit.is_some() => {}
            Some(job) = self.inbox.jobs.recv() => self.queued.push_back(job),
            Some(signal) = self.inbox.signals.recv() => match signal {
                Signal::Hook(hook) => self.agent.take_hook(hook),
                Signal::Terminal(reply) => drop(reply.send(self.terminal.clone())),
                Signal::Nudge => {}
            },
        }
    }
}
