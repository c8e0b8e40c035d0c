//! When a prompt is sent, and when its turn is over.

use std::time::{Duration, Instant};

use agent_client_protocol::v1::schema::StopReason;
use sayso_protocol::{MessageState, SessionState};

/// An agent reports idle a moment before its transcript has its last words.
const QUIET_AFTER_REPLY: Duration = Duration::from_millis(600);
/// Some turns end without a reply, such as a slash command or one that the desk interrupts.
const QUIET_WITHOUT_REPLY: Duration = Duration::from_secs(5);
/// An agent can miss an interrupt.
const INTERRUPT_EVERY: Duration = Duration::from_secs(3);
const CANCEL_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_WHILE_ENDING: Duration = Duration::from_millis(200);
/// Changes are announced, so this only notices a daemon that is gone.
const LOOK_WHILE_WORKING: Duration = Duration::from_secs(1);

/// The client is told what a prompt waits for once it has been queued for this long.
const EXPLAIN_AFTER: Duration = Duration::from_secs(2);

/// How far a prompt has come on its way to the agent.
#[derive(Default, PartialEq)]
enum Prompt {
    Unsent(String),
    /// The daemon may or may not have it. Its key makes it safe to post again.
    Posted(String),
    Queued(Instant),
    #[default]
    Taken,
}

#[derive(Default)]
pub struct Turn {
    /// The key of the prompt's message.
    pub key: String,
    prompt: Prompt,
    quiet_since: Option<Instant>,
    cancelled_at: Option<Instant>,
    interrupted_at: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Sight {
    pub state: SessionState,
    /// The state of the prompt's message, while the session lists it as queued.
    pub queued: Option<MessageState>,
    pub chat_changed: bool,
    /// The chat ends with the agent's words, said in this turn.
    pub has_replied: bool,
}

#[derive(Debug, PartialEq)]
pub enum Move {
    Wait,
    Send(String),
    /// Take the prompt out of the queue, which ends the turn.
    Withdraw,
    Interrupt,
    End(StopReason),
    /// The agent would not stop.
    Abandon,
    /// The session has ended.
    Ended,
}

impl Turn {
    pub fn new(message: String, key: String) -> Self {
        Self { key, prompt: Prompt::Unsent(message), ..Self::default() }
    }

    pub fn note_queued(&mut self, now: Instant) {
        self.prompt = Prompt::Queued(now);
    }

    pub fn is_held_up(&self, now: Instant) -> bool {
        matches!(self.prompt, Prompt::Queued(at) if now - at >= EXPLAIN_AFTER)
    }

    pub fn cancel(&mut self, now: Instant) {
        self.cancelled_at.get_or_insert(now);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled_at.is_some()
    }

    /// Until the prompt is sent, an ask belongs to a turn that somebody else began.
    pub fn takes_answers(&self) -> bool {
        self.prompt == Prompt::Taken && !self.is_cancelled()
    }

    pub fn look_again_in(&self) -> Duration {
        if self.quiet_since.is_some() || self.is_cancelled() { LOOK_WHILE_ENDING } else { LOOK_WHILE_WORKING }
    }

