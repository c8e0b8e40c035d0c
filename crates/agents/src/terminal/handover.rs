//! The one routine that gives an agent a message, and confirms it from the agent's own record.
//!
//! A handover is prepared, stored by the daemon, and then advanced until it ends. Each of its writes has an id that
//! comes from the attempt, so a later daemon can ask the holder how far it got.

use std::time::{Duration, Instant};

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Row, Screen, WriteFailure},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Terminal, new_id, sending};
use crate::{InputBox, Message, Messaging, Receipt, Sending, Typing, Way};

/// A paste may take this long to show in the box.
const PASTE_SHOWS_WITHIN: Duration = Duration::from_secs(5);
/// A message that is still in the box this long after the submitting key gets that key again.
const SUBMIT_AGAIN_AFTER: Duration = Duration::from_millis(1500);
const MAX_SUBMITS: u32 = 3;
/// At most this many writes try to submit one message, counting those that a guard stopped.
const MAX_SUBMIT_WRITES: u32 = 12;
/// The agent's record may take this long to show a message.
const RECEIPT_WITHIN: Duration = Duration::from_secs(20);
/// A message that had the submitting key is taken out of the box only after this long.
const CLEAR_AFTER: Duration = Duration::from_secs(4);
/// The record is watched for this long after such a message was cleared, in case the agent was only slow.
const LATE_RECEIPT_WITHIN: Duration = Duration::from_secs(2);
const CLEARED_WITHIN: Duration = Duration::from_secs(3);

/// What is stored of a handover before anything is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    message: Message,
    mark: Value,
    route: Route,
    /// The desk's last key before the attempt. While there is no later one, all that the box holds is the message.
    desk_key_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Route {
    Typed,
    Line,
    Native,
}

/// How far a handover has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// It has not ended, and is to be advanced again soon.
    Underway,
    /// It has not ended, because the agent keeps the message in a queue of its own.
    Held,
    Taken,
    /// The agent has not got the message and never will. It may be tried again.
    NotSent(Hindrance),
    /// The agent has not got the message, and another try would end the same way.
    Refused(Refusal),
    /// Whether the agent has the message cannot be known. The text says why.
    InDoubt(&'static str),
}

/// Why an agent cannot take a message now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hindrance {
    Draft,
    Other(&'static str),
}

pub struct Handover {
    attempt: Attempt,
    stage: Stage,
    /// When the last key was written, or the agent last held the message.
    since: Instant,
    /// How often the submitting key may have been written.
    submits: u32,
    submit_writes: u32,
    /// The message is no longer to be submitted, so it is taken out of the box if it is still there.
    is_abandoned: bool,
    /// The rows of the box when it was last known to hold only the message.
    typed_rows: Option<Vec<String>>,
}

enum Stage {
    Prepared(Way, Screen),
    /// An earlier daemon stored the attempt.
    Recalled,
    /// The message is in the box, or beyond it.
    Out,
    Cleared,
}

impl Handover {
    /// Prepares to give the agent a text, if it can take one now. Nothing is sent yet.
    pub(crate) async fn prepare(
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        text: &str,
        is_command: bool,
    ) -> Result<Result<Self, Hindrance>, Refusal> {
        let message = message(agent, text, is_command)?;
        let screen = terminal.screen().await?;
        let way = agent.way(&message, &screen).await?;
        let route = match (&way, agent.input_box(&screen)) {
            (Way::NotYet(why), _) => return Ok(Err(Hindrance::Other(why))),
            (Way::Typed(_), InputBox::Missing) => return Ok(Err(Hindrance::Other("its input box is not shown"))),
            (Way::Typed(_), InputBox::Filled(_)) => return Ok(Err(Hindrance::Draft)),
            (Way::Typed(_), InputBox::Empty(_)) => Route::Typed,
            (Way::Line { .. }, _) => Route::Line,
            (Way::Native, _) => Route::Native,
        };
        let mark = agent.mark(&message).await;
        let attempt = Attempt { message, mark, route, desk_key_ms: screen.last_answer_key_ms };
        Ok(Ok(Self::at(Stage::Prepared(way, screen), attempt)))
    }

