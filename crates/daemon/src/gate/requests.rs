//! Opening the ask for a request, be that the agent's own or a program's.

use std::sync::Arc;

use sayso_agents::{Grounds, Request, RunningAgent, Subject};
use sayso_policy::Decision;
use sayso_protocol::{Action, Ask, Assessment, Brief, BriefState, Card, Channel, NewAsk, Refusal, Session, SessionId};

use super::{
    Gate, card, hints,
    moves::{self, Earlier, First},
    note::{Note, Role},
};
use crate::{
    asks::{Draft, ExternalRequest, Files, Showing, Waiting, sweeps},
    config::Config,
    sessions::Sighting,
};

const OBSERVED: &str = "observed: answer it in the terminal";

impl Gate {
    pub(super) async fn raise_for_agent(
        self: &Arc<Self>,
        id: &SessionId,
        request: &Request,
        Sighting { in_stages, files, also_settles, replaces, desk }: Sighting,
    ) -> Result<Ask, Refusal> {
        let channel = RunningAgent::channel_of(&request.key);
        if let Some(existing) = self.asks.ledger().bound_ask(Some(id), channel, &request.key)? {
            return Ok(existing);
        }
        let (config, session) = (self.settings.settled().await, self.roster.find(&id.0)?);
        let card = (*request.card).clone();
        let mut draft = Draft { memo: request.memo.clone(), ..Draft::new(Some(id), channel, &request.key, card) };
        let (mut assessment, mut first) = (Assessment::default(), First::Show(None));
        let mut subject = request.subject.as_deref().cloned();
        if let Some(subject) = &mut subject {
            let call = &subject.call;
            let decision = config.policy().decide(call, self.around(Some(&session)));
            let (record, earlier) = match replaces.as_ref().and_then(|(old, _)| old.call.clone()) {
                Some(record) => (record, Earlier::default()),
                None => self.calls.join_request(id, &request.key, call, decision.class, &files, in_stages),
            };
            // A dialog that may have come despite the hook's allow has a cause which the adapter does not know.
            let lacks_allow = || self.calls.find(&record).is_some_and(|it| it.has_hook && !it.is_spared);
            if subject.grounds == Grounds::UnlessAllowed && !lacks_allow() {
                subject.grounds = Grounds::AfterHook;
            }
            draft.call = Some(record);
            if channel == Channel::Screen && replaces.is_some() {
                card::redraw(&mut draft.card, call);
            }
            card::complete(&mut draft.card, call);
            if !session.options.observe {
                first = moves::at_request(&decision, &subject.grounds, earlier);
            }
            assessment = self.assess(&config, Some(&session), &mut draft.card, subject, &decision, &first);
        }
        let about = draft.call.as_ref().zip(subject.as_ref().map(|subject| &subject.call));
        let is_unanswered = || desk.as_ref().is_none_or(|(terminal, then)| terminal.last_answer_key_ms() == *then);
        self.save_for_request(&session, about, is_unanswered).await;
        if let Some((id, call)) = about.filter(|_| first.may_be_card()) {
            assessment.loss = self.foresee(Some(&session), Some(id), call).await;
        }
        if let Some(subject) = subject.as_ref().filter(|_| first.may_be_card()) {
            assessment.undoable = self.is_undoable(Some(id), subject, assessment.class).await;
        }
        if let Some((old, why)) = replaces {
            card::replace(&mut draft, &old.ask.id, why);
        }
        sweeps::explain(&mut draft.card.options, &request.card, &also_settles);
        draft.also_settles = also_settles;
        if session.options.observe {
            draft.card.options.clear();
            assessment = Assessment { policy: Some(OBSERVED.into()), proposed_rules: None, brief: None, ..assessment };
        }
        self.open_ask(draft, assessment, Note { files, ..Note::new(Role::Request, subject.as_ref()) }, first)
    }