    pub fn next_move(&mut self, sight: Sight, now: Instant) -> Move {
        let is_idle = sight.state == SessionState::Idle;
        let is_over = sight.state.has_ended() || self.is_cancelled();
        match (&self.prompt, sight.queued) {
            (Prompt::Posted(text), _) => return Move::Send(text.clone()),
            (Prompt::Queued(_), Some(MessageState::Sending)) => return Move::Wait,
            (Prompt::Queued(_), Some(MessageState::Waiting)) if !is_over => return Move::Wait,
            (Prompt::Queued(_), Some(_)) => return Move::Withdraw,
            _ if sight.state.has_ended() => return Move::Ended,
            // A turn that somebody else began is waited for, and never cancelled.
            (Prompt::Unsent(_), _) if self.is_cancelled() => return Move::End(StopReason::Cancelled),
            (Prompt::Unsent(_), _) if !is_idle => return Move::Wait,
            (Prompt::Unsent(text), _) => {
                let text = text.clone();
                self.prompt = Prompt::Posted(text.clone());
                return Move::Send(text);
            }
            (Prompt::Queued(_), None) | (Prompt::Taken, _) => self.prompt = Prompt::Taken,
        }
        self.quiet_since = is_idle.then(|| self.quiet_since.filter(|_| !sight.chat_changed).unwrap_or(now));
        let was_stopped = self.interrupted_at.is_some();
        let needed = if sight.has_replied || was_stopped { QUIET_AFTER_REPLY } else { QUIET_WITHOUT_REPLY };
        match (self.quiet_since, self.cancelled_at) {
            (Some(since), None) if now - since >= needed => Move::End(StopReason::EndTurn),
            (Some(since), Some(_)) if now - since >= needed => Move::End(StopReason::Cancelled),
            (None, Some(at)) if now - at > CANCEL_PATIENCE => Move::Abandon,
            (None, Some(_)) if self.interrupted_at.is_none_or(|at| now - at >= INTERRUPT_EVERY) => {
                self.interrupted_at = Some(now);
                Move::Interrupt
            }
            _ => Move::Wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use SessionState::{Asking, Blocked, Idle, Working};

    use super::*;

    fn sight(state: SessionState) -> Sight {
        Sight { state, queued: None, chat_changed: false, has_replied: true }
    }

    #[test]
    fn a_turn_ends_only_once_the_agent_is_idle_and_the_chat_is_quiet() {
        let (mut turn, start) = (Turn::new("hello".into(), "key".into()), Instant::now());
        assert_eq!(turn.next_move(sight(Working), start), Move::Wait);
        assert_eq!(turn.next_move(sight(Idle), start), Move::Send("hello".into()));
        turn.note_queued(start);
        let mut next_move = |sight, seconds| turn.next_move(sight, start + Duration::from_secs(seconds));
        for (state, seconds) in [(Idle, 2), (Asking, 3), (Asking, 100), (Blocked, 200), (Idle, 300)] {
            assert_eq!(next_move(sight(state), seconds), Move::Wait);
        }
        assert_eq!(next_move(Sight { has_replied: false, ..sight(Idle) }, 301), Move::Wait);
        assert_eq!(next_move(Sight { chat_changed: true, ..sight(Idle) }, 302), Move::Wait);
        assert_eq!(next_move(sight(Idle), 303), Move::End(StopReason::EndTurn));
    }

    #[test]
    fn a_prompt_is_posted_until_the_daemon_has_it_and_withdrawn_if_it_fails_or_is_cancelled() {
        let (mut turn, now) = (Turn::new("hello".into(), "key".into()), Instant::now());
        for state in [Idle, Working] {
            assert_eq!(turn.next_move(sight(state), now), Move::Send("hello".into()));
        }
        turn.note_queued(now);
        let moves = |turn: &mut Turn| {
            let states = [MessageState::Waiting, MessageState::Sending, MessageState::Refused];
            states.map(|it| turn.next_move(Sight { queued: Some(it), ..sight(Idle) }, now + CANCEL_PATIENCE))
        };
        assert_eq!(moves(&mut turn), [Move::Wait, Move::Wait, Move::Withdraw]);
        turn.cancel(now);
        assert_eq!(moves(&mut turn), [Move::Withdraw, Move::Wait, Move::Withdraw]);
    }

    #[test]
    fn cancelling_a_prompt_that_was_never_sent_interrupts_nobody() {
        let (mut turn, now) = (Turn::new("hello".into(), "key".into()), Instant::now());
        turn.cancel(now);
        assert_eq!(turn.next_move(sight(Asking), now), Move::End(StopReason::Cancelled));
    }

    #[test]
    fn an_agent_that_does_not_stop_is_interrupted_again_and_then_given_up_on() {
        let (mut turn, start) = (Turn::default(), Instant::now());
        turn.cancel(start);
        let moves = [0, 1, 4, 21].map(|seconds| turn.next_move(sight(Working), start + Duration::from_secs(seconds)));
        assert_eq!(moves, [Move::Interrupt, Move::Wait, Move::Interrupt, Move::Abandon]);
    }
}
