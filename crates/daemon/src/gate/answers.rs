//! Routing an answer to its ask, and saving the rules that it may bring.

use std::sync::Arc;

use sayso_protocol::{Answer, Ask, ErrorCode, Outcome, Refusal, RuleEntry, RuleList, option};

use crate::{asks::Given, config::edit::Change, gate::Gate};

impl Gate {
    /// In a task of its own, so that a caller who hangs up cannot leave an answer half done, or its rule unsaved.
    pub async fn answer(self: &Arc<Self>, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let (gate, reference) = (self.clone(), reference.to_string());
        let answering = tokio::spawn(async move { gate.answer_and_save_rules(&reference, answer, by).await });
        answering.await.map_err(Refusal::internal)?
    }

    async fn answer_and_save_rules(&self, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let ask = self.asks.ledger().find_ask(reference)?;
        self.asks.ledger().still_open(&ask.id)?;
        if ask.card.options.is_empty() {
            return Err(Refusal::new(ErrorCode::Forbidden, "this session is only observed; answer in its terminal"));
        }
        let rules = rules_to_save(&ask, &answer.option.to_lowercase());
        if rules.is_empty() {
            return self.asks.answer(&ask, Given { answer, by, outcome: None }).await;
        }
        // Tried first, so that nothing is allowed on the promise of a rule that cannot be saved.
        self.settings.check_edit(Change::Add, &rules)?;
        let settled = self.asks.answer(&ask, Given { answer, by, outcome: Some(Outcome::AllowedAlways) }).await?;
        let unsaved = |refusal: Refusal| {
            Refusal::internal(format!("it is allowed once, but its rule is not saved: {}", refusal.message))
        };
        self.settings.edit_rules(Change::Add, &rules).map(|()| settled).map_err(unsaved)
    }
}

fn rules_to_save(ask: &Ask, chosen: &str) -> Vec<RuleEntry> {
    let saves = matches!(chosen, option::RULE_PROJECT | option::RULE_GLOBAL);
    let Some(proposed) = ask.assessment.proposed_rules.as_ref().filter(|_| saves) else { return Vec::new() };
    let project = (chosen == option::RULE_PROJECT).then(|| proposed.project.clone());
    proposed
        .allow
        .iter()
        .map(|rule| RuleEntry { list: RuleList::Allow, rule: rule.clone(), project: project.clone() })
        .collect()
}
