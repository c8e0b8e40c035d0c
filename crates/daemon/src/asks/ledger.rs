//! The life of an ask: raised once for its request, claimed by one answer, and settled once.

use std::sync::Arc;

use sayso_protocol::{
    AlsoSettled, Ask, AskId, Assessment, BriefState, CallId, Card, Channel, ErrorCode, FeedKind, Refusal, SessionId,
    limits::MAX_OPEN_ASKS_PER_ASKER,
};
use sayso_system::{chaos::point, clock::unix_ms, random_hex};
use serde_json::Value;
use tokio::sync::watch;

use super::{Claim, OpenAsk, Settlement, sweeps};
use crate::{board::Board, names, store::Store};

const ASK_ID_BYTES: usize = 6;

pub struct Ledger {
    pub(super) store: Store,
    pub(super) board: Arc<Board>,
    open: Vec<Entry>,
}

/// A request that is to get an ask.
pub struct Draft {
    pub session: Option<SessionId>,
    pub channel: Channel,
    /// The asker's own name for the request.
    pub key: String,
    pub card: Card,
    /// Whatever the asker's side will need in order to find out what became of the request.
    pub memo: Value,
    /// The tool call that it is about.
    pub call: Option<CallId>,
    /// What the gate must know of it after a restart.
    pub note: Value,
    /// The earlier ask about the same request.
    pub replaces: Option<AskId>,
    pub also_settles: Vec<AlsoSettled>,
}

impl Draft {
    pub fn new(session: Option<&SessionId>, channel: Channel, key: &str, card: Card) -> Self {
        Self {
            session: session.cloned(),
            channel,
            key: key.into(),
            card,
            memo: Value::Null,
            call: None,
            note: Value::Null,
            replaces: None,
            also_settles: Vec::new(),
        }
    }
}

/// When people get to see a new ask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Showing {
    Now,
    /// Only on [`Ledger::reveal`], because sayso means to settle it itself.
    Later,
}

struct Entry {
    open: OpenAsk,
    /// Its receivers are the programs that wait for the outcome.
    outcome: watch::Sender<Option<Ask>>,
}

impl Entry {
    fn new(open: OpenAsk) -> Self {
        Self { open, outcome: watch::channel(None).0 }
    }
}

impl Ledger {
    pub fn load(store: Store, board: Arc<Board>) -> anyhow::Result<Self> {
        let open = store.open_asks()?;
        board.restore(&[], open.iter().map(|open| open.ask.clone()));
        Ok(Self { store, board, open: open.into_iter().map(Entry::new).collect() })
    }

    pub fn open_asks(&self) -> impl Iterator<Item = &OpenAsk> {
        self.open.iter().map(|entry| &entry.open)
    }

    pub fn open_asks_of<'a>(&'a self, session: &'a SessionId) -> impl Iterator<Item = &'a OpenAsk> {
        self.open_asks().filter(move |open| open.ask.session.as_ref() == Some(session))
    }

    /// Finds an ask by its id or a prefix. That must be unique among settled asks too, so a stale one never reaches a newer ask.
    pub fn find_ask(&self, prefix: &str) -> Result<Ask, Refusal> {
        let mut found = self.store.asks_starting_with(&prefix.to_lowercase()).map_err(Refusal::internal)?;
        if found.len() > 1 {
            return Err(names::ambiguous(prefix, found.iter().map(|ask| ask.id.to_string())));
        }
        let missing = || Refusal::new(ErrorCode::NotFound, format!("there is no ask \"{prefix}\"; see \"sayso asks\""));
        found.pop().filter(|_| !prefix.is_empty()).ok_or_else(missing)
    }

    /// Gives the open ask, or says why it takes no answer.
    pub fn still_open(&self, id: &AskId) -> Result<&OpenAsk, Refusal> {
        self.position(id).map(|index| &self.open[index].open)
    }

    pub fn bound_ask(&self, session: Option<&SessionId>, channel: Channel, key: &str) -> Result<Option<Ask>, Refusal> {
        self.store.bound_ask(session, channel, key).map_err(Refusal::internal)
    }

    /// Opens an ask for the request, unless it has one already, open or settled.
    pub fn raise(&mut self, draft: Draft, assessment: Assessment, showing: Showing) -> Result<Ask, Refusal> {
        let open = self.unraised(draft, assessment)?;
        let ask = open.ask.clone();
        let session = ask.session.as_ref();
        if let Some(existing) = self.bound_ask(session, ask.channel, &open.key)? {
            return Ok(existing);
        }
        if self.open_asks().filter(|open| open.ask.session.as_ref() == session).count() >= MAX_OPEN_ASKS_PER_ASKER {
            let message = format!("{MAX_OPEN_ASKS_PER_ASKER} asks are open already; wait for some answers");
            return Err(Refusal::new(ErrorCode::TooMany, message));
        }
        self.store.insert_ask(&open).map_err(Refusal::internal)?;
        point("stored");
        self.open.push(Entry::new(open));
        if showing == Showing::Now {
            self.reveal(&ask.id);
        }
        Ok(ask)
    }

