//! The one routine that gives an agent a message, and confirms it from the agent's own record.
//!
//! A handover is prepared, stored by the daemon, and then advanced until it ends. Each of its writes has an id that
//! comes from the attempt, so a later daemon can ask the holder how far it got.

mod keys;
#[cfg(test)]
mod tests;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Screen, WriteFailure},
    text::without_marks,
};
use sayso_system::{chaos, clock::monotonic_ms};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{SETTLE_MS, Terminal, TerminalEnd, new_id, sending};
use crate::{InputBox, Message, Messaging, Receipt, Sending, Way};

/// A paste may take this long to show in the box.
const PASTE_SHOWS_WITHIN: Duration = Duration::from_secs(5);
/// The submitting key is pressed at most this often.
const MAX_SUBMITS: u32 = 3;
/// At most this many writes try to submit one message, counting those that a guard stopped.
const MAX_SUBMIT_WRITES: u32 = 12;
/// The agent's record may take this long to show a message.
const RECEIPT_WITHIN: Duration = Duration::from_secs(20);
/// The record is watched for this long after a submitted message was cleared, in case the agent was only slow.
const LATE_RECEIPT_WITHIN: Duration = Duration::from_secs(2);
/// The holder is asked this often whether a program has read its input.
const UNREAD_RECHECK: Duration = Duration::from_millis(100);
const DESK_TYPED: &str = "it was in the agent's input box when somebody typed at the desk";

/// What is stored of a handover before anything is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    message: Message,
    mark: Value,
    route: Route,
    /// The desk's last key before the attempt. While there is no later one, all that the box holds is the message.
    desk_key_ms: Option<u64>,
    /// The holder's process. A session that has been resumed since has another.
    holder: Option<u32>,
    /// The files of the asides that the message begins with.
    #[serde(default)]
    asides: Vec<PathBuf>,
}

impl Attempt {
    pub(crate) fn may_be_queued(&self, agent: &mut dyn Messaging) -> bool {
        !self.message.is_command && agent.may_be_queued(&self.message, &self.mark)
    }

