//! What is learnt of an ask after it has settled. Its outcome and its decider never change.

use std::cmp::Reverse;

use sayso_protocol::{Ask, AskId, Cancellation, Outcome, SessionId};
use sayso_system::clock::unix_ms;

use super::Ledger;

/// How many of a session's newest asks are searched for those that have just settled.
const SEARCHED_ASKS: u32 = 64;
/// A dying agent drops its requests up to this long before its session is seen to end.
const DYING_MS: i64 = 1000;

impl Ledger {
    /// Notes whether the answer at the agent's own dialog was yes, unless that is known.
    pub fn note_desk_answer(&self, id: &AskId, accepted: bool) {
        let is_untold = |ask: &Ask| ask.outcome == Some(Outcome::AnsweredElsewhere) && ask.accepted.is_none();
        if let Some(ask) = self.find_ask(&id.0).ok().filter(is_untold) {
            self.amend(&Ask { accepted: Some(accepted), ..ask });
        }
    }

    /// Puts down to a session's end the requests that its agent dropped as it went.
    pub fn blame_end(&self, session: &SessionId, why: Cancellation) {
        let is_recent = |ask: &Ask| ask.settled_at.is_some_and(|at| unix_ms() - at < DYING_MS);
        for ask in self.just_settled(session).into_iter().take_while(is_recent) {
            if ask.cancelled_because == Some(Cancellation::Withdrawn) {
                self.amend(&Ask { cancelled_because: Some(why), ..ask });
            }
        }
    }

    /// Gives the session's asks whose answer is on its way, and then those that have just settled, the latest first.
    pub fn just_answered(&self, session: &SessionId) -> Vec<Ask> {
        let claimed = self.open_asks_of(session).filter(|open| open.ask.channel != sayso_protocol::Channel::External);
        let claimed =
            claimed.filter_map(|open| Some(Ask { answer: Some(open.claim.clone()?.answer), ..open.ask.clone() }));
        claimed.chain(self.just_settled(session)).collect()
    }

    /// Makes sure that each ask of a session which is about to be removed has its name.
    pub fn keep_name(&self, session: &SessionId) {
        let named = self.board.session(session).map(|it| self.store.name_asks(session, &it.name));
        if let Some(Err(error)) = named {
            tracing::error!("the asks of session {session} lose its name: {error:#}");
        }
    }

    fn just_settled(&self, session: &SessionId) -> Vec<Ask> {
        let mut asks = self.store.newest_settled_asks(session, SEARCHED_ASKS).unwrap_or_default();
        asks.sort_by_key(|ask| Reverse(ask.settled_at));
        asks
    }

    fn amend(&self, ask: &Ask) {
        match self.store.amend_settled_ask(ask) {
            Ok(()) => self.board.post_ask(ask),
            Err(error) => tracing::error!("ask {} is not brought up to date: {error:#}", ask.id),
        }
    }
}
