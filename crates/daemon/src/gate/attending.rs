//! Seeing an open ask to its end: answering it where the user's config says so, and refusing it once it is overdue.

use std::{sync::Arc, time::Duration};

use sayso_policy::Unattended;
use sayso_protocol::{Answer, Ask, BriefState, Cancellation, Channel, ErrorCode, MessageUse, Outcome, Refusal, option};
use sayso_system::clock::monotonic_ms;

use super::{
    Gate,
    moves::{self, Earlier, First, Judgement, NOBODY},
    note::{Note, Role},
    review::Reviewed,
};
use crate::{
    asks::{Given, OpenAsk, Settlement},
    config::Config,
};

/// How often an open ask's files are read again, and the config too, since a change to it may settle the ask.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// How often sayso begins to type an answer of its own before it leaves the ask to a person.
const TYPING_TRIES: usize = 3;

impl Gate {
    /// Takes over the asks that an earlier daemon left open. It may have died before it could answer one itself.
    pub fn take_over(self: &Arc<Self>) {
        self.promises.keep_settled();
        self.take_in_offline_calls();
        let (config, open) = (self.settings.now(), self.asks.ledger().open_asks().cloned().collect::<Vec<_>>());
        if !open.is_empty() {
            self.board.presence.expect_pages();
        }
        for open in open {
            let note = Note::of(&open);
            let first = self.unfinished_move(&config, &open, &note);
            if !matches!(first, First::Show(_)) {
                self.asks.ledger().conceal(&open.ask.id);
            }
            tokio::spawn(self.clone().attend(open.ask, note.opened_ms, first));
        }
    }

    /// Decides a stored ask again. It stays unseen only if it is now denied, or was about to be allowed.
    fn unfinished_move(&self, config: &Config, OpenAsk { ask, .. }: &OpenAsk, note: &Note) -> First {
        let session = self.session(ask.session.as_ref());
        let Some((call, grounds)) = note.subject.as_ref().filter(|_| !self.is_observed(ask)) else {
            return First::Show(None);
        };
        let earlier = match note.allowed_by.clone() {
            allowed_by if note.role == Role::Carried => Earlier { allowed_by, ..Earlier::default() },
            allowed_by => Earlier { judgement: allowed_by.map(Judgement::Allowed), ..Earlier::default() },
        };
        match moves::at_request(&config.policy().decide(call, self.around(session.as_ref())), grounds, earlier) {
            first @ (First::Deny { .. } | First::Carry(_)) => first,
            First::Allow(by) if note.allowed_by.as_ref() == Some(&by) => First::Allow(by),
            First::Allow(_) | First::Judge | First::Show(_) => First::Show(None),
        }
    }

    pub(super) fn is_observed(&self, ask: &Ask) -> bool {
        ask.channel != Channel::External && self.session(ask.session.as_ref()).is_some_and(|it| it.options.observe)
    }

    pub(super) async fn attend(self: Arc<Self>, ask: Ask, opened_ms: u64, first: First) {
        // A card may have been drawn under an earlier config, as when it replaces another or outlives a daemon.
        let is_card = matches!(first, First::Show(_));
        let mut reviewed = if is_card { Reviewed::default() } else { Reviewed::under(self.settings.now()) };
        match first {
            First::Show(_) => {}
            First::Allow(by) | First::Carry(by) => self.allow(&ask, by).await,
            First::Deny { by, message } => self.refuse(&ask, &by, &message, Outcome::Rejected).await,
            First::Judge => {
                let why = ask.assessment.policy.as_deref().unwrap_or_default();
                match self.judge(&self.settings.now(), ask.session.as_ref(), &ask.card, why).await {
                    Judgement::Allowed(by) => self.allow(&ask, by).await,
                    Judgement::Doubted(why) => self.asks.ledger().reassess(&ask.id, |it| it.policy = Some(why)),
                }
            }
        }
        if !self.asks.ledger().reveal(&ask.id) {
            return self.promises.keep_settled();
        }
        self.asks.nudge(ask.session.as_ref());
        tokio::spawn(self.clone().follow_tree(ask.clone()));
        if ask.assessment.brief.as_ref().is_some_and(|brief| brief.state == BriefState::Writing) {
            tokio::spawn(self.clone().write_brief(ask.clone()));
        }
        let note = self.asks.ledger().still_open(&ask.id).map(Note::of);
        let shown = note.map(Note::watched_files).unwrap_or_default();
        let mut last_seen = shown.clone();
        while self.asks.ledger().still_open(&ask.id).is_ok() {
            let before = std::mem::replace(&mut last_seen, shown.now());
            // Files that are still being written would make a new card each time.
            if let Some(why) = shown.change(&last_seen).filter(|_| before == last_seen) {
                self.outdate(&ask, why);
            }
            self.review(&ask.id, &mut reviewed).await;
            if let Some(by) = self.why_overdue(&ask, opened_ms) {
                self.refuse(&ask, by, NOBODY, Outcome::Unavailable).await;
            }
            let _ = tokio::time::timeout(LOOK_AGAIN, self.promises.next_kept()).await;
        }
        self.promises.keep_settled();
    }

