//! Asks: the ledger that binds each to its request, and the way of an answer back to whoever asked.

mod afterwards;
mod external;
mod files;
mod history;
mod ledger;
mod settlement;
pub mod sweeps;

use std::sync::{Arc, Mutex, MutexGuard};

pub use external::{ExternalRequest, Waiting};
pub use files::Files;
use futures_util::future::BoxFuture;
pub use history::{read_decisions, read_history};
pub use ledger::{Draft, Ledger, Showing};
use sayso_protocol::{Answer, Ask, AskId, Channel, ErrorCode, Outcome, Refusal, SessionId};
pub use settlement::Settlement;

pub use crate::store::{Claim, OpenAsk};
use crate::{board::Board, lock, store::Store};

pub struct Asks {
    ledger: Mutex<Ledger>,
    courier: Arc<dyn Courier>,
}

/// Takes answers to the sessions whose agents asked.
pub trait Courier: Send + Sync {
    /// Returns the settled ask once the agent has the answer.
    fn deliver<'a>(&'a self, session: &'a SessionId, ask: AskId, claim: Claim) -> BoxFuture<'a, Result<Ask, Refusal>>;

    /// Tells a session that one of its asks has changed.
    fn nudge(&self, session: &SessionId);
}

/// An answer on its way in, and whose it is.
pub struct Given {
    pub answer: Answer,
    pub by: String,
    /// The name of the device that it was given on.
    pub device: Option<String>,
    /// The outcome to record in place of the answer's own, if this answer is the one that counts.
    pub outcome: Option<Outcome>,
}

impl Given {
    pub fn new(answer: Answer, by: impl Into<String>) -> Self {
        Self { answer, by: by.into(), device: None, outcome: None }
    }
}

impl Asks {
    pub fn load(store: Store, board: Arc<Board>, courier: Arc<dyn Courier>) -> anyhow::Result<Self> {
        Ok(Self { ledger: Mutex::new(Ledger::load(store, board)?), courier })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    pub fn nudge(&self, session: Option<&SessionId>) {
        session.into_iter().for_each(|session| self.courier.nudge(session));
    }

    /// Checks the answer against the ask's card, and sees it delivered.
    pub async fn answer(&self, ask: &Ask, Given { answer, by, device, outcome }: Given) -> Result<Ask, Refusal> {
        let attempt = sayso_system::random_hex(8).map_err(Refusal::internal)?;
        let claim = Claim { checked: ask.card.check(&answer)?, answer, by, device, attempt, outcome };
        let Some(session) = ask.session.as_ref().filter(|_| ask.channel != Channel::External) else {
            return self.answer_external(&ask.id, claim).await;
        };
        // A session that ended meanwhile has settled the ask.
        self.courier.deliver(session, ask.id.clone(), claim).await.or_else(|refusal| match refusal.code {
            ErrorCode::NotRunning => self.ledger().still_open(&ask.id).and(Err(refusal)),
            _ => Err(refusal),
        })
    }
}

/// Refuses an answer whose card was found to be untrue as it was about to be sent.
pub fn replaced() -> Refusal {
    Refusal::new(
        ErrorCode::PromptChanged,
        "the card was no longer true, so nothing was sent; answer the one that replaces it",
    )
}
