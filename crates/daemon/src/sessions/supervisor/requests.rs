//! Keeping the session's asks in step with its agent's requests.

use std::{collections::HashMap, sync::Arc};

use sayso_agents::{Fate, Record, Request, Sweep, View};
use sayso_protocol::{AlsoSettled, Ask, Cancellation, Card, Refusal, holder, text::visible_line};

use super::{Supervisor, desk_answers::Untold};
use crate::{
    asks::{Files, OpenAsk, Settlement, sweeps},
    sessions::Sighting,
};

/// What a supervisor knows of its agent's requests.
#[derive(Default)]
pub struct Requests {
    /// Those in the last view.
    waiting: Vec<Request>,
    sweeps: Vec<Sweep>,
    in_stages: bool,
    /// When a key that could answer had last been pressed at the desk, as of just before that view.
    answer_key_ms: Option<u64>,
    /// For the key of each open ask, the card that the agent's adapter gave for it.
    drawn: HashMap<String, Arc<Card>>,
    pub(super) untold: Untold,
}

impl Supervisor<'_> {
    /// Makes the ledger agree with what the agent shows.
    pub(super) async fn reconcile(&mut self) {
        let mut view = self.look().await;
        // The files are stamped before the card is drawn, so a change in between counts as one after it.
        let mut stamps = self.stamp_edits();
        if !stamps.is_empty() {
            stamps.keys().for_each(|key| self.agent.reread(key));
            view = self.look().await;
        }
        for request in self.requests.waiting.clone() {
            self.keep_ask_true(&request, stamps.remove(&request.key)).await;
        }
        let asks = self.own_asks();
        self.record_activity(view).await;
        self.settle_closed(asks).await;
        self.learn_desk_answers().await;
        self.sessions.gate.set_desks(self.id, self.terminal.desks());
        self.update_banner();
    }

    /// Takes the agent's view, and from it whatever is about requests and calls.
    pub(super) async fn look(&mut self) -> View {
        self.requests.answer_key_ms = self.terminal.last_answer_key_ms();
        let mut view = self.agent.view().await;
        self.unsettled = view.unsettled;
        self.requests.in_stages = view.asks_in_stages;
        self.requests.waiting = std::mem::take(&mut view.requests);
        self.requests.sweeps = std::mem::take(&mut view.sweeps);
        view.calls_dropped_ms.into_iter().for_each(|before_ms| self.sessions.gate.drop_calls(self.id, before_ms));
        view.call_ends.drain(..).for_each(|end| self.sessions.gate.clone().end_call(self.id, end));
        view
    }

    /// Stamps the files of each edit that is about to get a card, be that its first or a new one.
    fn stamp_edits(&self) -> HashMap<String, Files> {
        let needs_card =
            |request: &&Request| self.ask_of(&request.key).is_none_or(|open| self.why_untrue(&open, request).is_some());
        let edits = self.requests.waiting.iter().filter(|request| is_edit(request)).filter(needs_card);
        edits.filter_map(|request| Some((request.key.clone(), Files::of(&request.subject.as_ref()?.call)))).collect()
    }

    /// Gives a request its ask, brings that up to date, or replaces it if an answer to it would now mean something else.
    async fn keep_ask_true(&mut self, request: &Request, files: Option<Files>) {
        let also_settles = self.also_settled_by(request);
        let replaces = match self.ask_of(&request.key).map(|open| (self.why_untrue(&open, request), open)) {
            None => None,
            Some((Some(why), open)) => Some((open, why)),
            Some((None, open)) => {
                self.requests.drawn.entry(open.key).or_insert_with(|| request.card.clone());
                if open.claim.is_none() && open.ask.also_settles != also_settles {
                    self.sessions.asks.ledger().set_also_settled(&open.ask.id, &request.card, also_settles);
                }
                return;
            }
        };
        if files.is_none() && is_edit(request) {
            // It has appeared or changed since the files were stamped.
            return self.unsettled = true;
        }
        // Letting go of it makes the agent show a dialog of its own.
        if !request.card.desk_dialog && self.sessions.roster.find(&self.id.0).is_ok_and(|it| it.options.observe) {
            return self.agent.forget(&request.key);
        }
        if let Some((old, _)) = &replaces
            && let Err(refusal) =
                self.sessions.asks.ledger().settle(&old.ask.id, Settlement::cancelled(Cancellation::Replaced))
        {
            return tracing::error!("{refusal}");
        }
        let desk = Some((self.terminal.clone(), self.requests.answer_key_ms));
        let in_stages = self.requests.in_stages;
        let sighting = Sighting { in_stages, files: files.unwrap_or_default(), also_settles, replaces, desk };
        match self.sessions.gate.clone().raise(self.id, request, sighting).await {
            Ok(ask) if ask.outcome.is_none() => {
                drop(self.requests.drawn.insert(request.key.clone(), request.card.clone()))
            }
            Ok(_) => self.agent.forget(&request.key),
            Err(refusal) => tracing::error!("session {} has a request that gets no card: {refusal}", self.id),
        }
    }

    /// Says why an ask that has no answer yet must be replaced, in a sentence for the next card.
    fn why_untrue(&self, open: &OpenAsk, request: &Request) -> Option<String> {
        if open.claim.is_some() {
            return None;
        }
        // The gate reports changed files once they have come to rest, so that a run of writes makes one new card.
        let has_changed = self.is_redrawn(request) && self.sessions.gate.changed_files(open).is_none();
        let changed = has_changed.then(|| "The request has changed since the agent first asked.".into());
        open.outdated.clone().or(changed).or_else(|| self.why_wider(open, |_| !open.unseen))
    }

    /// Says which request one of these options would now run, though the ask's card does not name it.
    pub(super) fn why_wider(&self, open: &OpenAsk, is_meant: impl Fn(&str) -> bool) -> Option<String> {
        let mut also = self.also_settled_by(self.requests.waiting.iter().find(|request| request.key == open.key)?);
        also.retain(|it| is_meant(&it.option));
        let unnamed = sweeps::unnamed(&open.ask.also_settles, &also)?;
        Some(format!("An option would now also run \"{}\".", unnamed.subject))
    }

    fn is_redrawn(&self, Request { key, card, .. }: &Request) -> bool {
        self.requests.drawn.get(key).is_some_and(|drawn| (&drawn.command, &drawn.diff) != (&card.command, &card.diff))
    }

    fn also_settled_by(&self, request: &Request) -> Vec<AlsoSettled> {
        sweeps::of_request(request, &self.requests.waiting, &self.requests.sweeps)
    }

    /// Settles the asks whose requests closed with no answer of sayso's.
    async fn settle_closed(&mut self, asks: Vec<OpenAsk>) {
        let mut swept = Vec::new();
        for open in asks {
            if open.claim.is_some() || self.is_pending(&open.key) {
                continue;
            }
            match self.agent.fate(&open.key, &open.memo).await {
                Fate::Closed(Record::Swept { accepted }) => swept.push((open, accepted)),
                fate => drop(Settlement::of_fate(fate).map(|settlement| self.settle(&open, settlement))),
            }
            // Its fate is still to come, or the state was recorded while it had a card.
            self.unsettled = true;
        }
        // These come last, so that the ask whose answer swept them is on record.
        for (open, accepted) in swept {
            let answered = self.sessions.asks.ledger().just_answered(self.id);
            drop(self.settle(&open, sweeps::settlement(&open.key, accepted, &answered)));
        }
    }

    /// Tells the desk of asks that it has no dialog for.
    fn update_banner(&mut self) {
        let lacks_dialog = |open: &&OpenAsk| !open.ask.card.desk_dialog && !open.unseen;
        let title = self
            .sessions
            .asks
            .ledger()
            .open_asks_of(self.id)
            .find(lacks_dialog)
            .map(|it| visible_line(&it.ask.card.title));
        let text = title
            .map(|title| format!("sayso: {} then a to answer: {title}", self.sessions.settings.now().attach.prefix));
        if self.banner.as_ref() != Some(&text) {
            self.banner = Some(text.clone());
            self.terminal.instruct(holder::Instruction::Banner { text });
        }
    }

    pub(super) fn own_asks(&self) -> Vec<OpenAsk> {
        self.sessions.asks.ledger().open_asks_of(self.id).filter(|open| is_own(open)).cloned().collect()
    }

    pub(super) fn ask_of(&self, key: &str) -> Option<OpenAsk> {
        self.sessions.asks.ledger().open_asks_of(self.id).find(|open| is_own(open) && open.key == key).cloned()
    }

    pub(super) fn has_card_for_a_dialog(&self) -> bool {
        self.sessions.asks.ledger().open_asks_of(self.id).any(|open| is_own(open) && open.ask.card.desk_dialog)
    }

    pub(super) fn is_pending(&self, key: &str) -> bool {
        self.requests.waiting.iter().any(|request| request.key == key)
    }

    pub(super) fn settle(&mut self, open: &OpenAsk, settlement: Settlement) -> Result<Ask, Refusal> {
        self.agent.forget(&open.key);
        self.requests.drawn.remove(&open.key);
        let settled = self.sessions.asks.ledger().settle(&open.ask.id, settlement);
        settled.iter().for_each(|ask| self.await_desk_answer(open, ask));
        settled.inspect_err(|refusal| tracing::error!("{refusal}"))
    }
}

/// Says whether the ask came from the session's agent, not from a program inside the session.
fn is_own(open: &OpenAsk) -> bool {
    open.ask.channel != sayso_protocol::Channel::External
}

fn is_edit(request: &Request) -> bool {
    request.subject.as_ref().is_some_and(|it| matches!(it.call.action, sayso_protocol::Action::Edit { .. }))
}
