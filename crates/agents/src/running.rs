//! A running agent as its supervisor sees it: its own connection, and the screen for whatever that leaves out.

use std::path::PathBuf;

use sayso_protocol::{CheckedAnswer, ErrorCode, Refusal, RunOptions, holder::Screen};
use sayso_system::clock::monotonic_ms;
use serde_json::Value;

use crate::{
    Activity, Adapter, Attempt, Connection, Fate, Handover, Hindrance, Hook, Places, Progress, Reading, Replied,
    Request, Terminal, View, aside,
    builtin::plain::PlainConnection,
    screen::{
        menus,
        reader::{NOT_READ, Pace},
        showings::{self, ScreenAsks, Sight, is_screen_key},
    },
};

/// The agent could run out of time between the last comparison and the confirming key.
const LAST_SECONDS: u32 = 3;

pub struct RunningAgent {
    terminal: Terminal,
    own: Box<dyn Connection>,
    screen: ScreenAsks,
    /// The agent's own connection says that a dialog is open, and that it is no approval.
    unknown_dialog: bool,
    /// The session's folder, if its asides go before a message because no hook tells them.
    asides_from: Option<PathBuf>,
}

impl RunningAgent {
    /// With no adapter, for a plain command.
    pub fn connect(adapter: Option<&Adapter>, terminal: Terminal, places: &Places, options: &RunOptions) -> Self {
        let plain = || Box::new(PlainConnection::new(terminal.clone())) as _;
        let own = adapter.map_or_else(plain, |adapter| adapter.connect(terminal.clone(), places, options));
        let is_unhooked = adapter.is_some_and(Adapter::is_built_in) && !aside::is_hooked(&places.folder);
        let asides_from = is_unhooked.then(|| places.folder.clone());
        Self { terminal, own, screen: ScreenAsks::default(), unknown_dialog: false, asides_from }
    }

    pub fn channel_of(key: &str) -> sayso_protocol::Channel {
        if is_screen_key(key) { sayso_protocol::Channel::Screen } else { sayso_protocol::Channel::Native }
    }

    /// Tells it of an ask that an earlier daemon left open.
    pub fn recall(&mut self, key: &str, memo: &Value) {
        if is_screen_key(key) {
            self.screen.recall(key, memo);
        }
    }

    pub async fn changed(&mut self) {
        self.own.changed().await;
    }

    pub async fn view(&mut self) -> View {
        let mut view = self.own.view().await;
        self.unknown_dialog = view.unknown_dialog && view.requests.is_empty();
        let screen = self.terminal.seen().screen.clone();
        match self.look(&screen) {
            Reading::Clear(_) => {}
            Reading::Refused(why) => view.activity = Some(Activity::Blocked(why)),
            // It has been answered, or a key is on its way to it, so it waits for nobody.
            Reading::Dialog(_) if self.screen.request().is_none() => view.activity = None,
            Reading::Dialog(dialog) => view.activity = Some(Activity::Blocked(dialog.card.title)),
        }
        if let Some(request) = self.screen.request() {
            let subject = self.own.screen_reader().and_then(|reader| reader.subject(&screen, &request.card));
            view.requests.push(Request { subject: subject.map(Into::into), ..request });
        }
        view.unsettled |= self.screen.unsettled;
        view
    }

    /// What the screen shows now, and why it has a card or none.
    pub fn explain(&mut self) -> Reading {
        let screen = self.terminal.seen().screen.clone();
        self.read(&screen)
    }

    fn read(&mut self, screen: &Screen) -> Reading {
        let reading =
            match self.own.screen_reader().map_or(Reading::Clear(NOT_READ.into()), |reader| reader.read(screen)) {
                Reading::Clear(_) if self.unknown_dialog => {
                    menus::trust(&screen.rows).unwrap_or_else(|| menus::generic(&screen.rows))
                }
                reading => reading,
            };
        match reading {
            Reading::Dialog(_) if !screen.agent_in_foreground => {
                Reading::Refused("another program has the agent's terminal".into())
            }
            Reading::Dialog(_) if screen.hides_input => {
                Reading::Refused("the terminal hides what is typed, as for a password".into())
            }
            reading => reading,
        }
    }

    fn look(&mut self, screen: &Screen) -> Reading {
        let reading = self.read(screen);
        let sight = match &reading {
            Reading::Dialog(dialog) => {
                Sight::Dialog(dialog, self.own.screen_reader().map_or(0, |reader| reader.occurrence(screen)))
            }
            Reading::Refused(_) => Sight::Unreadable,
            Reading::Clear(_) => Sight::Nothing,
        };
        self.screen.key_lag_ms = self.own.screen_reader().map_or(0, |reader| reader.key_lag_ms());
        self.screen.observe(screen, &sight, monotonic_ms());
        reading
    }

    pub async fn fate(&mut self, key: &str, memo: &Value) -> Fate {
        match self.own.approvals() {
            _ if is_screen_key(key) => self.screen.fate(key),
            Some(approvals) => approvals.fate(key, memo).await,
            None => Fate::Withdrawn,
        }
    }