    /// Has an ask replaced, because its card is no longer true. One that has an answer on its way stays.
    pub(super) fn outdate(&self, ask: &Ask, why: String) {
        let mut ledger = self.asks.ledger();
        match ledger.still_open(&ask.id).ok().filter(|open| open.claim.is_none()).map(OpenAsk::is_daemons_own) {
            // Whoever holds the call opens the next ask.
            Some(true) => drop(ledger.settle(&ask.id, Settlement::cancelled(Cancellation::Replaced))),
            Some(false) => ledger.mark_outdated(&ask.id, why),
            None => {}
        }
        drop(ledger);
        self.asks.nudge(ask.session.as_ref());
    }

    fn why_overdue(&self, ask: &Ask, opened_ms: u64) -> Option<&'static str> {
        let (gate, waited) =
            (&self.settings.now().gate, Duration::from_millis(monotonic_ms().saturating_sub(opened_ms)));
        if gate.deadline.is_some_and(|deadline| waited >= deadline.0) {
            return Some("timeout");
        }
        (gate.unattended == Unattended::Refuse && !self.board.presence.is_attended(ask.session.as_ref()))
            .then_some("unattended")
    }

    /// Refuses the open asks that nobody could answer once the daemon is gone, if the config says so.
    pub async fn refuse_before_stopping(&self) {
        if self.settings.now().gate.unattended == Unattended::Refuse {
            let mut open: Vec<_> = self.asks.ledger().open_asks().map(|open| open.ask.clone()).collect();
            open.retain(|ask| !(ask.card.desk_dialog && self.board.presence.has_desk(ask.session.as_ref())));
            let refusals = open.iter().map(|ask| self.refuse(ask, "unattended", NOBODY, Outcome::Unavailable));
            futures_util::future::join_all(refusals).await;
        }
    }

    pub(super) async fn allow(self: &Arc<Self>, ask: &Ask, by: String) {
        let answer = Answer { option: option::ONCE.into(), ..Answer::default() };
        self.despite_redraws(ask, || self.give(ask, Given::new(answer.clone(), by.clone()))).await;
    }

    /// Refuses an ask. One with no way to refuse, such as a menu, stays open.
    pub(super) async fn refuse(&self, ask: &Ask, by: &str, message: &str, outcome: Outcome) {
        let Some(deny) = ask.card.options.iter().find(|it| it.id == option::DENY) else { return };
        // Through the screen a message would start a turn, in which the model could try the same again for ever.
        let message = (deny.message != MessageUse::None && ask.channel != Channel::Screen).then(|| message.into());
        let answer = Answer { option: option::DENY.into(), message, answers: Vec::new() };
        let given = || Given { outcome: Some(outcome), ..Given::new(answer.clone(), by) };
        self.despite_redraws(ask, || self.asks.answer(ask, given())).await;
    }

    /// Answers again if the screen changed before anything was sent. The next try goes to the same dialog, or finds
    /// that it is gone and settles the ask. Either way nobody is called to a card that a setting has decided.
    async fn despite_redraws<F: Future<Output = Result<Ask, Refusal>>>(&self, ask: &Ask, answer: impl Fn() -> F) {
        for _ in 0..TYPING_TRIES {
            let has_changed = answer().await.is_err_and(|refusal| refusal.code == ErrorCode::PromptChanged);
            let is_true = self.asks.ledger().still_open(&ask.id).is_ok_and(|open| open.outdated.is_none());
            if !(has_changed && is_true && ask.channel == Channel::Screen) {
                return;
            }
        }
    }
}
