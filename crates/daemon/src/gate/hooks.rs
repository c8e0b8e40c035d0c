//! The hooks before and after each tool call, which see it whether or not the agent would ask.

use std::sync::Arc;

use sayso_agents::{HookPower, Steer};
use sayso_policy::{Decision, Stance};
use sayso_protocol::{CallState, FeedKind, Outcome};
use sayso_shell::Script;
use sayso_system::clock::unix_ms;

use super::{
    Gate,
    calls::{Arrival, News, Record},
    card, hints,
    moves::{self, AGENT, Judgement, Stop},
    release::Departure,
};
use crate::{config::Config, sessions::Hooked};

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
        let released = async {
            let Passage { by, steer } = self.pass(hooked, &config, &decision, &record).await?;
            let is_spared = matches!(steer, Some(Steer::Allow(_))) || decision.stance == Stance::Judge && by != AGENT;
            self.release(&Departure { record: &record, by, is_spared, hooked: Some(hooked) }).await.map(|()| steer)
        };
        match released.await {
            Ok(steer) => steer,
            Err(Stop { by, message }) => {
                let state = if by == AGENT { CallState::Cancelled } else { CallState::Refused };
                self.calls.update(&record, |record| record.settle(state, &by));
                self.drop_spans(&record, None).await;
                Some(Steer::Refuse(message))
            }
        }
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
            self.calls.log(record, card::for_call(call), Outcome::Rejected, &by, hints::for_call(config, call));
            return Err(Stop { by, message: decision.refusal() });
        }
        if session.options.has_ceiling() {
            self.calls.store_waiting(record);
            self.keep_to_budget(&session.id, &hooked.key, Some(hooked)).await?;
        }
        let allowed = |by: String| Ok(Passage { steer: moves::allowing(hooked.power, &by, decision), by });
        let why = match decision.stance {
            // The hook has come back to a new daemon. Its card stands until somebody or a rule settles it.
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

    pub(super) async fn after_call(
        self: &Arc<Self>,
        Hooked { session, key, event, .. }: &Hooked,
        failed: bool,
    ) -> Option<Steer> {
        let (config, call) = (self.settings.now(), &event.call);
        let class = config.policy().decide(call, self.around(Some(session))).class;
        let mut news = Record::new(&session.id, key, call, class, unix_ms());
        news.settle(if failed { CallState::Failed } else { CallState::Ran }, AGENT);
        self.close_span(session, self.calls.finish(News::new(news, call)), call).await;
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
}
