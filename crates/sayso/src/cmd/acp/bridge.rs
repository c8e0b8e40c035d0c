//! One thread for each open session. It reads what is true now and tells the client the difference, so catching up
//! after a restart of the daemon is the same code as keeping up.

use std::{
    sync::mpsc::{self, Receiver, Sender},
    time::{Duration, Instant},
};

use agent_client_protocol::v1::{
    Responder,
    schema::{LoadSessionResponse, PromptResponse, StopReason},
};
use anyhow::{Result, bail};
use sayso_protocol::{
    Ask, AskId, Chat, ErrorCode, MessageState, NewMessage, QueuedMessage, Refusal, Session, SessionId, SessionState,
    text::visible_line,
};
use sayso_system::Paths;

use super::{
    asks::{self, Asks},
    changes,
    client::{Client, reply},
    relay::Relay,
    turn::{Move, Sight, Turn},
};
use crate::{api::Api, autostart};

const PAGE_ENTRIES: usize = 200;
const KEY_BYTES: usize = 16;
/// How long a turn outlasts a daemon that gives no usable reply.
const DAEMON_PATIENCE: Duration = Duration::from_secs(30);

pub enum Input {
    Prompt(String, Responder<PromptResponse>),
    Cancel,
    Replay(Responder<LoadSessionResponse>),
    /// The client selected this option.
    Chosen(AskId, String),
    /// Kept for the next turn, when the client is sure to show it.
    Remark(&'static str),
    Changed,
}

pub struct Bridge {
    api: Api,
    paths: Paths,
    id: SessionId,
    client: Client,
    /// `None` until a replay or a prompt, so that nothing is streamed before the client knows the session.
    relay: Option<Relay>,
    asks: Asks,
    turn: Option<(Turn, Responder<PromptResponse>)>,
    remarks: Vec<&'static str>,
    told_cautions: Vec<String>,
    failing_since: Option<Instant>,
}

impl Bridge {
    pub fn spawn(api: Api, paths: Paths, id: SessionId, client: Client, forwards_asks: bool) -> Sender<Input> {
        let (sender, inbox) = mpsc::channel();
        changes::follow(&api, &id, &sender);
        let bridge = Self {
            api,
            paths,
            id,
            client,
            relay: None,
            asks: Asks::new(forwards_asks.then(|| sender.clone())),
            turn: None,
            remarks: Vec::new(),
            told_cautions: Vec::new(),
            failing_since: None,
        };
        std::thread::spawn(move || bridge.run(&inbox));
        sender
    }

    fn run(mut self, inbox: &Receiver<Input>) {
        loop {
            let patience = self.turn.as_ref().map_or(Duration::MAX, |(turn, _)| turn.look_again_in());
            let first = inbox.recv_timeout(patience).ok();
            first.into_iter().chain(inbox.try_iter()).for_each(|input| self.take(input));
            if self.relay.is_some() {
                match self.look() {
                    Ok(()) => self.failing_since = None,
                    Err(error) => self.outlast(error),
                }
            }
        }
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Prompt(_, responder) if self.turn.is_some() => {
                let busy = Refusal::agent_blocked("an earlier prompt is still running; wait for it or cancel it");
                reply(responder, Err(busy.into()));
            }
            Input::Prompt(message, responder) => {
                let key = match sayso_system::random_hex(KEY_BYTES) {
                    Ok(key) => key,
                    Err(error) => return reply(responder, Err(error)),
                };
                self.relay.get_or_insert_default();
                self.remarks.drain(..).for_each(|remark| self.client.remark(remark));
                (self.turn, self.failing_since) = (Some((Turn::new(message, key), responder)), None);
            }
            Input::Cancel => self.cancel(),
            Input::Replay(responder) => {
                self.relay = Some(Relay::default());
                reply(responder, self.relay_chat().map(|_| LoadSessionResponse::new()));
            }
            Input::Chosen(ask, option) => self.asks.answer(&ask, option, &self.client),
            Input::Remark(remark) => self.remarks.push(remark),
            Input::Changed => {}
        }
    }

    /// Without a prompt of the client's, whatever runs is somebody else's.
    fn cancel(&mut self) {
        if let Some((turn, _)) = &mut self.turn {
            turn.cancel(Instant::now());
            self.asks.withdraw_offers();
        }
    }

    fn look(&mut self) -> Result<()> {
        if let Some((_, responder)) = &self.turn {
            if responder.cancellation().is_cancelled() {
                self.cancel();
            }
            autostart::ensure_daemon(&self.paths)?;
        }
        // The chat is read last, so it is never older than the state that ends a turn.
        let session: Session = self.api.get(&["sessions", &self.id.0])?;
        let mut open: Vec<Ask> = self.api.get(&["asks"])?;
        open.retain(|ask| ask.session.as_ref() == Some(&self.id));
        self.asks.close_settled(&open, &self.api, &self.client)?;
        let chat_changed = self.relay_chat()?;
        self.asks.announce(&open, &self.client);
        let Some((turn, _)) = &mut self.turn else { return Ok(()) };
        if turn.takes_answers() {
            self.asks.offer(&open, &self.client);
        }
        let has_replied = self.relay.as_ref().is_some_and(Relay::has_replied);
        let prompt = session.queued.iter().find(|message| message.key.as_ref() == Some(&turn.key));
        let sight = Sight { state: session.state, queued: prompt.map(|it| it.state), chat_changed, has_replied };
        let (next_move, is_held_up) = (turn.next_move(sight, Instant::now()), turn.is_held_up(Instant::now()));
        self.tell_cautions(&session, prompt.filter(|_| is_held_up));
        self.perform(next_move, &session, &open, prompt)
    }

