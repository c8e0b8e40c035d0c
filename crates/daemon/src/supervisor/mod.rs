//! One task for each running session. It alone answers the session's asks, so answers cannot overtake each other.

mod activity;
mod delivery;
mod ending;
mod inbox;
mod interrupts;
mod messages;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use activity::TurnDue;
pub use inbox::{Command, Handle, Inbox, Reply, Signal, inbox};
use interrupts::Interrupt;
use messages::Message;
use sayso_agents::{Request, RunningAgent, Terminal, View};
use sayso_protocol::{Ask, Explanation, Refusal, Session, SessionId, SessionState, Usage, holder, text::visible_line};
use tokio::time::{Instant, sleep};

use crate::{Daemon, settlement::Settlement, store::OpenAsk};

/// How often to look again while time alone can change the picture. A quiet session has no timer.
const RECHECK: Duration = Duration::from_millis(15);

struct Supervisor<'a> {
    daemon: &'a Arc<Daemon>,
    id: &'a SessionId,
    inbox: &'a mut Inbox,
    terminal: Terminal,
    agent: RunningAgent,
    requests: Vec<Request>,
    queued: VecDeque<Command>,
    messages: VecDeque<Message>,
    interrupts: Vec<Interrupt>,
    /// At first the supervisor's start, since an earlier daemon may just have sent one.
    interrupted_at: Instant,
    /// A prompt was given, so idle is not believed until then.
    turn_due: TurnDue,
    banner: Option<Option<String>>,
    unsettled: bool,
    /// The agent's manifest is gone or broken, so its dialogs go unseen.
    is_blind: bool,
    /// As the channel last gave it.
    usage: Usage,
    /// The agent waits for a message.
    is_ready: bool,
}

pub async fn run(daemon: Arc<Daemon>, session: Session, mut inbox: Inbox, prompted: bool) {
    let id = &session.id;
    let mut turn_due = if prompted { TurnDue::OnceReady } else { TurnDue::No };
    let catalogue = daemon.catalogue_for(session.agent.as_deref());
    let adapter = session.agent.as_deref().and_then(|agent| catalogue.get(agent));
    let exit_code = loop {
        let terminal = match ending::find_holder(&daemon, &session).await {
            Ok(terminal) => terminal,
            Err(exit_code) => break exit_code,
        };
        let mut agent = RunningAgent::connect(adapter, terminal.clone(), &daemon.places(&session), &session.options);
        daemon.ledger().open_asks_of(id).for_each(|open| agent.recall(&open.key, &open.memo));
        let supervisor = Supervisor {
            daemon: &daemon,
            id,
            inbox: &mut inbox,
            terminal: terminal.clone(),
            agent,
            requests: Vec::new(),
            queued: VecDeque::new(),
            messages: VecDeque::new(),
            interrupts: Vec::new(),
            interrupted_at: Instant::now(),
            turn_due: std::mem::replace(&mut turn_due, TurnDue::No),
            banner: None,
            unsettled: false,
            is_blind: adapter.is_none() && session.agent.is_some(),
            usage: Usage::default(),
            is_ready: false,
        };
        supervisor.supervise().await;
        if let Some(sayso_agents::TerminalEnd::Exited(code)) = terminal.end() {
            break Some(code);
        }
        sleep(RECHECK).await;
    };
    ending::record(&daemon, id, exit_code).await;
}