    /// After a key at the desk nothing is proved, since a person may have taken the message out of the queue.
    pub(crate) fn is_lost(&self, agent: &mut dyn Messaging, terminal: &Terminal) -> bool {
        let desk_key_ms = terminal.seen().screen.last_answer_key_ms;
        let has_exited = matches!(terminal.end(), Some(TerminalEnd::Exited(_)));
        (desk_key_ms, terminal.holder()) == (self.desk_key_ms, self.holder)
            && agent.has_lost(&self.message, &self.mark, has_exited)
    }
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
    /// Nothing of the message is with the agent. It may be tried again.
    NotSent(Hindrance),
    /// The agent was given the message and did not keep it. It may be tried again, though that may end the same way.
    Returned(&'static str),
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
    clearings: u32,
    /// The program has been seen not to read the message.
    is_unread: bool,
    /// The message is no longer to be submitted, so it is taken out of the box if it is still there.
    is_abandoned: bool,
    /// The message has been looked for, and the agent had yet to take it.
    was_seen_pending: bool,
    /// The rows of the box when it was last known to hold only the message.
    typed_rows: Option<Vec<String>>,
    /// Since when the box has shown those rows.
    shown_since: Instant,
}

enum Stage {
    Prepared(Way, Box<Screen>),
    /// An earlier daemon stored the attempt.
    Recalled,
    /// The attempt was made before the session was resumed, so only the agent's record can tell of it.
    Outlived,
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
            (Way::Line { guards, .. }, _) if screen.has_draft && guards.contains(&Expect::NoDraft) => {
                return Ok(Err(Hindrance::Draft));
            }
            // A write would hold the desk's keys off while it waits, and those would be lost.
            (Way::Typed(_) | Way::Line { .. }, _)
                if screen.last_answer_key_ms.is_some_and(|key| monotonic_ms() < key + SETTLE_MS) =>
            {
                return Ok(Err(Hindrance::Other("a draft may be begun at the desk")));
            }
            (Way::Typed(_) | Way::Line { .. }, _) if screen.input_waits => {
                return Ok(Err(Hindrance::Other("it is not reading its terminal")));
            }
            (Way::Typed(_), InputBox::Empty(_)) => Route::Typed,
            (Way::Line { .. }, _) => Route::Line,
            (Way::Native, _) => Route::Native,
        };
        let mark = agent.mark(&message).await;
        let attempt = Attempt {
            message,
            mark,
            route,
            desk_key_ms: screen.last_answer_key_ms,
            holder: terminal.holder(),
            asides: Vec::new(),
        };
        Ok(Ok(Self::at(Stage::Prepared(way, Box::new(screen)), attempt)))
    }

    /// Takes up an attempt that an earlier daemon stored. It is only ever settled, and never sent further.
    pub fn recall(attempt: Attempt) -> Self {
        Self { is_abandoned: true, ..Self::at(Stage::Recalled, attempt) }
    }

    fn at(stage: Stage, attempt: Attempt) -> Self {
        let since = Instant::now();
        Self {
            attempt,
            stage,
            since,
            submits: 0,
            submit_writes: 0,
            clearings: 0,
            is_unread: false,
            is_abandoned: false,
            was_seen_pending: false,
            typed_rows: None,
            shown_since: since,
        }
    }

    pub fn attempt(&self) -> &Attempt {
        &self.attempt
    }

    /// Says whether this daemon saw the message still waiting. The agent may have taken a recalled one long ago.
    pub fn was_seen_pending(&self) -> bool {
        self.was_seen_pending
    }

    pub(crate) fn telling(mut self, asides: Vec<PathBuf>) -> Self {
        self.attempt.asides = asides;
        self
    }

    /// Lets go of the message's asides once it has been taken, and passes the progress on.
    pub(crate) fn note(&self, progress: Progress) -> Progress {
        if progress == Progress::Taken {
            crate::aside::forget(&self.attempt.asides);
        }
        progress
    }

    /// Stops submitting the message. The handover must still be advanced to its end.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    pub(crate) async fn advance(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Progress {
        let step = match std::mem::replace(&mut self.stage, Stage::Out) {
            Stage::Prepared(way, screen) => self.begin(agent, terminal, way, &screen).await,
            Stage::Recalled => self.trace(agent, terminal).await,
            Stage::Outlived => self.follow_outlived(agent, terminal).await,
            stage => {
                self.stage = stage;
                self.follow(agent, terminal).await
            }
        };
        // The holder did not answer, so the next step finds out what became of the write.
        step.unwrap_or_else(|_| {
            if terminal.end().is_none() || self.submits == 0 {
                (self.stage, self.is_abandoned) = (Stage::Recalled, true);
            }
            Progress::Underway
        })
    }

    /// Says what became of the message, now that the terminal has ended. `Underway` means that it is not known.
    pub(crate) async fn last_word(&self, agent: &mut dyn Messaging, terminal: &Terminal) -> Progress {
        let not_sent = Progress::NotSent(Hindrance::Other("it ended"));
        if matches!(self.stage, Stage::Prepared(..)) {
            return not_sent;
        }
        // With only the holder gone, the agent could still read the message. A later run may not have opened its record.
        let has_exited =
            matches!(terminal.end(), Some(TerminalEnd::Exited(_))) && self.attempt.holder == terminal.holder();
        let is_out = matches!(self.stage, Stage::Out) && self.submits > 0 && !self.is_unread;
        match self.receipt(agent, terminal).await {
            Receipt::Taken => Progress::Taken,
            Receipt::NotKept if has_exited && is_out => Progress::Taken,
            Receipt::Missing | Receipt::Lost if has_exited && !self.attempt.message.is_command => not_sent,
            _ => Progress::Underway,
        }
    }

    /// Asks the agent's record. Some know a message only by some of its words, and so can take an earlier one for it.
    /// They are not believed of a text that nobody has submitted, unless it has left the box by itself.
    async fn receipt(&self, agent: &mut dyn Messaging, terminal: &Terminal) -> Receipt {
        let receipt = agent.receipt(&self.attempt.message, &self.attempt.mark).await;
        let screen = terminal.seen().screen.clone();
        let is_unsubmitted = self.attempt.route == Route::Typed
            && matches!(self.stage, Stage::Out | Stage::Cleared)
            && self.submits == 0
            && screen.last_answer_key_ms == self.attempt.desk_key_ms
            && (self.is_unread || self.clearings > 0 || !matches!(agent.input_box(&screen), InputBox::Empty(_)));
        if is_unsubmitted && receipt == Receipt::Taken { Receipt::Missing } else { receipt }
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
                let written = terminal.write(&id, vec![stage], false).await?;
                if written.was_read
                    && agent.receipt(&self.attempt.message, &self.attempt.mark).await == Receipt::NotKept
                {
                    return Ok(Progress::Taken);
                }
                sending(written.failure)
            }
            Way::Typed(typing) => {
                let stage = keys::guarded(agent, screen, &typing, &typing.keys);
                let (lease, written) = terminal.write_and_hold(&id, vec![stage]).await?;
                if written.failure.is_none() {
                    self.since = Instant::now();
                    chaos::point("typed");
                    keys::await_paste(agent, terminal, &typing).await;
                    // The lease keeps the desk's keys out of the message until it is submitted.
                    return self.tend_box(agent, terminal, Some(lease)).await;
                }
                sending(written.failure)
            }
        };
        self.since = Instant::now();
        Ok(match sent {
            Ok(Sending::Sent) => {
                self.submits = 1;
                Progress::Underway
            }
            Ok(Sending::NotYet(why)) => Progress::NotSent(Hindrance::Other(why)),
            Ok(Sending::Draft) => Progress::NotSent(Hindrance::Draft),
            Err(refusal) => Progress::Refused(refusal),
        })
    }

    /// Asks the holder which of the attempt's writes happened. Asking uses up the ids of the others.
    async fn trace(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Result<Progress, Refusal> {
        self.since = Instant::now();
        if self.attempt.holder != terminal.holder() {
            return self.follow_outlived(agent, terminal).await;
        }
        let receipt = agent.receipt(&self.attempt.message, &self.attempt.mark).await;
        self.note_pending(receipt);
        match (self.attempt.route, receipt) {
            (Route::Native, Receipt::NotKept) => return Ok(Progress::InDoubt("the daemon stopped as it was sent")),
            (Route::Native, _) => self.submits = 1,
            _ if !terminal.was_written(&self.write_id(0)).await? => {
                return Ok(Progress::NotSent(Hindrance::Other("the daemon stopped")));
            }
            (Route::Line, _) => self.submits = 1,
            (Route::Typed, _) => {
                for number in 1..=MAX_SUBMIT_WRITES {
                    if self.submits == 0 && terminal.was_written(&self.write_id(number)).await? {
                        self.submits = 1;
                    }
                }
            }
        }
        Ok(Progress::Underway)
    }

    async fn follow_outlived(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Result<Progress, Refusal> {
        self.stage = Stage::Outlived;
        let (message, screen) = (&self.attempt.message, terminal.seen().screen.clone());
        // An agent that is still starting may not have opened its record.
        if matches!(agent.way(message, &screen).await, Ok(Way::NotYet(_))) {
            self.since = Instant::now();
            return Ok(Progress::Underway);
        }
        Ok(match agent.receipt(message, &self.attempt.mark).await {
            Receipt::Taken => Progress::Taken,
            // A command can run without leaving a record, and may be what ended the session.
            Receipt::Missing | Receipt::Lost if !message.is_command => {
                Progress::NotSent(Hindrance::Other("the session ended"))
            }
            Receipt::Held | Receipt::Unreadable if self.since.elapsed() < RECEIPT_WITHIN => Progress::Underway,
            _ => Progress::InDoubt("the session ended while it was handed over"),
        })
    }

    async fn follow(&mut self, agent: &mut dyn Messaging, terminal: &Terminal) -> Result<Progress, Refusal> {
        // A paste that the agent has yet to read is not dropped, however long the box stays empty.
        if (self.attempt.route, self.submits, self.clearings) == (Route::Typed, 0, 0) {
            let is_unread = terminal.screen().await?.input_waits;
            if is_unread || self.is_unread {
                self.since = Instant::now();
            }
            self.is_unread = is_unread;
        }
        let mut receipt = self.receipt(agent, terminal).await;
        // A program with neither an input box nor a record has the message once it has read it.
        if (self.attempt.route, receipt) == (Route::Line, Receipt::NotKept) {
            if self.is_unread && self.since.elapsed() < UNREAD_RECHECK {
                return Ok(Progress::Held);
            }
            self.is_unread = terminal.screen().await?.input_waits;
            receipt = if self.is_unread { Receipt::Held } else { Receipt::Taken };
        }
        self.note_pending(receipt);
        let screen = terminal.seen().screen.clone();
        let shown = if self.attempt.route == Route::Typed { agent.input_box(&screen) } else { InputBox::Missing };
        if matches!(shown, InputBox::Empty(_)) && self.clearings > 0 && !matches!(self.stage, Stage::Cleared) {
            (self.stage, self.since) = (Stage::Cleared, Instant::now());
        }
        // Whatever fills the box after the message has left it must not be submitted.
        self.is_abandoned |= matches!(receipt, Receipt::Lost | Receipt::Refused(_));
        self.is_abandoned |= self.submits > 0 && matches!(shown, InputBox::Empty(_));
        Ok(match (receipt, &self.stage) {
            (Receipt::Taken, _) => Progress::Taken,
            (Receipt::Held, _) => {
                self.since = Instant::now();
                Progress::Held
            }
            (Receipt::Refused(why), Stage::Cleared) => Progress::Refused(Refusal::bad_request(why)),
            (_, Stage::Cleared) if self.submits > 0 && self.since.elapsed() < LATE_RECEIPT_WITHIN => Progress::Underway,
            (Receipt::Unreadable, Stage::Cleared) if self.submits > 0 => self.await_receipt(),
            (_, Stage::Cleared) if self.submits >= MAX_SUBMITS => {
                Progress::Refused(Refusal::bad_request("the agent would not submit this text, so it was not sent"))
            }
            (_, Stage::Cleared) => Progress::Returned("it was typed, and had to be taken out again"),
            _ if matches!(shown, InputBox::Filled(_)) => return self.tend_box(agent, terminal, None).await,
            (Receipt::Refused(why), _) => Progress::Refused(Refusal::bad_request(why)),
            (Receipt::Lost, _) => Progress::Returned("it dropped the message"),
            _ if self.submits == 0 => self.follow_unsubmitted(&shown, &screen),
            (Receipt::NotKept, _) => Progress::Taken,
            (Receipt::Missing | Receipt::Unreadable, _) => self.await_receipt(),
        })
    }

    /// A record that cannot be read yet does not say that the message still waits.
    fn note_pending(&mut self, receipt: Receipt) {
        self.was_seen_pending |= matches!(receipt, Receipt::Missing | Receipt::Held);
    }

    fn await_receipt(&self) -> Progress {
        if self.since.elapsed() < RECEIPT_WITHIN {
            return Progress::Underway;
        }
        Progress::InDoubt("it was handed over, but the agent's record does not show it")
    }

    /// Follows a message that was typed and not submitted, while the box does not show it.
    fn follow_unsubmitted(&self, shown: &InputBox, screen: &Screen) -> Progress {
        let is_untouched = screen.last_answer_key_ms == self.attempt.desk_key_ms;
        match shown {
            InputBox::Empty(_) if self.is_unread => Progress::Held,
            InputBox::Empty(_) if self.since.elapsed() < PASTE_SHOWS_WITHIN => Progress::Underway,
            InputBox::Empty(_) if is_untouched => Progress::Returned("it dropped the paste"),
            InputBox::Empty(_) => Progress::InDoubt(DESK_TYPED),
            // A dialog hides the box, and the message will still be there afterwards.
            InputBox::Missing | InputBox::Filled(_) => Progress::Underway,
        }
    }

    /// Names a write. Number 0 enters the message, and the later ones submit it.
    fn write_id(&self, number: u32) -> String {
        format!("{}/{number}", self.attempt.message.id)
    }
}

/// Makes a new attempt at a text, or says why the agent can never take it.
pub(crate) fn message(agent: &dyn Messaging, text: &str, is_command: bool) -> Result<Message, Refusal> {
    let text = without_marks(text).replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n').to_string();
    let wrapped = if is_command { agent.wrap_command(&text) } else { agent.wrap(&text) }?;
    Ok(Message { id: new_id(), text, wrapped, is_command })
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