    /// Takes up an attempt that an earlier daemon stored. It is only ever settled, and never sent further.
    pub fn recall(attempt: Attempt) -> Self {
        Self { is_abandoned: true, ..Self::at(Stage::Recalled, attempt) }
    }

    fn at(stage: Stage, attempt: Attempt) -> Self {
        let since = Instant::now();
        Self { attempt, stage, since, submits: 0, submit_writes: 0, is_abandoned: false, typed_rows: None }
    }

    pub fn attempt(&self) -> &Attempt {
        &self.attempt
    }

    /// Stops submitting the message. The handover must still be advanced to its end.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    pub(crate) async fn advance(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Progress {
        let step = match std::mem::replace(&mut self.stage, Stage::Out) {
            Stage::Prepared(way, screen) => self.begin(agent, terminal, way, &screen).await,
            Stage::Recalled => self.trace(terminal).await,
            stage => {
                self.stage = stage;
                self.follow(agent, terminal).await
            }
        };
        // The holder did not answer, so the next step finds out what became of the write.
        step.unwrap_or_else(|_| {
            (self.stage, self.is_abandoned) = (Stage::Recalled, true);
            Progress::Underway
        })
    }

    async fn begin(
        &mut self,
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        way: Way,
        screen: &Screen,
    ) -> Result<Progress, Refusal> {
        let id = self.write_id(0);
        let sent = match way {
            Way::NotYet(why) => Ok(Sending::NotYet(why)),
            Way::Native => agent.hand_over(&self.attempt.message).await,
            Way::Line { keys, guards } => {
                let stage = GuardedKeys { expect: guards, patience_ms: 0, keys };
                sending(terminal.write(&id, vec![stage], false).await?.failure)
            }
            Way::Typed(typing) => {
                let stage = guarded(agent, screen, &typing, &typing.keys);
                let (lease, written) = terminal.write_and_hold(&id, vec![stage]).await?;
                if written.failure.is_none() {
                    self.since = Instant::now();
                    await_paste(agent, terminal, &typing).await;
                    // Nothing is awaited between this and the next write, which takes a lease of its own.
                    return self.tend_box(agent, terminal, Some(lease)).await;
                }
                sending(written.failure)
            }
        };
        self.since = Instant::now();
        Ok(match sent {
            Ok(Sending::Sent | Sending::Underway) => {
                self.submits = 1;
                Progress::Underway
            }
            Ok(Sending::NotYet(why)) => Progress::NotSent(Hindrance::Other(why)),
            Ok(Sending::Draft) => Progress::NotSent(Hindrance::Draft),
            Err(refusal) => Progress::Refused(refusal),
        })
    }

    /// Asks the holder which of the attempt's writes happened. Asking uses up the ids of the others.
    async fn trace(&mut self, terminal: &Terminal) -> Result<Progress, Refusal> {
        self.since = Instant::now();
        if self.attempt.route != Route::Native && !terminal.was_written(&self.write_id(0)).await? {
            return Ok(Progress::NotSent(Hindrance::Other("the daemon stopped")));
        }
        self.submits = u32::from(self.attempt.route != Route::Typed);
        for number in 1..=MAX_SUBMIT_WRITES {
            if self.submits == 0 && terminal.was_written(&self.write_id(number)).await? {
                self.submits = 1;
            }
        }
        Ok(Progress::Underway)
    }

    async fn follow(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Result<Progress, Refusal> {
        let receipt = agent.receipt(&self.attempt.message, &self.attempt.mark).await;
        let shown = agent.input_box(&terminal.seen().screen);
        let is_in_box = self.attempt.route == Route::Typed && matches!(shown, InputBox::Filled(_));
        Ok(match (receipt, &self.stage) {
            (Receipt::Taken, _) => Progress::Taken,
            (Receipt::Held, _) => {
                self.since = Instant::now();
                Progress::Held
            }
            (_, Stage::Cleared) if self.submits > 0 && self.since.elapsed() < LATE_RECEIPT_WITHIN => Progress::Underway,
            (_, Stage::Cleared) if self.submits >= MAX_SUBMITS => Progress::Refused(Refusal::agent_blocked(
                "the agent left the message in its input box, so it was not sent",
            )),
            (_, Stage::Cleared) => {
                Progress::NotSent(Hindrance::Other("its screen changed while the message was typed"))
            }
            _ if is_in_box => {
                self.is_abandoned |= receipt == Receipt::Lost;
                return self.tend_box(agent, terminal, None).await;
            }
            (Receipt::Lost, _) => Progress::NotSent(Hindrance::Other("it dropped the message")),
            _ if self.submits == 0 => self.follow_unsubmitted(&shown, terminal),
            (Receipt::NotKept, _) => Progress::Taken,
            _ if self.since.elapsed() < RECEIPT_WITHIN => Progress::Underway,
            _ => Progress::InDoubt("it was handed over, but the agent's record does not show it"),
        })
    }

    /// Follows a message that was typed and not submitted, while the box does not show it.
    fn follow_unsubmitted(&self, shown: &InputBox, terminal: &Terminal) -> Progress {
        let is_untouched = terminal.seen().screen.last_answer_key_ms == self.attempt.desk_key_ms;
        match shown {
            InputBox::Empty(_) if self.since.elapsed() < PASTE_SHOWS_WITHIN => Progress::Underway,
            InputBox::Empty(_) if is_untouched => Progress::NotSent(Hindrance::Other("it dropped the paste")),
            InputBox::Empty(_) => Progress::InDoubt(DESK_TYPED),
            // A dialog hides the box, and the message will still be there afterwards.
            InputBox::Missing | InputBox::Filled(_) => Progress::Underway,
        }
    }

    /// Submits the message that the box holds, or takes it out again.
    async fn tend_box(
        &mut self,
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        lease: Option<super::Lease>,
    ) -> Result<Progress, Refusal> {
        let is_spent = self.is_abandoned || self.submits >= MAX_SUBMITS || self.submit_writes >= MAX_SUBMIT_WRITES;
        if self.submits > 0 && self.since.elapsed() < if is_spent { CLEAR_AFTER } else { SUBMIT_AGAIN_AFTER } {
            return Ok(Progress::Underway);
        }
        let screen = terminal.screen().await?;
        let InputBox::Filled(rows) = agent.input_box(&screen) else { return Ok(Progress::Underway) };
        let rows = screen.rows.get(rows).unwrap_or_default().to_vec();
        if screen.last_answer_key_ms != self.attempt.desk_key_ms && self.typed_rows.as_ref() != Some(&rows) {
            let waits = self.since.elapsed() < RECEIPT_WITHIN;
            return Ok(if waits { Progress::Underway } else { Progress::InDoubt(DESK_TYPED) });
        }
        self.typed_rows = Some(rows);
        let Ok(Way::Typed(typing)) = agent.way(&self.attempt.message, &screen).await else {
            return Ok(Progress::Underway);
        };
        let is_whole = self.submits > 0 || shows_whole(&screen, &typing);
        if !is_spent && !is_whole && self.since.elapsed() < PASTE_SHOWS_WITHIN {
            return Ok(Progress::Underway);
        }
        drop(lease);
        if is_spent || !is_whole {
            self.is_abandoned = true;
            return self.clear(agent, terminal, &screen, &typing).await;
        }
        self.submit_writes += 1;
        let stage = guarded(agent, &screen, &typing, typing.submit);
        if terminal.write(&self.write_id(self.submit_writes), vec![stage], false).await?.failure.is_none() {
            (self.submits, self.since) = (self.submits + 1, Instant::now());
        }
        Ok(Progress::Underway)
    }

    async fn clear(
        &mut self,
        agent: &mut dyn Messaging,
        terminal: &Terminal,
        screen: &Screen,
        typing: &Typing,
    ) -> Result<Progress, Refusal> {
        let stage = guarded(agent, screen, typing, &agent.clearing_keys(screen));
        if terminal.write(&new_id(), vec![stage], false).await?.failure.is_some() {
            return Ok(Progress::Underway);
        }
        let (before, deadline) = (box_of(agent, screen), Instant::now() + CLEARED_WITHIN);
        let mut watched = terminal.clone();
        loop {
            let now = watched.seen().screen.clone();
            match agent.input_box(&now) {
                InputBox::Empty(_) => (self.stage, self.since) = (Stage::Cleared, Instant::now()),
                InputBox::Filled(_) if box_of(agent, &now) != before => {}
                _ if tokio::time::timeout_at(deadline.into(), watched.changed()).await.is_ok()
                    && Instant::now() < deadline =>
                {
                    continue;
                }
                _ => return Ok(Progress::InDoubt("it is still in the agent's input box, which could not be cleared")),
            }
            return Ok(Progress::Underway);
        }
    }

    /// Names a write. Number 0 enters the message, and the later ones submit it.
    fn write_id(&self, number: u32) -> String {
        format!("{}/{number}", self.attempt.message.id)
    }
}

