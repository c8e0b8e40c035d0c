//! Asks that any program raises through the API. The program's open connection is its channel.

use std::{sync::Arc, time::Duration};

use sayso_protocol::{Ask, AskId, Card, Channel, Delivery, ErrorCode, NewAsk, Outcome, Receipt, Refusal, SessionId};
use sayso_system::{chaos::point, clock::unix_ms, random_hex};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{Asks, Claim, Draft, Ledger, OpenAsk, Settlement};

/// How long askers get to find a new daemon.
const RECONNECT_GRACE: Duration = Duration::from_secs(4);
const RECEIPT_WAIT: Duration = Duration::from_secs(4);
const RECHECK: Duration = Duration::from_millis(20);
const MAX_WORDS_BYTES: usize = 64 << 10;
const MAX_CODE_BYTES: usize = 4 << 20;

/// What will show that the asker has its answer. An open connection does not: the program may be dying.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Evidence {
    Receipt,
    None,
    /// The daemon is the asker, on behalf of a budget or of a hook that gives no receipt.
    OwnAsk,
    /// The daemon is the asker, on behalf of a hook that gives a receipt.
    HookReceipt,
}

/// What a program sends to the route that raises asks.
pub enum ExternalRequest {
    /// It wants an ask, and waits this long for the answer.
    Ask(Box<Draft>, Duration),
    /// It has the answer to the ask with this key.
    Receipt(String),
}

/// An ask and, while it is open, the way to its outcome. Dropping that cancels the ask.
pub struct Waiting {
    pub ask: Ask,
    pub outcome: Option<oneshot::Receiver<Ask>>,
}

impl ExternalRequest {
    pub fn read(session: Option<&SessionId>, new: NewAsk) -> Result<Self, Refusal> {
        check(&new)?;
        let key = new.key.map_or_else(|| random_hex(16).map_err(Refusal::internal), Ok)?;
        let evidence = match new.receipt {
            Some(Receipt::Given) => return Ok(Self::Receipt(key)),
            Some(Receipt::Promised) => Evidence::Receipt,
            None => Evidence::None,
        };
        let card = Card {
            title: new.title,
            reason: new.reason,
            tool: new.tool,
            command: new.command,
            diff: new.diff,
            cwd: new.cwd,
            expires_at: new.timeout_ms.map(|timeout| unix_ms().saturating_add_unsigned(timeout)),
            ..if new.questions.is_empty() { Card::approval("") } else { Card::asking(new.questions) }
        };
        let draft = Draft { memo: json!(evidence), ..Draft::new(session, Channel::External, &key, card) };
        Ok(Self::Ask(draft.into(), new.timeout_ms.map_or(Duration::MAX, Duration::from_millis)))
    }
}

impl Draft {
    /// Makes a request of the daemon's own, on behalf of a hook that waits or of a budget.
    pub fn own(session: &SessionId, key: &str, card: Card) -> Self {
        Self { memo: json!(Evidence::OwnAsk), ..Self::new(Some(session), Channel::External, key, card) }
    }

    /// Makes the delivery of the answer to a request of the daemon's own depend on its hook's receipt.
    pub fn with_receipt(self) -> Self {
        Self { memo: json!(Evidence::HookReceipt), ..self }
    }
}

impl OpenAsk {
    /// Says whether [`Draft::own`] made it.
    pub fn is_daemons_own(&self) -> bool {
        self.ask.channel == Channel::External
            && matches!(Evidence::deserialize(&self.memo), Ok(Evidence::OwnAsk | Evidence::HookReceipt))
    }
}

impl Waiting {
    pub async fn settled(self) -> Result<Ask, Refusal> {
        match self.outcome {
            Some(outcome) => outcome.await.map_err(Refusal::internal),
            None => Ok(self.ask),
        }
    }
}

impl Asks {
    /// Waits for an external ask on its asker's behalf, and refuses it once `patience` has run out.
    pub fn wait_for(self: &Arc<Self>, ask: Ask, patience: Duration) -> Result<Waiting, Refusal> {
        let ledger = self.ledger();
        let Some(mut outcome) = ledger.await_outcome(&ask.id) else {
            return Ok(Waiting { ask: ledger.find_ask(&ask.id.0)?, outcome: None });
        };
        let (mut tell, told) = oneshot::channel();
        let (asks, opened) = (self.clone(), ask.clone());
        tokio::spawn(async move {
            asks.nudge(opened.session.as_ref());
            tokio::select! {
                _ = outcome.changed() => {}
                () = tell.closed() => {}
                () = sleep(patience) => {
                    let timed_out = Settlement::unanswered(Outcome::Unavailable, "timeout");
                    let _ = settle_as_claimed(&mut asks.ledger(), &opened.id, Delivery::Unconfirmed, Some(timed_out));
                }
            }
            let settled = outcome.borrow().clone();
            drop(outcome);
            match settled {
                Some(settled) => drop(tell.send(settled)),
                None => asks.cancel_if_abandoned(&opened.id),
            }
            asks.nudge(opened.session.as_ref());
        });
        Ok(Waiting { ask, outcome: Some(told) })
    }

