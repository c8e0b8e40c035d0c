//! Giving the agent the messages of its outbox, one at a time and in order.

use std::time::Duration;

use sayso_agents::{Handover, Hindrance, Progress};
use sayso_protocol::{ErrorCode, Refusal, SessionState};
use sayso_system::chaos;
use tokio::time::Instant;

use super::{RECHECK, Supervisor, TurnDue};
use crate::{
    sessions::outbox::{ENDED_IN_QUEUE, Ending, Moment},
    store::{Letter, LetterKind, Stage},
};

/// A queued message is tried this often, and a message that the agent holds is looked for this often.
const QUEUE_RECHECK: Duration = Duration::from_millis(250);
/// An input box needs a moment to empty after a message, which until then looks like a draft.
const DRAFT_PATIENCE: Duration = Duration::from_millis(700);
/// No message goes into a turn for this long after that turn was interrupted.
const TURN_ENDS_WITHIN: Duration = Duration::from_secs(3);
/// An interrupt waits at most this long for a message that is being typed and submitted.
const HANDOVER_GOES_FIRST_FOR: Duration = Duration::from_secs(8);
const DRAFT: &str = "a draft is typed at the desk";

/// What a supervisor keeps about its session's messages.
#[derive(Default)]
pub struct Mail {
    underway: Option<Underway>,
    /// No new attempt is made before this moment.
    rests_until: Option<Instant>,
    draft_since: Option<Instant>,
    /// When the agent was last asked what its own queue may hold.
    queue_checked_at: Option<Instant>,
    /// When this supervisor last interrupted a turn.
    pub interrupted_at: Option<Instant>,
    /// The newest message for which the ceiling's card has been raised.
    ceiling_raised_for: Option<String>,
    /// How soon to look again, if a message waits for something that may pass unannounced.
    pub recheck: Option<Duration>,
}

struct Underway {
    letter: Letter,
    handover: Handover,
    began: Instant,
    is_held: bool,
    /// The agent was idle at first, and has begun a turn since.
    turn_has_begun: bool,
    was_idle: bool,
}

impl Mail {
    pub fn is_underway(&self) -> bool {
        self.underway.is_some()
    }

    /// Says whether a key that interrupts could now meet a message that is half sent.
    pub fn holds_off_interrupts(&self) -> bool {
        self.underway.as_ref().is_some_and(|it| !it.is_held && it.began.elapsed() < HANDOVER_GOES_FIRST_FOR)
    }
}