    /// Enters an ask that sayso has settled itself, unless its request has one already. It is never open.
    /// `at` is when that was, in milliseconds since the Unix epoch.
    pub fn enter_settled(
        &self,
        draft: Draft,
        assessment: Assessment,
        settlement: Settlement,
        at: i64,
    ) -> Result<(), Refusal> {
        if self.bound_ask(draft.session.as_ref(), draft.channel, &draft.key)?.is_none() {
            let mut entered = self.unraised(draft, assessment)?;
            entered.ask =
                Ask { asked_at: at, settled_at: Some(at), waited_ms: Some(0), ..settled(&entered.ask, &settlement) };
            self.store.insert_ask(&entered).map_err(Refusal::internal)?;
            self.announce_settled(&entered.ask);
        }
        Ok(())
    }

    /// Gives an open ask that format 1 stored the call and the note that it lacks, when its asker comes back.
    pub fn complete(&mut self, id: &AskId, Draft { call, note, .. }: Draft) {
        let Some(open) = self.open.iter_mut().map(|entry| &mut entry.open).find(|open| open.ask.id == *id) else {
            return;
        };
        if open.note.is_null() && self.store.link_ask(id, call.as_ref(), &note).is_ok() {
            (open.call, open.note) = (call, note);
        }
    }

    /// Shows the ask to people, and says whether it is still open.
    pub fn reveal(&mut self, id: &AskId) -> bool {
        let Ok(index) = self.position(id) else { return false };
        if std::mem::take(&mut self.open[index].open.unseen) {
            self.board.post_ask(&self.open[index].open.ask);
        }
        true
    }

    /// Hides an ask that an earlier daemon stored, because sayso is about to settle it.
    pub fn conceal(&mut self, id: &AskId) {
        if let Ok(index) = self.position(id) {
            self.open[index].open.unseen = true;
            self.board.hide_ask(id);
        }
    }

    pub fn reassess(&mut self, id: &AskId, change: impl FnOnce(&mut Assessment)) {
        self.revise(id, |ask| change(&mut ask.assessment));
    }

    /// Changes what an open ask says of the other requests that its options settle. `plain` is its agent's card.
    pub fn set_also_settled(&mut self, id: &AskId, plain: &Card, also: Vec<AlsoSettled>) {
        self.revise(id, |ask| {
            sweeps::explain(&mut ask.card.options, plain, &also);
            ask.also_settles = also;
        });
    }

    /// Changes what an open ask says, and shows that to people.
    pub fn revise(&mut self, id: &AskId, change: impl FnOnce(&mut Ask)) {
        let Ok(index) = self.position(id) else { return };
        let open = &mut self.open[index].open;
        change(&mut open.ask);
        if self.store.update_ask(&open.ask).is_ok() && !open.unseen {
            self.board.post_ask(&open.ask);
        }
    }

    /// Notes why an ask's card is no longer true, so that its session's supervisor replaces it.
    pub fn mark_outdated(&mut self, id: &AskId, why: String) {
        if let Ok(index) = self.position(id) {
            self.open[index].open.outdated = Some(why);
        }
    }

    /// Lets the request of a settled ask get a new one.
    pub fn unbind(&self, id: &AskId) -> Result<(), Refusal> {
        self.store.unbind_ask(id).map_err(Refusal::internal)
    }

    /// Commits an answer before it is sent, or takes back one that was not.
    pub fn set_claim(&mut self, id: &AskId, claim: Option<Claim>) -> Result<(), Refusal> {
        let index = self.position(id)?;
        self.store.set_claim(id, claim.as_ref()).map_err(Refusal::internal)?;
        if claim.is_some() {
            point("claimed");
        }
        self.open[index].open.claim = claim;
        Ok(())
    }

    /// Hands a claimed answer to the programs that wait for it, ahead of its settlement.
    pub fn tell_askers(&self, id: &AskId, settlement: &Settlement) -> Result<(), Refusal> {
        let entry = &self.open[self.position(id)?];
        entry.outcome.send_replace(Some(settled(&entry.open.ask, settlement)));
        Ok(())
    }

    pub fn settle(&mut self, id: &AskId, settlement: Settlement) -> Result<Ask, Refusal> {
        let index = self.position(id)?;
        let open = &self.open[index].open.ask;
        let is_stopped = open.session.as_ref().and_then(|id| self.board.session(id)).is_some_and(|it| it.stopped);
        let ask = settled(open, &if is_stopped { settlement.in_stopped_session() } else { settlement });
        point("settling");
        self.store.settle_ask(&ask).map_err(Refusal::internal)?;
        point("settled");
        self.announce_settled(&ask);
        self.open.remove(index).outcome.send_replace(Some(ask.clone()));
        Ok(ask)
    }

