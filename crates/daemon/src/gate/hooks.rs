//! The hooks before and after each tool call, which see it whether or not the agent would ask.

use std::sync::Arc;

use sayso_agents::{HookPower, Steer};
use sayso_policy::{Decision, Stance};
use sayso_protocol::{Action, Assessment, CallState, Channel, FeedKind, Hint, Outcome, ToolCall};
use sayso_shell::Script;

use super::{
    Gate,
    calls::{Arrival, Record},
    card, hints,
    moves::{self, AGENT, Judgement, Stop},
    note::{Note, Role},
    release::Departure,
};
use crate::{
    asks::{Draft, Settlement},
    config::Config,
    sessions::Hooked,
};

/// Leave for a call to go on from its hook.
struct Passage {
    /// The decider, for the record.
    by: String,
    /// What the hook says to the agent.
    steer: Option<Steer>,
}

impl Gate {
    pub(super) async fn before_call(self: &Arc<Self>, hooked: &Hooked) -> Option<Steer> {
        let (session, call, config) = (&hooked.session, &hooked.event.call, self.settings.settled().await);
        let decision = config.policy().decide(call, self.around(Some(session)));
        let (record, arrival) = self.calls.arrive(hooked, decision.class);
        match arrival {
            Arrival::New => self.board.add_to_feed(&session.id, FeedKind::Tool, &record.entry.subject()),
            Arrival::Repeat if decision.stance != Stance::Deny => return None,
            Arrival::Repeat | Arrival::Reconnected => {}
        }
        let _unless_settled = self.calls.cancel_on_drop(&record);
        let released = self.pass(hooked, &config, &decision, &record).await.and_then(|Passage { by, steer }| {
            let is_spared = matches!(steer, Some(Steer::Allow(_))) || decision.stance == Stance::Judge && by != AGENT;
            self.release(&Departure { record: &record, by, is_spared, hook_started_ms: Some(hooked.started_ms) })?;
            Ok(steer)
        });
        released.unwrap_or_else(|Stop { by, message }| {
            let state = if by == AGENT { CallState::Cancelled } else { CallState::Refused };
            self.calls.update(&record, |record| record.settle(state, &by));
            Some(Steer::Refuse(message))
        })
    }

    async fn pass(
        self: &Arc<Self>,
        hooked: &Hooked,
        config: &Config,
        decision: &Decision,
        record: &Record,
    ) -> Result<Passage, Stop> {
        let (session, call) = (&hooked.session, &hooked.event.call);
        let left = |steer| Ok(Passage { by: AGENT.into(), steer });
        if session.options.observe {
            return left(None);
        }
        if decision.stance == Stance::Deny {
            let by = decision.decider();
            self.log_decision(record, call, Outcome::Rejected, &by, hints::for_call(config, call));
            return Err(Stop { by, message: decision.refusal() });
        }
        if session.options.has_ceiling() {
            self.calls.store_waiting(record);
            self.keep_to_budget(&session.id, &hooked.key, Some(hooked)).await?;
        }
        let allowed = |by: String| {
            Ok(Passage { steer: moves::allowing(hooked.power, &by, call, self.around(Some(session))), by })
        };
        let why = match decision.stance {
            // The hook has come back to a new daemon. Its card stands, whatever the config has become.
            _ if self.is_held(hooked) => decision.label(),
            Stance::Agent => return left(None),
            Stance::Allow => return allowed(decision.decider()),
            Stance::Judge => match self.judge_once(config, hooked, decision, record).await {
                Judgement::Allowed(by) => return allowed(by),
                Judgement::Doubted(why) => Some(why),
            },
            Stance::Ask | Stance::Deny => decision.label(),
        };
        // The agent's own dialog is better than a held hook, because the desk can answer it as usual.
        // A one-shot run has no dialog, and takes the hook's wish for one as a refusal.
        if hooked.power == HookPower::Decides && !session.options.yolo && !session.options.one_shot {
            return left(Some(Steer::Ask(format!("sayso: {}", why.unwrap_or_default()))));
        }
        let by = self.hold_call(hooked, config, decision, record, why).await?;
        Ok(Passage { by, steer: None })
    }

    /// Asks the judge, unless an earlier daemon did, and keeps its word for the request that may follow.
    async fn judge_once(&self, config: &Config, hooked: &Hooked, decision: &Decision, record: &Record) -> Judgement {
        if let Some(judgement) = &record.judgement {
            return judgement.clone();
        }
        self.calls.store_waiting(record);
        let card = card::for_call(&hooked.event.call);
        let judgement = self.judge(config, Some(&hooked.session.id), &card, &decision.decider()).await;
        self.calls.update(record, |record| record.judgement = Some(judgement.clone()));
        judgement
    }

    pub(super) fn after_call(&self, Hooked { session, key, event, .. }: &Hooked, failed: bool) -> Option<Steer> {
        let (config, call) = (self.settings.now(), &event.call);
        let class = || config.policy().decide(call, self.around(Some(session))).class;
        let record = self.calls.finish(&session.id, key, call, failed, class);
        // Only now is it certain that the agent had no question of its own about the call.
        if let Some(record) = record.filter(|it| it.is_spared && !matches!(call.action, Action::Converse { .. }))
            && !self.calls.has_asks(&record)
        {
            let by = record.entry.decided_by.as_deref().unwrap_or_default();
            self.log_decision(&record, call, Outcome::AllowedOnce, by, Vec::new());
        }
        let hints = hints::for_call(&config, call);
        for hint in &hints {
            self.board.add_to_feed(&session.id, FeedKind::Hint, &format!("{}: {}", hint.id, hint.text));
        }
        if session.options.observe {
            return None;
        }
        if config.ci.auto && !failed && call.command().is_some_and(|command| Script::parse(command).publishes()) {
            let folder = call.folder.as_ref().map(|folder| folder.to_string_lossy().into());
            tokio::spawn(self.watches.clone().watch_push(session.clone(), folder));
        }
        hints::as_text(&hints).map(Steer::Hint)
    }

    /// Puts in the log a decision that needed no card.
    fn log_decision(&self, record: &Record, call: &ToolCall, outcome: Outcome, by: &str, hints: Vec<Hint>) {
        let assessment =
            Assessment { class: Some(record.entry.class), policy: Some(by.into()), hints, ..Assessment::default() };
        let draft = Draft {
            call: Some(record.entry.id.clone()),
            note: Note::new(Role::Logged, None).to_value(),
            ..Draft::new(
                Some(&record.session),
                Channel::Native,
                &format!("{} logged", record.key),
                card::for_call(call),
            )
        };
        if let Err(refusal) = self.asks.ledger().enter_settled(draft, assessment, Settlement::unanswered(outcome, by)) {
            tracing::error!("a decision is missing from the log: {refusal}");
        }
    }
}
