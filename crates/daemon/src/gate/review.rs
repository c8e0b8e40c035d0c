//! Deciding a waiting card again whenever the config changes, so that a new rule settles what it covers.

use std::sync::Arc;

use sayso_policy::{Decision, Stance};
use sayso_protocol::{Ask, AskId, Assessment, Outcome, ProposedRules};

use super::{
    Gate, card,
    moves::{self, Earlier, First},
    note::{Note, Role},
};
use crate::{asks::OpenAsk, config::Config};

/// What one ask was last decided by.
#[derive(Default)]
pub struct Reviewed {
    config: Option<Arc<Config>>,
    /// The allow rules that spared a part of its call.
    rules: Vec<String>,
}

impl Reviewed {
    /// Stands for an ask whose answer under this config has been tried already.
    pub fn under(config: Arc<Config>) -> Self {
        Self { config: Some(config), rules: Vec::new() }
    }
}

impl Gate {
    /// Settles an ask if a changed config allows or refuses its call, and otherwise keeps its card true. An answer that
    /// cannot be sent now is tried again by the next review.
    pub(super) async fn review(self: &Arc<Self>, id: &AskId, last: &mut Reviewed) {
        let config = self.settings.settled().await;
        if last.config.as_ref().is_some_and(|last| Arc::ptr_eq(last, &config)) {
            return;
        }
        let open = self.asks.ledger().still_open(id).ok().filter(|open| open.claim.is_none()).cloned();
        let Some(open) = open.filter(|open| !self.is_observed(&open.ask)) else { return };
        let (note, session) = (Note::of(&open), self.session(open.ask.session.as_ref()));
        let Some((call, grounds)) = &note.subject else { return };
        let (decision, offered) = config.policy().decide_and_offer(call, self.around(session.as_ref()));
        match moves::at_request(&decision, grounds, Earlier::default()) {
            First::Deny { by, message } => return self.refuse(&open.ask, &by, &message, Outcome::Rejected).await,
            // An ask that format 1 stored does not say why its agent asks.
            _ if open.note.is_null() => {}
            First::Allow(by) => {
                let new_rule = decision.rules.iter().find(|rule| !last.rules.contains(rule));
                return self.allow(&open.ask, new_rule.map_or(by, |rule| format!("rule: {rule}"))).await;
            }
            first => self.bring_up_to_date(&open, reassessed(&open.ask, note.role, &decision, first, offered)),
        }
        *last = Reviewed { config: Some(config), rules: decision.rules };
    }

    fn bring_up_to_date(&self, OpenAsk { ask, .. }: &OpenAsk, now: Assessment) {
        if now != ask.assessment {
            self.asks.ledger().revise(&ask.id, |ask| {
                ask.assessment = Assessment { brief: ask.assessment.brief.take(), ..now };
                card::offer_rules(&mut ask.card, ask.assessment.proposed_rules.as_ref());
            });
        }
    }
}

/// Gives the assessment that an ask has under a new decision.
fn reassessed(ask: &Ask, role: Role, decision: &Decision, first: First, offered: Option<ProposedRules>) -> Assessment {
    let mut it = ask.assessment.clone();
    (it.class, it.effects) = (Some(decision.class), decision.effects.clone());
    // The judge is not asked again, and a held call has a card only for the setting that it names.
    if let First::Show(why) = first
        && decision.stance != Stance::Judge
        && (why.is_some() || role != Role::Held)
    {
        it.policy = why;
    }
    // Somebody may be answering the card as it was, so an option never comes to save more than it first said.
    let shown = it.proposed_rules.take();
    it.proposed_rules = offered.zip(shown).filter(|(new, shown)| is_within(new, shown)).map(|(new, _)| new);
    it
}

fn is_within(new: &ProposedRules, shown: &ProposedRules) -> bool {
    let is_same_kind = (&new.project, new.unsandboxed) == (&shown.project, shown.unsandboxed);
    is_same_kind && new.allow.iter().all(|rule| shown.allow.contains(rule))
}