impl Supervisor<'_> {
    /// Takes the next step with the session's messages, and says whether there may be another at once.
    pub(super) async fn tend_mail(&mut self) -> bool {
        self.mail.recheck = None;
        self.tend_lodged();
        if self.mail.underway.is_some() {
            return self.follow_handover().await;
        }
        let Some(letter) = self.sessions.outbox.next(self.id, self.moment()) else {
            self.mail.draft_since = None;
            self.sessions.outbox.explain(self.id, "the agent is not idle");
            return false;
        };
        let is_awaited = self.sessions.outbox.has(self.id, LetterKind::Awaited);
        self.mail.recheck = Some(if is_awaited { RECHECK } else { QUEUE_RECHECK });
        if self.mail.rests_until.is_some_and(|until| Instant::now() < until) {
            return false;
        }
        if let Stage::Sending(attempt) | Stage::Stranded(attempt) = &letter.stage {
            let handover = Handover::recall((**attempt).clone());
            return self.begin(letter, handover);
        }
        if let Some(why) = self.reason_to_wait(&letter) {
            self.sessions.outbox.explain(self.id, why);
            return false;
        }
        if let Some(refusal) = self.gate_in_the_way() {
            self.fail(&letter, refusal);
            return false;
        }
        match self.agent.prepare(&letter.text, letter.is_command).await {
            Ok(Ok(handover)) => {
                self.note_task(&letter);
                self.begin_turn(Some(letter.text.clone())).await;
                return self.begin(letter, handover);
            }
            Ok(Err(hindrance)) => self.wait_out(hindrance),
            Err(refusal) => self.fail(&letter, refusal),
        }
        // Asking the holder for its screen wakes this supervisor, which would otherwise try again without a pause.
        self.rest(RECHECK);
        false
    }

    /// Settles the messages that were on their way when the agent ended, as far as its record allows.
    pub(super) async fn close_mail(&mut self) {
        self.close_handover().await;
        self.release_lodged(Moment::Busy);
    }

    async fn close_handover(&mut self) {
        let Some(Underway { letter, handover, .. }) = self.mail.underway.take() else { return };
        match self.agent.last_word(&handover).await {
            Progress::Taken => {
                let ending = self.taken(&letter, &handover);
                self.sessions.outbox.settle(self.id, &letter, ending);
            }
            Progress::NotSent(_) => self.sessions.outbox.settle(self.id, &letter, Ending::NotSent("it ended".into())),
            _ => {}
        }
    }

    /// Gives the ending for a message that the agent's record shows as taken.
    fn taken(&mut self, letter: &Letter, handover: &Handover) -> Ending {
        match letter.stage {
            _ if !self.agent.may_be_queued(handover.attempt()) => Ending::Taken,
            Stage::Stranded(_) => Ending::InDoubt(ENDED_IN_QUEUE),
            _ => Ending::Lodged,
        }
    }

    fn tend_lodged(&mut self) {
        let moment = self.moment();
        if moment == Moment::Idle || self.mail.queue_checked_at.is_none_or(|at| at.elapsed() >= QUEUE_RECHECK) {
            self.mail.queue_checked_at = Some(Instant::now());
            self.release_lodged(moment);
        }
    }

    /// Lets go of the messages that have left the agent's own queue, and takes back those that it has lost. An idle
    /// agent has none there, unless it is idle because it is being stopped or has just been interrupted.
    fn release_lodged(&mut self, moment: Moment) {
        let was_interrupted = self.mail.interrupted_at.is_some_and(|at| at.elapsed() < TURN_ENDS_WITHIN);
        for (id, attempt) in self.sessions.outbox.lodged(self.id) {
            let is_done = moment == Moment::Idle
                && !was_interrupted
                && self.sessions.roster.find(&self.id.0).is_ok_and(|it| !it.stopped);
            if self.agent.has_lost(&attempt) {
                self.sessions.outbox.take_back(self.id, &id);
            } else if is_done || !self.agent.may_be_queued(&attempt) {
                self.sessions.outbox.release(self.id, &id);
                // An agent may go from a stopped turn to this message's without ever being idle.
                if !is_done {
                    self.sessions.gate.forget_stop(self.id);
                }
            } else if was_interrupted {
                self.mail.recheck = Some(QUEUE_RECHECK);
            }
        }
    }

    fn moment(&self) -> Moment {
        let turn_is_due = self.turn_due == TurnDue::OnceReady || self.turn_due.is_awaited(Instant::now());
        if self.is_ready && !turn_is_due { Moment::Idle } else { Moment::Busy }
    }

    /// Gives what the next letter waits for, apart from what only its agent can tell.
    fn reason_to_wait(&mut self, letter: &Letter) -> Option<&'static str> {
        if let Some(refusal) = self.dialog_in_the_way() {
            self.sessions.outbox.refuse_awaited(self.id, &refusal);
            return Some("a dialog is open");
        }
        let is_ending = self.mail.interrupted_at.is_some_and(|at| at.elapsed() < TURN_ENDS_WITHIN) && !self.is_ready;
        match letter.kind {
            LetterKind::FirstPrompt => (!self.is_ready).then_some("the agent is still starting"),
            _ if self.turn_due == TurnDue::OnceReady => Some("its first prompt comes first"),
            _ if is_ending || !self.interrupts.is_empty() => Some("its turn is being interrupted"),
            LetterKind::Awaited => None,
            _ if self.turn_due.is_awaited(Instant::now()) => Some("it is starting on the last message"),
            _ => self.is_at_ceiling().then_some("its budget is used up"),
        }
    }

    /// Says whether the budget holds queued messages. Each new message raises the ceiling's card once.
    fn is_at_ceiling(&mut self) -> bool {
        let session = self.sessions.roster.find(&self.id.0).ok();
        let Some(session) = session.filter(|it| self.sessions.gate.is_at_ceiling(it)) else { return false };
        let newest = session.queued.last().map(|message| message.id.clone());
        // A turn that is still running has the card raised by its next call.
        if session.state == SessionState::Asking {
            self.mail.ceiling_raised_for = newest;
        } else if self.is_ready && self.mail.ceiling_raised_for != newest {
            self.mail.ceiling_raised_for = newest;
            let _ = self.sessions.gate.clone().check_message(&session);
        }
        true
    }

    fn begin(&mut self, letter: Letter, handover: Handover) -> bool {
        match self.sessions.outbox.begin(self.id, &letter, handover.attempt()) {
            Ok(true) => {
                chaos::point("attempted");
                let (began, was_idle) = (Instant::now(), self.is_ready);
                self.mail.underway =
                    Some(Underway { letter, handover, began, is_held: false, turn_has_begun: false, was_idle });
            }
            Ok(false) => {}
            Err(refusal) => {
                self.sessions.outbox.refuse_awaited(self.id, &refusal);
                self.sessions.outbox.explain(self.id, &refusal.message);
                self.rest(QUEUE_RECHECK);
            }
        }
        true
    }

    async fn follow_handover(&mut self) -> bool {
        let Some(mut underway) = self.mail.underway.take() else { return false };
        let outbox = &self.sessions.outbox;
        if outbox.is_orphan(self.id, &underway.letter.id) {
            underway.handover.abandon();
        }
        underway.turn_has_begun |= underway.was_idle && self.state() == SessionState::Working;
        let ending = match self.agent.advance(&mut underway.handover).await {
            progress @ (Progress::Underway | Progress::Held) => {
                if progress == Progress::Held && !std::mem::replace(&mut underway.is_held, true) {
                    outbox.note_held(self.id, &underway.letter.id);
                }
                if let Some(refusal) = self.dialog_in_the_way() {
                    outbox.refuse_awaited(self.id, &refusal);
                }
                outbox.explain(self.id, "an earlier message is on its way");
                self.mail.recheck = Some(if progress == Progress::Held { QUEUE_RECHECK } else { RECHECK });
                self.mail.underway = Some(underway);
                return false;
            }
            Progress::Taken => self.taken(&underway.letter, &underway.handover),
            Progress::NotSent(hindrance) => Ending::NotSent(reason(hindrance).into()),
            Progress::Returned(why) => Ending::Returned(why),
            Progress::Refused(refusal) if passes(&refusal, &underway.letter) => Ending::NotSent(refusal.message),
            Progress::Refused(refusal) => Ending::Refused(refusal),
            Progress::InDoubt(why) => Ending::InDoubt(why),
        };
        chaos::point("handed");
        match &ending {
            Ending::Taken | Ending::Lodged if !self.may_begin_a_turn(&underway) => {}
            Ending::Taken | Ending::Lodged if underway.turn_has_begun => self.turn_due = TurnDue::No,
            Ending::Taken | Ending::Lodged => self.expect_turn(),
            _ if underway.letter.kind == LetterKind::Awaited => self.rest(RECHECK),
            _ => self.rest(QUEUE_RECHECK),
        }
        let met_a_draft = ending == Ending::NotSent(DRAFT.into());
        self.sessions.outbox.settle(self.id, &underway.letter, ending);
        if met_a_draft {
            self.wait_out(Hindrance::Draft);
        } else {
            self.mail.draft_since = None;
        }
        true
    }

    /// Says whether the turn of a message that is taken may be still to come, though an earlier daemon sent it.
    fn may_begin_a_turn(&self, underway: &Underway) -> bool {
        match underway.letter.stage {
            Stage::Waiting => true,
            // The session's state may date from before the message, while the agent does not yet say what it is doing.
            Stage::Sending(_) => {
                self.state() == SessionState::Idle && (underway.handover.was_seen_pending() || !self.is_ready)
            }
            _ => false,
        }
    }

    fn wait_out(&mut self, hindrance: Hindrance) {
        let since = self.mail.draft_since.unwrap_or_else(Instant::now);
        self.mail.draft_since = (hindrance == Hindrance::Draft).then_some(since);
        if self.mail.draft_since.is_some_and(|since| since.elapsed() > DRAFT_PATIENCE) {
            let why = format!("{DRAFT}, so nothing was sent; submit or clear it there, then send again");
            self.sessions.outbox.refuse_awaited(self.id, &Refusal::agent_blocked(why));
        }
        self.sessions.outbox.explain(self.id, reason(hindrance));
    }

    /// Deals with a refusal that came before any attempt.
    fn fail(&mut self, letter: &Letter, refusal: Refusal) {
        if passes(&refusal, letter) {
            self.sessions.outbox.explain(self.id, &refusal.message);
            self.rest(QUEUE_RECHECK);
        } else {
            self.sessions.outbox.settle(self.id, letter, Ending::Refused(refusal));
        }
    }

    fn rest(&mut self, pause: Duration) {
        self.mail.rests_until = self.mail.rests_until.max(Some(Instant::now() + pause));
    }

    /// A session that would not be started with its gate broken gets no further work once it is.
    fn gate_in_the_way(&self) -> Option<Refusal> {
        let session = self.sessions.roster.find(&self.id.0).ok()?;
        let (why, name) = (session.gate_fault().filter(|_| self.sessions.gate.is_needed(&session))?, &session.name);
        Some(Refusal::agent_blocked(format!(
            "its gate is broken ({why}), so your rules and ceilings would not hold; \
             mend that, then run \"sayso kill {name}\" and \"sayso resume {name}\""
        )))
    }

    pub(super) fn dialog_in_the_way(&self) -> Option<Refusal> {
        if self.is_blind {
            let fix = "see \"sayso doctor\", mend it, then run \"sayso daemon stop\"";
            return Some(Refusal::agent_blocked(format!(
                "its manifest cannot be read, so a dialog could be open; {fix}"
            )));
        }
        if let Some(open) = self.sessions.asks.ledger().open_asks_of(self.id).find(|open| open.ask.card.desk_dialog) {
            let id = &open.ask.id;
            return Some(Refusal::agent_blocked(format!("ask {id} holds the input; answer it, then try again")));
        }
        let session = self.sessions.roster.find(&self.id.0).ok().filter(|it| it.state == SessionState::Blocked)?;
        let (why, name) = (session.note.unwrap_or_default(), session.name);
        Some(Refusal::agent_blocked(format!(
            "the agent waits at the desk ({why}); answer it with \"sayso attach {name}\""
        )))
    }

    /// Shows the session as working, so that `send` followed by `wait --for idle` waits for the turn.
    fn expect_turn(&mut self) {
        self.sessions.roster.update(self.id, |session| {
            if session.state != SessionState::Working {
                session.state = SessionState::Working;
                self.turn_due = TurnDue::after_prompt(Instant::now());
            }
        });
    }
}

fn reason(hindrance: Hindrance) -> &'static str {
    match hindrance {
        Hindrance::Draft => DRAFT,
        Hindrance::Other(why) => why,
    }
}

/// Says whether a letter waits this refusal out. A sender that waits is told at once instead.
fn passes(refusal: &Refusal, letter: &Letter) -> bool {
    letter.kind != LetterKind::Awaited && !matches!(refusal.code, ErrorCode::BadRequest | ErrorCode::TooLarge)
}