    fn perform(
        &mut self,
        next_move: Move,
        session: &Session,
        open: &[Ask],
        prompt: Option<&QueuedMessage>,
    ) -> Result<()> {
        let attach = format!("`sayso attach {}`", self.id);
        match next_move {
            Move::Wait => {}
            Move::Send(text) => self.queue_prompt(text)?,
            Move::Withdraw => prompt.map_or(Ok(()), |prompt| self.withdraw_prompt(prompt))?,
            // The turn tries again, and says so if the agent never stops.
            Move::Interrupt => {
                open.iter().for_each(|ask| asks::deny(ask, &self.api));
                let _ = self.api.post::<Session>(&["sessions", &self.id.0, "interrupt"], &());
            }
            Move::End(reason) => {
                if reason == StopReason::EndTurn && self.relay.as_ref().is_some_and(Relay::is_empty) {
                    self.client.remark(&format!("There is no conversation to read. {attach} shows the terminal."));
                }
                self.end_turn(Ok(reason));
            }
            Move::Abandon => {
                self.client.remark(&format!("The agent did not stop, and is {}. See {attach}.", session.state));
                self.end_turn(Ok(StopReason::Cancelled));
            }
            Move::Ended => bail!(Refusal::new(
                ErrorCode::NotRunning,
                format!("the session has ended; \"sayso logs {}\" shows why, and session/load resumes it", self.id)
            )),
        }
        Ok(())
    }

    fn queue_prompt(&mut self, text: String) -> Result<()> {
        let Some((turn, _)) = &mut self.turn else { return Ok(()) };
        self.relay.get_or_insert_default().begin_turn();
        let message = NewMessage { text, queue: true, key: Some(turn.key.clone()), ..NewMessage::default() };
        self.api.post::<Session>(&["sessions", &self.id.0, "messages"], &message)?;
        turn.note_queued(Instant::now());
        Ok(())
    }

    /// Takes the prompt out of the queue, and gives the error that ends its turn. If the agent was quicker, the turn
    /// goes on.
    fn withdraw_prompt(&self, prompt: &QueuedMessage) -> Result<()> {
        if let Err(error) = self.api.delete::<Session>(&["sessions", &self.id.0, "messages", &prompt.id]) {
            let is_too_late = error.downcast_ref::<Refusal>().is_some_and(|it| it.code == ErrorCode::AlreadySettled);
            return if is_too_late { Ok(()) } else { Err(error) };
        }
        let why = prompt.reason.as_deref().unwrap_or("it was cancelled");
        bail!(match prompt.state {
            MessageState::Unconfirmed => {
                Refusal::new(ErrorCode::Unconfirmed, format!("the prompt may or may not have arrived: {why}"))
            }
            _ => Refusal::agent_blocked(format!("the prompt was not sent: {why}")),
        })
    }

    /// Returns whether anything changed.
    fn relay_chat(&mut self) -> Result<bool> {
        let relay = self.relay.get_or_insert_default();
        let (mut from, mut changed) = (relay.first_unsettled(), false);
        loop {
            let query = [("from", from.to_string()), ("limit", PAGE_ENTRIES.to_string())];
            let page: Chat = self.api.get_with(&["sessions", &self.id.0, "chat"], &query)?;
            if relay.switch_to(&page) {
                (from, changed) = (0, true);
                continue;
            }
            from += page.entries.len();
            let is_last = page.entries.is_empty() || from >= page.total;
            for update in page.entries.into_iter().filter_map(|entry| relay.take(entry)) {
                self.client.update(update);
                changed = true;
            }
            if is_last {
                return Ok(changed);
            }
        }
    }

    fn tell_cautions(&mut self, session: &Session, held_up: Option<&QueuedMessage>) {
        let waits = held_up.and_then(|prompt| Some(format!("The prompt waits, because {}.", prompt.reason.as_ref()?)));
        let blocked = (session.state == SessionState::Blocked).then(|| {
            let why = session.note.as_deref().unwrap_or("a dialog is open");
            format!("The agent waits at its terminal ({why}). Answer it with `sayso attach {}`.", self.id)
        });
        let cautions: Vec<_> = session.warning.clone().into_iter().chain(blocked.or(waits)).collect();
        for caution in cautions.iter().filter(|caution| !self.told_cautions.contains(caution)) {
            self.client.remark(&visible_line(caution));
        }
        // A prompt has no reason during each try, and its reason is not to be told again after each.
        if held_up.is_none_or(|prompt| prompt.reason.is_some()) {
            self.told_cautions = cautions;
        }
    }

    /// A refusal is final, but a daemon that went away comes back.
    fn outlast(&mut self, error: anyhow::Error) {
        if error.is::<Refusal>() || self.failing_since.get_or_insert_with(Instant::now).elapsed() > DAEMON_PATIENCE {
            self.end_turn(Err(error));
        }
    }

    fn end_turn(&mut self, result: Result<StopReason>) {
        let Some((turn, responder)) = self.turn.take() else { return };
        self.asks.withdraw_offers();
        self.relay.get_or_insert_default().end_turn();
        // The protocol wants this reason after a cancel, whatever else went wrong.
        let result = if turn.is_cancelled() { Ok(StopReason::Cancelled) } else { result };
        reply(responder, result.map(PromptResponse::new));
    }
}