    pub async fn raise_for_program(self: &Arc<Self>, id: Option<&SessionId>, new: NewAsk) -> Result<Waiting, Refusal> {
        let (mut draft, patience) = match ExternalRequest::read(id, new)? {
            ExternalRequest::Receipt(key) => {
                return Ok(Waiting { ask: self.asks.take_receipt(id, &key)?, outcome: None });
            }
            ExternalRequest::Ask(draft, patience) => (*draft, patience),
        };
        let (config, session) = (self.settings.settled().await, self.session(id));
        let subject = Subject::shown_on(&draft.card);
        let (mut assessment, mut first) = (Assessment::default(), First::Show(None));
        if let Some(subject) = &subject {
            let decision = config.policy().decide(&subject.call, self.around(session.as_ref()));
            first = moves::at_request(&decision, &subject.grounds, Earlier::default());
            assessment = self.assess(&config, session.as_ref(), &mut draft.card, subject, &decision, &first);
            let is_new = self.asks.ledger().bound_ask(id, draft.channel, &draft.key)?.is_none();
            if is_new && matches!(subject.call.action, Action::Shell(_) | Action::Edit { .. }) {
                let join = |id| {
                    self.calls.join_request(id, &draft.key, &subject.call, decision.class, &Files::default(), false)
                };
                draft.call = id.map(|id| join(id).0);
                if let Some(session) = &session {
                    self.save_for_request(session, draft.call.as_ref().map(|id| (id, &subject.call)), || true).await;
                }
                if first.may_be_card() {
                    assessment.loss = self.foresee(session.as_ref(), draft.call.as_ref(), &subject.call).await;
                    assessment.undoable = self.is_undoable(id, subject, assessment.class).await;
                }
            }
        }
        let gist = |it: &Card| (it.title.clone(), it.command.clone(), it.diff.clone(), it.questions.clone());
        let wanted = gist(&draft.card);
        let ask = self.open_ask(draft, assessment, Note::new(Role::Request, subject.as_ref()), first)?;
        if gist(&ask.card) != wanted {
            return Err(Refusal::bad_request("that key belongs to another request; make a new one for each ask"));
        }
        self.asks.wait_for(ask, patience)
    }

    /// Gives what sayso makes of a call for its card, and adds the options that save a rule.
    pub(super) fn assess(
        &self,
        config: &Config,
        session: Option<&Session>,
        card: &mut Card,
        Subject { call, grounds }: &Subject,
        decision: &Decision,
        first: &First,
    ) -> Assessment {
        let policy = if let First::Show(why) = first { why.clone() } else { decision.label() };
        let hints = hints::for_call(config, call);
        let effects = decision.effects.clone();
        let mut assessment =
            Assessment { class: Some(decision.class), policy, effects, hints, ..Assessment::default() };
        if !first.may_be_card() {
            return assessment;
        }
        // No rule of sayso's would spare a request that the agent insists on.
        if !matches!(grounds, Grounds::Insists(_) | Grounds::Warns(_)) {
            assessment.proposed_rules = config.policy().decide_and_offer(call, self.around(session)).1;
            card::offer_rules(card, assessment.proposed_rules.as_ref());
        }
        assessment.brief = config.briefs.as_ref().map(|it| Brief {
            state: BriefState::Writing,
            text: None,
            error: None,
            model: it.model.clone(),
        });
        assessment
    }

    /// Opens an ask for the request, unless it has one already. One that sayso will settle itself stays unseen.
    pub(super) fn open_ask(
        self: &Arc<Self>,
        mut draft: Draft,
        assessment: Assessment,
        mut note: Note,
        first: First,
    ) -> Result<Ask, Refusal> {
        if let First::Allow(by) | First::Carry(by) = &first {
            note.allowed_by = Some(by.clone());
        }
        if matches!(first, First::Carry(_)) {
            note.role = Role::Carried;
        }
        draft.note = note.to_value();
        let mut ledger = self.asks.ledger();
        if let Some(existing) = ledger.bound_ask(draft.session.as_ref(), draft.channel, &draft.key)? {
            // An answer to a card that names the wrong folder must serve no further request.
            if draft.card.cwd.is_none() || draft.card.cwd == existing.card.cwd {
                ledger.complete(&existing.id, draft);
            }
            return Ok(existing);
        }
        let showing = if matches!(first, First::Show(_)) { Showing::Now } else { Showing::Later };
        let ask = ledger.raise(draft, assessment, showing)?;
        tokio::spawn(self.clone().attend(ask.clone(), note.opened_ms, first));
        Ok(ask)
    }
}
