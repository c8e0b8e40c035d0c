//! Getting one answer to its request: lease, commit, send, and then confirm.

use std::time::Duration;

use sayso_agents::Replied;
use sayso_protocol::{Ask, AskId, Cancellation, Channel, Delivery, ErrorCode, Refusal, option};
use sayso_system::{chaos::point, clock::monotonic_ms};
use tokio::time::Instant;

use super::{
    Supervisor,
    choices::{Resuming, Trace, resuming},
};
use crate::{
    asks::{Claim, OpenAsk, Settlement, replaced},
    sessions::outbox,
    store::{Letter, LetterKind},
};

/// Longer than a connection takes to give up on a request after a restart.
const REQUEST_WAIT: Duration = Duration::from_secs(6);
const EVIDENCE_WAIT: Duration = Duration::from_secs(4);
/// No agent takes this long to act on a key that it has read.
const KEY_MAY_BE_PENDING_MS: u64 = 5000;
/// The holder takes a lease back a little later than this, and then desk keys pass again.
const LEASE_IS_SURE: Duration = Duration::from_secs(5);

impl Supervisor<'_> {
    pub(super) async fn answer(&mut self, id: &AskId, claim: Claim) -> Result<Ask, Refusal> {
        let open = self.await_request(id).await.map_err(|refusal| self.changed_under(id, refusal))?;
        match self.deliver(&open, &claim).await? {
            Some(ask) if ask.answer.is_none() => Err(Refusal::already_settled(&ask)),
            Some(ask) => Ok(ask),
            None => {
                self.await_request(id).await.map_err(|refusal| self.changed_under(id, refusal))?;
                Err(dialog_changed())
            }
        }
    }

    /// An ask that was replaced, or a dialog on the screen that went away, while its answer was on the way has changed.
    fn changed_under(&self, id: &AskId, refusal: Refusal) -> Refusal {
        let Ok(ask) = self.sessions.asks.ledger().find_ask(&id.0) else { return refusal };
        match ask.cancelled_because {
            Some(Cancellation::Replaced) => replaced(),
            Some(_) if ask.channel == Channel::Screen => dialog_changed(),
            _ => refusal,
        }
    }

    /// Waits until the agent shows the ask's request and no other can take its place, or the ask has settled.
    async fn await_request(&mut self, id: &AskId) -> Result<OpenAsk, Refusal> {
        let deadline = Instant::now() + REQUEST_WAIT;
        loop {
            self.reconcile().await;
            let open = self.sessions.asks.ledger().still_open(id)?.clone();
            if open.claim.is_some() {
                return Err(Refusal::new(
                    ErrorCode::AlreadySettled,
                    "an earlier answer to this ask is being delivered",
                ));
            }
            let is_pending = self.is_pending(&open.key);
            if is_pending && !self.agent.may_be_replaced(&open.key) {
                return Ok(open);
            }
            if self.terminal.end().is_some() || Instant::now() > deadline {
                let why = if is_pending { "more dialogs are on their way" } else { "the agent's request is gone" };
                return Err(Refusal::new(ErrorCode::PromptChanged, format!("{why}, so nothing was sent")));
            }
            self.wait(true).await;
        }
    }

    /// Sends the answer and settles the ask. It gives `None` if the request closed before anything was sent.
    async fn deliver(&mut self, open: &OpenAsk, claim: &Claim) -> Result<Option<Ask>, Refusal> {
        // An answer through the screen takes the lease itself.
        let (needs_lease, began) = (open.ask.card.desk_dialog && open.ask.channel != Channel::Screen, Instant::now());
        let lease = if needs_lease { Some(self.terminal.lease().await?) } else { None };
        let last_key_ms = lease.as_ref().and_then(|lease| lease.last_key_ms);
        point("leased");
        if !claim.checked.denies() && !self.may_allow(open, claim)? {
            return Ok(None);
        }
        self.sessions.asks.ledger().set_claim(&open.ask.id, Some(claim.clone()))?;
        let replied = self.agent.reply(&open.key, &claim.answer.option, &claim.checked, &claim.attempt).await;
        let in_doubt = matches!(replied, Replied::InDoubt);
        if !in_doubt && !matches!(replied, Replied::Sent) {
            self.sessions.asks.ledger().set_claim(&open.ask.id, None)?;
            return if let Replied::Refused(refusal) = replied { Err(refusal) } else { Ok(None) };
        }
        point("sent");
        let key_was_pending = last_key_ms.is_some_and(|key| monotonic_ms() < key + KEY_MAY_BE_PENDING_MS);
        // A stall of the daemon can outlast the lease at any moment until the outcome is known.
        let contested = move || in_doubt || key_was_pending || needs_lease && began.elapsed() > LEASE_IS_SURE;
        self.confirm(open, claim, contested).await.map(Some)
    }

    /// Checks just before an allowing answer is sent that it does only what its card says. It gives false if the card
    /// is no longer true, and then the ask is replaced.
    fn may_allow(&self, open: &OpenAsk, claim: &Claim) -> Result<bool, Refusal> {
        let is_outdated = |open: &OpenAsk| {
            let why = self.sessions.gate.changed_files(open);
            why.map(|why| self.sessions.asks.ledger().mark_outdated(&open.ask.id, why)).is_some()
        };
        if is_outdated(open) {
            return Ok(false);
        }
        // An ask is not replaced while it has a claim, and more requests may have come while no daemon ran.
        if let Some(why) = self.why_wider(open, |option| option.eq_ignore_ascii_case(&claim.answer.option)) {
            self.sessions.asks.ledger().mark_outdated(&open.ask.id, why);
            return Ok(false);
        }
        for also in open.ask.also_settles.iter().filter(|it| it.option.eq_ignore_ascii_case(&claim.answer.option)) {
            let Some(swept) = self.ask_of(&also.request).filter(|swept| !is_outdated(swept)) else {
                let message = format!(
                    "this would also run \"{}\", which has changed, so nothing was sent; look again",
                    also.subject
                );
                return Err(Refusal::new(ErrorCode::PromptChanged, message));
            };
            self.sessions.gate.check_sweep(&swept)?;
        }
        Ok(true)
    }

    async fn confirm(&mut self, open: &OpenAsk, claim: &Claim, contested: impl Fn() -> bool) -> Result<Ask, Refusal> {
        let deadline = Instant::now() + EVIDENCE_WAIT;
        loop {
            self.reconcile().await;
            let fate = self.agent.fate(&open.key, &open.memo).await;
            let out_of_time = Instant::now() > deadline || self.terminal.end().is_some();
            if let Some(settlement) = Settlement::of_delivery(claim, fate, contested(), out_of_time) {
                self.queue_denials_message(open, &settlement);
                return self.settle(open, settlement);
            }
            self.wait(true).await;
        }
    }

    /// A dialog on the screen has no field for a denial's message, so that follows as a message of its own. Its key
    /// keeps a later daemon from queueing it again.
    fn queue_denials_message(&self, open: &OpenAsk, settlement: &Settlement) {
        let denial = settlement.answer.as_ref().filter(|answer| answer.option.eq_ignore_ascii_case(option::DENY));
        let Some(text) = denial.and_then(|it| it.message.as_ref()).filter(|_| open.ask.channel == Channel::Screen)
        else {
            return;
        };
        let keyed = |letter| Letter { key: Some(format!("denial {}", open.ask.id.0)), ..letter };
        let letter = outbox::letter(LetterKind::Queued, text).map(keyed);
        if let Err(refusal) = letter.and_then(|letter| self.sessions.outbox.post(self.id, letter)) {
            tracing::warn!("a denial's message was not queued: {refusal}");
        }
    }

    /// Finishes the answers that an earlier daemon committed.
    pub(super) async fn finish_interrupted_deliveries(&mut self) {
        for open in self.own_asks() {
            let Some(claim) = &open.claim else { continue };
            point("resuming");
            let settled = match resuming(self.trace(&open, claim).await) {
                Resuming::Send => match self.deliver(&open, claim).await {
                    Ok(Some(_)) => true,
                    // The answer may have become untrue while no daemon ran.
                    Ok(None) | Err(Refusal { code: ErrorCode::PromptChanged | ErrorCode::Forbidden, .. }) => {
                        self.sessions.asks.ledger().set_claim(&open.ask.id, None).is_err()
                    }
                    Err(_) => false,
                },
                Resuming::SettleUnconfirmed => {
                    self.settle(&open, Settlement::of_claim(claim, Delivery::Unconfirmed)).is_ok()
                }
                Resuming::Reopen => self.sessions.asks.ledger().set_claim(&open.ask.id, None).is_err(),
                Resuming::Confirm => self.confirm(&open, claim, || true).await.is_ok(),
                Resuming::Wait => false,
            };
            self.unsettled |= !settled;
        }
    }

    async fn trace(&mut self, open: &OpenAsk, claim: &Claim) -> Trace {
        match open.ask.channel {
            Channel::Screen if self.agent.was_sent(&open.key, &claim.attempt).await => Trace::KeysWritten,
            Channel::Screen => Trace::KeysNotWritten,
            _ if self.is_pending(&open.key) => Trace::RequestOpen,
            _ => Trace::RequestGone(self.agent.fate(&open.key, &open.memo).await),
        }
    }
}

fn dialog_changed() -> Refusal {
    Refusal::new(ErrorCode::PromptChanged, "the agent's dialog changed, so nothing was sent; look again")
}