    /// Drops the open asks of a session that is being removed.
    pub fn forget_session(&mut self, id: &SessionId) {
        self.open.retain(|entry| entry.open.ask.session.as_ref() != Some(id));
    }

    pub fn await_outcome(&self, id: &AskId) -> Option<watch::Receiver<Option<Ask>>> {
        self.position(id).ok().map(|index| self.open[index].outcome.subscribe())
    }

    pub fn is_awaited(&self, id: &AskId) -> bool {
        self.position(id).is_ok_and(|index| self.open[index].outcome.receiver_count() > 0)
    }

    fn announce_settled(&self, ask: &Ask) {
        if let (Some(session), Some(outcome), Some(by)) = (&ask.session, ask.outcome_in_words(), &ask.decided_by) {
            let said = if outcome.contains(':') { outcome } else { format!("{outcome} by {by}") };
            self.board.add_to_feed(session, FeedKind::Decision, &format!("{said}: {}", ask.card.subject()));
        }
        self.board.post_ask(ask);
    }

    fn position(&self, id: &AskId) -> Result<usize, Refusal> {
        let settled = || self.find_ask(&id.0).map_or_else(|missing| missing, |ask| Refusal::already_settled(&ask));
        self.open.iter().position(|entry| entry.open.ask.id == *id).ok_or_else(settled)
    }

    fn unraised(&self, draft: Draft, assessment: Assessment) -> Result<OpenAsk, Refusal> {
        let Draft { session, channel, key, card, memo, call, note, replaces, also_settles } = draft;
        let asker = session.as_ref().and_then(|id| self.board.session(id));
        let ask = Ask {
            id: AskId(random_hex(ASK_ID_BYTES).map_err(Refusal::internal)?),
            session_name: asker.as_ref().map(|session| session.name.clone()),
            agent_label: asker.filter(|session| session.agent.is_some()).map(|session| session.label),
            session,
            host: None,
            stale: false,
            channel,
            card,
            assessment,
            outcome: None,
            decided_by: None,
            device: None,
            delivery: None,
            answer: None,
            accepted: None,
            cancelled_because: None,
            settled_with: None,
            replaces,
            also_settles,
            asked_at: unix_ms(),
            settled_at: None,
            waited_ms: None,
        };
        Ok(OpenAsk { ask, key, memo, call, note, claim: None, unseen: true, outdated: None })
    }
}

fn settled(open: &Ask, settlement: &Settlement) -> Ask {
    // The clock may have been set back.
    let now = unix_ms().max(open.asked_at);
    let mut ask = Ask {
        outcome: Some(settlement.outcome),
        decided_by: Some(settlement.by.clone()),
        delivery: settlement.delivery,
        answer: settlement.answer.clone(),
        device: settlement.device.clone(),
        accepted: settlement.accepted,
        cancelled_because: settlement.cancelled_because,
        settled_with: settlement.settled_with.clone(),
        settled_at: Some(now),
        waited_ms: Some(now - open.asked_at),
        ..open.clone()
    };
    ask.assessment.brief.take_if(|brief| brief.state == BriefState::Writing);
    ask
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use sayso_protocol::Outcome;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..ProptestConfig::default() })]

        #[test]
        fn a_request_has_one_ask_which_settles_once_across_restarts(moves in prop::collection::vec((0..5u8, 0..4u8), 1..40)) {
            let folder = tempfile::tempdir().unwrap();
            let start = || {
                let store = Store::open(&folder.path().join("db")).unwrap();
                Ledger::load(store.clone(), Arc::new(Board::new(store))).unwrap()
            };
            let (mut ledger, mut known) = (start(), std::collections::HashMap::<u8, Ask>::new());
            for (turn, (action, request)) in moves.into_iter().enumerate() {
                let key = format!("key {request}");
                let draft = Draft::new(None, Channel::External, &key, Card::approval("same"));
                let ask = ledger.raise(draft, Assessment::default(), Showing::Now).unwrap();
                prop_assert_eq!(&*known.entry(request).or_insert(ask.clone()), &ask);
                match action {
                    0 => ledger = start(),
                    1 | 2 => match ledger.settle(&ask.id, Settlement::unanswered(Outcome::Cancelled, &turn.to_string())) {
                        Ok(settled) => prop_assert_eq!(known.insert(request, settled).unwrap().outcome, None),
                        Err(refusal) => prop_assert_eq!(refusal, Refusal::already_settled(&ask)),
                    },
                    _ => {}
                }
                prop_assert_eq!(ledger.open_asks().count(), known.values().filter(|ask| ask.outcome.is_none()).count());
            }
        }
    }
}
