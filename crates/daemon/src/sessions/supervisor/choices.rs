//! What a supervisor does next with a message, an interrupt or a stored answer. Nothing here does I/O.

use std::time::Duration;

use sayso_agents::{Fate, Sending};
use sayso_protocol::{ErrorCode, Refusal, SessionState};

/// An input box needs a moment to empty after a message, which until then looks like a draft.
const DRAFT_PATIENCE: Duration = Duration::from_millis(700);

/// How long a message has been tried.
#[derive(Clone, Copy)]
pub struct Tries {
    pub since_first: Duration,
    /// It has had at least one try, and its deadline has passed.
    pub is_overdue: bool,
}

/// Gives what the sender of a message is told, or `None` to try again.
pub fn after_sending(sending: Sending, tries: Tries) -> Option<Result<(), Refusal>> {
    Some(match sending {
        Sending::Sent => Ok(()),
        Sending::Draft if tries.is_overdue || tries.since_first > DRAFT_PATIENCE => Err(Refusal::agent_blocked(
            "a draft is typed at the desk, so nothing was sent; submit or clear it there, then send again",
        )),
        Sending::NotYet(why) if tries.is_overdue => {
            Err(Refusal::agent_blocked(format!("the agent could not take the message in time, because {why}")))
        }
        Sending::Underway => Err(Refusal::new(ErrorCode::Timeout, "the agent did not say whether it took the message")),
        Sending::Draft | Sending::NotYet(_) => return None,
    })
}

#[derive(Debug, PartialEq)]
pub enum Interrupting {
    Press,
    /// No turn is running, and the key could make the agent quit.
    Needless,
    Wait,
    GiveUp,
}

/// Whether an agent can take the key that interrupts it.
#[derive(Clone, Copy)]
pub enum Readiness {
    Ready,
    NotYet,
    NotInTime,
}

pub fn interrupting(state: SessionState, readiness: Readiness) -> Interrupting {
    match (state, readiness) {
        (SessionState::Working | SessionState::Asking, Readiness::Ready) => Interrupting::Press,
        (SessionState::Working | SessionState::Asking, Readiness::NotYet) => Interrupting::Wait,
        (SessionState::Working | SessionState::Asking, Readiness::NotInTime) => Interrupting::GiveUp,
        _ => Interrupting::Needless,
    }
}

/// What is known of an answer that an earlier daemon stored and may have sent.
#[derive(Clone, Copy, Debug)]
pub enum Trace {
    /// It was to go as keys, and the holder has written them.
    KeysWritten,
    KeysNotWritten,
    /// Its request is still open on a native channel.
    RequestOpen,
    RequestGone(Fate),
}

#[derive(Debug, PartialEq)]
pub enum Resuming {
    /// Send it now. A native channel is bound to the request, so this cannot double it.
    Send,
    /// Settle it as sent. Keys are never sent again, because they could land on the next dialog.
    SettleUnconfirmed,
    /// Take the claim back, so that the ask can be answered afresh.
    Reopen,
    /// Settle it by what the agent has on record.
    Confirm,
    Wait,
}

pub fn resuming(trace: Trace) -> Resuming {
    match trace {
        Trace::KeysWritten => Resuming::SettleUnconfirmed,
        Trace::KeysNotWritten => Resuming::Reopen,
        Trace::RequestOpen => Resuming::Send,
        Trace::RequestGone(Fate::Unknown) => Resuming::Wait,
        Trace::RequestGone(Fate::Closed(_) | Fate::Withdrawn) => Resuming::Confirm,
    }
}

#[cfg(test)]
mod tests {
    use sayso_agents::Record;

    use super::*;

    #[test]
    fn a_message_is_tried_again_only_while_nothing_was_sent_and_time_is_left() {
        let fresh = Tries { since_first: Duration::ZERO, is_overdue: false };
        let (later, overdue) =
            (Tries { since_first: Duration::from_secs(1), ..fresh }, Tries { is_overdue: true, ..fresh });
        let (blocked, again) = (Some(Err(ErrorCode::AgentBlocked)), None);
        for (sending, tries, told) in [
            (Sending::Sent, overdue, Some(Ok(()))),
            (Sending::Underway, fresh, Some(Err(ErrorCode::Timeout))),
            (Sending::Draft, fresh, again),
            (Sending::Draft, later, blocked),
            (Sending::NotYet("it starts"), later, again),
            (Sending::NotYet("it starts"), overdue, blocked),
        ] {
            let case = format!("{sending:?} {:?}", tries.since_first);
            assert_eq!(after_sending(sending, tries).map(|it| it.map_err(|refusal| refusal.code)), told, "{case}");
        }
    }

    #[test]
    fn the_interrupting_key_is_pressed_only_in_a_turn_that_can_take_it() {
        let each =
            |state| [Readiness::Ready, Readiness::NotYet, Readiness::NotInTime].map(|it| interrupting(state, it));
        assert_eq!(each(SessionState::Working), [Interrupting::Press, Interrupting::Wait, Interrupting::GiveUp]);
        for state in [SessionState::Starting, SessionState::Idle, SessionState::Exited] {
            assert!(each(state).iter().all(|it| *it == Interrupting::Needless), "{state}");
        }
    }

    #[test]
    fn a_stored_answer_is_sent_again_only_to_its_own_open_request() {
        let gone = [Fate::Unknown, Fate::Withdrawn, Fate::Closed(Record::Awaited)].map(Trace::RequestGone);
        for trace in gone.into_iter().chain([Trace::KeysWritten, Trace::KeysNotWritten]) {
            assert_ne!(resuming(trace), Resuming::Send, "{trace:?}");
        }
        assert_eq!([Trace::RequestOpen, Trace::KeysNotWritten].map(resuming), [Resuming::Send, Resuming::Reopen]);
    }
}