const DESK_TYPED: &str = "it was in the agent's input box when somebody typed at the desk";

/// Makes a new attempt at a text, or says why the agent can never take it.
pub(crate) fn message(agent: &dyn Messaging, text: &str, is_command: bool) -> Result<Message, Refusal> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n').to_string();
    let wrapped = if is_command { agent.wrap_command(&text) } else { agent.wrap(&text) }?;
    Ok(Message { id: new_id(), text, wrapped, is_command })
}

/// Waits until the box shows the whole message and has been still for the agent's pause, or until that is overdue.
async fn await_paste(agent: &mut dyn Messaging, terminal: &Terminal, typing: &Typing) {
    let (started, mut last, mut still_since) = (Instant::now(), None, Instant::now());
    while started.elapsed() < PASTE_SHOWS_WITHIN && terminal.end().is_none() {
        let screen = terminal.seen().screen.clone();
        let is_there = matches!(agent.input_box(&screen), InputBox::Filled(_)) && shows_whole(&screen, typing);
        let now = is_there.then(|| box_of(agent, &screen));
        if now.is_none() || now != last {
            (last, still_since) = (now, Instant::now());
        } else if still_since.elapsed() >= Duration::from_millis(typing.pause_ms) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn shows_whole(screen: &Screen, typing: &Typing) -> bool {
    typing.shown_end.as_ref().is_none_or(|end| screen.ends_at_cursor(end))
}

/// Gives the first row of the box, and its rows.
fn box_of(agent: &dyn Messaging, screen: &Screen) -> (usize, Vec<String>) {
    match agent.input_box(screen) {
        InputBox::Empty(rows) | InputBox::Filled(rows) => {
            (rows.start, screen.rows.get(rows).unwrap_or_default().into())
        }
        InputBox::Missing => (0, screen.rows.clone()),
    }
}

/// Makes keys that are written only while the box is as this screen shows it, and nobody has typed since.
fn guarded(agent: &dyn Messaging, screen: &Screen, typing: &Typing, keys: &str) -> GuardedKeys {
    let (top, rows) = box_of(agent, screen);
    let mut expect = vec![
        Expect::AgentInForeground,
        Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms },
        Expect::Rows { top, rows: rows.into_iter().map(Row::Is).collect() },
    ];
    expect.extend(typing.guards.iter().cloned());
    GuardedKeys { expect, patience_ms: 0, keys: keys.into() }
}

impl Terminal {
    /// Says whether the keys of the write with this id went out. If they have not, they no longer can.
    async fn was_written(&self, id: &str) -> Result<bool, Refusal> {
        let written = self.write(id, Vec::new(), false).await?;
        match written.failure {
            Some(failure @ WriteFailure::Busy) => Err(super::refusal(failure)),
            _ => Ok(written.stages_done > 0),
        }
    }
}