    pub(super) async fn answer_external(&self, id: &AskId, claim: Claim) -> Result<Ask, Refusal> {
        self.await_asker(id).await?;
        let (is_first, outcome) = {
            let mut ledger = self.ledger();
            let open = ledger.still_open(id)?;
            let is_first = open.claim.is_none();
            if is_first {
                let unconfirmed = Settlement::of_claim(&claim, Delivery::Unconfirmed);
                match Evidence::deserialize(&open.memo).unwrap_or(Evidence::None) {
                    Evidence::OwnAsk => return ledger.settle(id, Settlement::of_claim(&claim, Delivery::Confirmed)),
                    Evidence::None => return ledger.settle(id, unconfirmed),
                    Evidence::Receipt | Evidence::HookReceipt => ledger.set_claim(id, Some(claim))?,
                }
                ledger.tell_askers(id, &unconfirmed)?;
            }
            (is_first, ledger.await_outcome(id))
        };
        point("told");
        if let Some(mut outcome) = outcome {
            let _ = timeout(RECEIPT_WAIT, outcome.changed()).await;
        }
        let ask = settle_as_claimed(&mut self.ledger(), id, Delivery::Unconfirmed, None)?;
        if is_first && ask.answer.is_some() { Ok(ask) } else { Err(Refusal::already_settled(&ask)) }
    }

    /// Waits until the asker is there. It may be on its way to a new daemon, and a rule can answer before it has begun to wait.
    async fn await_asker(&self, id: &AskId) -> Result<(), Refusal> {
        let is_there = || {
            let ledger = self.ledger();
            ledger.is_awaited(id) || !ledger.still_open(id).is_ok_and(|open| open.claim.is_none())
        };
        if !within_grace(is_there).await {
            let mut ledger = self.ledger();
            if !ledger.is_awaited(id) {
                settle_as_claimed(&mut ledger, id, Delivery::Unconfirmed, Some(Settlement::withdrawn()))?;
            }
        }
        Ok(())
    }

    /// Says whether an answer has gone out to the asker with this key, whose receipt is still to come.
    pub fn awaits_receipt(&self, session: &SessionId, key: &str) -> bool {
        let is_its = |open: &OpenAsk| open.ask.channel == Channel::External && open.key == key && open.claim.is_some();
        self.ledger().open_asks_of(session).any(is_its)
    }

    pub fn take_receipt(&self, session: Option<&SessionId>, key: &str) -> Result<Ask, Refusal> {
        let mut ledger = self.ledger();
        let unknown = || Refusal::bad_request("no ask has that key; give a receipt with the key of the ask");
        let ask = ledger.bound_ask(session, Channel::External, key)?.ok_or_else(unknown)?;
        let ask = settle_as_claimed(&mut ledger, &ask.id, Delivery::Confirmed, None)?;
        self.nudge(session);
        Ok(ask)
    }

    /// Takes over the asks of an earlier daemon, and cancels those whose programs do not come back.
    pub fn take_over_externals(self: &Arc<Self>) {
        let mut ledger = self.ledger();
        let open = ledger.open_asks().filter(|open| open.ask.channel == Channel::External);
        for ask in open.map(|open| open.ask.clone()).collect::<Vec<_>>() {
            // Its asker may have the answer already, and otherwise gets it on coming back.
            let _ = settle_as_claimed(&mut ledger, &ask.id, Delivery::Unconfirmed, None);
            let asks = self.clone();
            tokio::spawn(async move {
                let _ = asks.await_asker(&ask.id).await;
                asks.nudge(ask.session.as_ref());
            });
        }
    }

    fn cancel_if_abandoned(&self, id: &AskId) {
        let mut ledger = self.ledger();
        if !ledger.is_awaited(id) {
            let _ = settle_as_claimed(&mut ledger, id, Delivery::Unconfirmed, Some(Settlement::withdrawn()));
        }
    }
}

fn check(new: &NewAsk) -> Result<(), Refusal> {
    if new.title.trim().is_empty() {
        return Err(Refusal::bad_request("the title is empty; say what is being asked"));
    }
    let words = json!([new.key, new.title, new.reason, new.tool, new.cwd, new.questions]).to_string();
    let code = [&new.command, &new.diff].into_iter().flatten().map(String::len).sum::<usize>();
    if words.len() > MAX_WORDS_BYTES || code > MAX_CODE_BYTES {
        let (code, words) = (MAX_CODE_BYTES >> 20, MAX_WORDS_BYTES >> 10);
        let message =
            format!("an ask may have {code} MiB of command and diff, and {words} KiB of the rest; shorten it");
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    Ok(())
}

/// Settles an ask by the answer that has gone out, or else as `unclaimed` says, and gives it as it then stands.
fn settle_as_claimed(
    ledger: &mut Ledger,
    id: &AskId,
    delivery: Delivery,
    unclaimed: Option<Settlement>,
) -> Result<Ask, Refusal> {
    let claimed = |open: &OpenAsk| open.claim.as_ref().map(|claim| Settlement::of_claim(claim, delivery));
    match ledger.still_open(id).ok().and_then(|open| claimed(open).or(unclaimed)) {
        Some(settlement) => ledger.settle(id, settlement),
        None => ledger.find_ask(&id.0),
    }
}

/// Waits for the condition. It counts looks and not time, so that a stall of the daemon does not use up the askers' grace.
async fn within_grace(condition: impl Fn() -> bool) -> bool {
    for _ in 0..RECONNECT_GRACE.as_millis() / RECHECK.as_millis() {
        if condition() {
            return true;
        }
        sleep(RECHECK).await;
    }
    false
}