impl Supervisor<'_> {
    async fn supervise(mut self) {
        while self.terminal.end().is_none() {
            self.reconcile().await;
            self.finish_interrupted_deliveries().await;
            match self.queued.pop_front() {
                Some(Command::Answer { ask, claim, reply }) => drop(reply.send(self.answer(&ask, claim).await)),
                Some(Command::Send { text, deadline, reply }) => {
                    self.messages.push_back(Message::new(text, deadline, reply))
                }
                Some(Command::Explain(reply)) => drop(reply.send(Ok(self.explain()))),
                Some(Command::Interrupt(reply)) => self.interrupts.push(Interrupt::new(reply)),
                Some(Command::UsageIncludes(call, reply)) => drop(reply.send(Ok(self.agent.usage_includes(&call)))),
                None if self.interrupt().await => {}
                // A message that follows an interrupt must not join the turn that is about to be ended.
                None if !self.interrupts.is_empty() => self.wait(true).await,
                None if self.send_next_message().await => {}
                None => self.wait(self.unsettled || !self.messages.is_empty()).await,
            }
        }
        // An agent's last words, such as its usage, may have come with its end.
        let last = self.agent.view().await;
        self.record_activity(View { activity: None, ..last }, false);
    }

    fn state(&self) -> SessionState {
        self.daemon.ledger().find_session(&self.id.0).map_or(SessionState::Lost, |session| session.state)
    }

    fn explain(&mut self) -> Explanation {
        let read = Explanation::from(self.agent.explain());
        let has_dialog = self.own_asks().iter().any(|open| open.ask.card.desk_dialog);
        Explanation { blocked: read.blocked || has_dialog || self.state() == SessionState::Blocked, ..read }
    }

    /// Returns when anything may have changed, or soon if `impatient`.
    async fn wait(&mut self, impatient: bool) {
        tokio::select! {
            () = self.terminal.changed() => {}
            () = self.agent.changed() => {}
            () = sleep(RECHECK), if impatient => {}
            Some(command) = self.inbox.commands.recv() => self.queued.push_back(command),
            Some(signal) = self.inbox.signals.recv() => match signal {
                Signal::Hook(hook) => self.agent.take_hook(hook),
                Signal::Terminal(reply) => drop(reply.send(self.terminal.clone())),
                Signal::Nudge => {}
            },
        }
    }

    /// Makes the ledger agree with what the channel sees.
    async fn reconcile(&mut self) {
        let mut view = self.agent.view().await;
        self.unsettled = view.unsettled;
        self.requests = std::mem::take(&mut view.requests);
        self.raise_new_requests();
        let asks = self.own_asks();
        self.record_activity(view, asks.iter().any(|open| open.ask.card.desk_dialog));
        for open in asks.iter().filter(|open| open.claim.is_none()) {
            if self.is_pending(&open.key) {
                continue;
            }
            if let Some(settlement) = Settlement::of_fate(self.agent.fate(&open.key, &open.memo).await) {
                drop(self.settle(open, settlement));
            }
            // Its fate is still to come, or the state was recorded while it had a card.
            self.unsettled = true;
        }
        self.daemon.presence.set_desks(self.id, self.terminal.desks());
        self.update_banner();
    }

    fn raise_new_requests(&mut self) {
        let observed = !self.requests.is_empty()
            && self.daemon.ledger().find_session(&self.id.0).is_ok_and(|it| it.options.observe);
        for Request { key, card, memo, .. } in &self.requests {
            if self.daemon.ledger().open_asks_of(self.id).any(|open| is_own(open) && open.key == *key) {
                continue;
            }
            // Letting go of it makes the agent show a dialog of its own.
            if observed && !card.desk_dialog {
                self.agent.forget(key);
                continue;
            }
            match self.daemon.raise(Some(self.id), RunningAgent::channel_of(key), key, card, memo) {
                Ok(ask) if ask.outcome.is_none() => {}
                Ok(_) => self.agent.forget(key),
                Err(refusal) => tracing::error!("session {} has a request that gets no card: {refusal}", self.id),
            }
        }
    }

    /// Tells the desk of asks that it has no dialog for.
    fn update_banner(&mut self) {
        let lacks_dialog = |open: &&OpenAsk| !open.ask.card.desk_dialog && !open.unseen;
        let title =
            self.daemon.ledger().open_asks_of(self.id).find(lacks_dialog).map(|it| visible_line(&it.ask.card.title));
        let text =
            title.map(|title| format!("sayso: {} then a to answer: {title}", self.daemon.live_config().attach.prefix));
        if self.banner.as_ref() != Some(&text) {
            self.banner = Some(text.clone());
            self.terminal.instruct(holder::Instruction::Banner { text });
        }
    }

    fn own_asks(&self) -> Vec<OpenAsk> {
        self.daemon.ledger().open_asks_of(self.id).filter(|open| is_own(open)).cloned().collect()
    }

    fn is_pending(&self, key: &str) -> bool {
        self.requests.iter().any(|request| request.key == key)
    }

    fn settle(&mut self, open: &OpenAsk, settlement: Settlement) -> Result<Ask, Refusal> {
        self.agent.forget(&open.key);
        self.daemon.ledger().settle(&open.ask.id, settlement).inspect_err(|refusal| tracing::error!("{refusal}"))
    }
}

/// Whether the ask came over the session's channel, not from a program inside the session.
fn is_own(open: &OpenAsk) -> bool {
    open.ask.channel != sayso_protocol::Channel::External
}