    /// Says whether another dialog may still take the place of this request's.
    pub fn may_be_replaced(&mut self, key: &str) -> bool {
        is_screen_key(key) && self.own.screen_reader().is_some_and(|reader| reader.may_be_replaced())
    }

    /// `attempt` names the write, so that the holder can say later what became of it.
    pub async fn reply(&mut self, key: &str, option: &str, checked: &CheckedAnswer, attempt: &str) -> Replied {
        if !is_screen_key(key) {
            let Some(approvals) = self.own.approvals() else { return Replied::Gone };
            return if approvals.reply(key, checked).await { Replied::Sent } else { Replied::Gone };
        }
        let option = if option.to_lowercase().starts_with("rule-") { sayso_protocol::option::ONCE } else { option };
        let pace = match self.own.screen_reader() {
            Some(reader) => reader.prepare_for(checked).await,
            None => Ok(Pace::AtOnce),
        };
        let (pace, screen) = match async { Ok((pace?, self.terminal.screen().await?)) }.await {
            Ok(ready) => ready,
            Err(refusal) => return Replied::Refused(refusal),
        };
        let Reading::Dialog(dialog) = self.look(&screen) else { return Replied::Gone };
        let stages = showings::stages(&screen, &dialog, option, checked);
        let Some(stages) = stages.filter(|_| self.screen.request().is_some_and(|it| it.key == key)) else {
            return Replied::Gone;
        };
        if dialog.seconds_left.is_some_and(|seconds| seconds <= LAST_SECONDS) {
            let why = "the agent's countdown is about to end, so nothing was sent";
            return Replied::Refused(Refusal::new(ErrorCode::PromptChanged, why));
        }
        let time_left_ms = dialog.seconds_left.map(|seconds| u64::from(seconds - LAST_SECONDS + 1) * 1000);
        let stages = showings::paced(stages, pace);
        let replied = self.terminal.confirm(attempt, stages, time_left_ms).await;
        // A screen from before these keys would pass for the next showing.
        let _ = self.terminal.screen().await;
        if matches!(replied, Replied::Sent | Replied::InDoubt) {
            self.screen.mark_answered(key);
        }
        replied
    }

    /// Whether an earlier daemon's attempt at an answer through the screen had its confirming key written.
    pub async fn was_sent(&mut self, key: &str, attempt: &str) -> bool {
        let sent = self.terminal.was_confirmed(attempt).await;
        if sent {
            self.screen.mark_answered(key);
        }
        sent
    }

    pub fn reread(&mut self, key: &str) {
        self.own.reread(key);
    }

    pub async fn desk_answer(&mut self, ask: &sayso_protocol::Ask, memo: &Value) -> Option<bool> {
        self.own.desk_answer(ask, memo).await
    }

    pub fn usage_includes(&self, payload: &Value) -> bool {
        self.own.usage_includes(payload)
    }

    pub fn forget(&mut self, key: &str) {
        if is_screen_key(key) {
            self.screen.mark_answered(key);
        } else if let Some(approvals) = self.own.approvals() {
            approvals.forget(key);
        }
    }

    /// Refuses a text that this agent can never take.
    pub fn check_message(&self, text: &str, is_command: bool) -> Result<(), Refusal> {
        crate::terminal::handover::message(&*self.own, text, is_command).map(drop)
    }

    /// Prepares to give the agent a text, if it can take one now. Nothing is sent yet.
    pub async fn prepare(&mut self, text: &str, is_command: bool) -> Result<Result<Handover, Hindrance>, Refusal> {
        let asides = self.asides_from.as_deref().filter(|_| !is_command).map(aside::untold).unwrap_or_default();
        let text = if asides.is_empty() { text.into() } else { aside::before_message(&aside::read(&asides), text) };
        let prepared = Handover::prepare(&mut *self.own, &self.terminal, &text, is_command).await?;
        Ok(prepared.map(|handover| handover.telling(asides)))
    }

    pub async fn advance(&mut self, handover: &mut Handover) -> Progress {
        let progress = handover.advance(&mut *self.own, &self.terminal).await;
        handover.note(progress)
    }

    /// Says what became of a handover that was underway when the terminal ended.
    pub async fn last_word(&mut self, handover: &Handover) -> Progress {
        handover.note(handover.last_word(&mut *self.own, &self.terminal).await)
    }

    /// Says whether a message that the agent has taken could still be lost with it.
    pub fn may_be_queued(&mut self, attempt: &Attempt) -> bool {
        attempt.may_be_queued(&mut *self.own)
    }

    /// Says whether the agent's record proves that a message which it took into its queue will never be heard.
    pub fn has_lost(&mut self, attempt: &Attempt) -> bool {
        attempt.is_lost(&mut *self.own, &self.terminal)
    }

    pub fn takes_interrupt(&self) -> bool {
        self.own.takes_interrupt()
    }

    pub async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.own.interrupt().await
    }

    pub fn take_hook(&mut self, hook: Hook) {
        self.own.take_hook(hook);
    }
}
