//! What a supervisor does next with an interrupt or a stored answer. Nothing here does I/O.

use sayso_agents::Fate;
use sayso_protocol::SessionState;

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
