//! The rules that a `rule-*` answer promises.
//!
//! The promise is stored before the answer is sent, and the rules are saved once that answer has counted. So a crash
//! in between neither loses a rule nor saves one for an answer that came too late.

use std::sync::Arc;

use sayso_protocol::{Answer, Ask, Refusal, RuleEntry, RuleList, option};
use tokio::sync::Notify;

use crate::{
    config::{Settings, edit::Change},
    store::Store,
};

#[derive(Clone)]
pub struct Promises {
    store: Store,
    settings: Arc<Settings>,
    kept: Arc<Notify>,
}

impl Promises {
    pub fn new(store: Store, settings: Arc<Settings>) -> Self {
        Self { store, settings, kept: Arc::default() }
    }

    /// Returns when the next answer's rules have been saved.
    pub(super) async fn next_kept(&self) {
        self.kept.notified().await;
    }

    /// Stores the promise that an answer makes, and says whether it makes one. It refuses rules that cannot be saved.
    pub(super) fn make(&self, ask: &Ask, answer: &Answer) -> Result<bool, Refusal> {
        let rules = rules_of(ask, answer);
        if !rules.is_empty() {
            self.settings.check_edit(Change::Add, &rules)?;
            self.store.promise_rules(&ask.id).map_err(Refusal::internal)?;
        }
        Ok(!rules.is_empty())
    }

    /// Saves the rules of a settled ask for its answerer, who hears of a failure.
    pub(super) async fn keep(&self, ask: &Ask) -> Result<(), Refusal> {
        let saved = self.save(ask).await;
        let _ = self.store.drop_promise(&ask.id);
        saved.map_err(|it| Refusal::internal(format!("it is allowed once, but its rule is not saved: {}", it.message)))
    }

    /// Saves the rules of asks that settled with no answerer waiting. A promise that cannot be kept yet stays.
    pub(super) fn keep_settled(&self) {
        for ask in self.store.settled_asks_with_promises().unwrap_or_default() {
            let promises = self.clone();
            tokio::spawn(async move {
                match promises.save(&ask).await {
                    Ok(()) => drop(promises.store.drop_promise(&ask.id)),
                    Err(refusal) => tracing::error!("the rule of ask {} is not saved yet: {refusal}", ask.id),
                }
            });
        }
    }

    async fn save(&self, ask: &Ask) -> Result<(), Refusal> {
        if let Some(rules) = ask.answer.as_ref().map(|answer| rules_of(ask, answer)).filter(|it| !it.is_empty()) {
            self.settings.edit_rules(Change::Add, &rules).await?;
            self.kept.notify_waiters();
        }
        Ok(())
    }
}

fn rules_of(ask: &Ask, answer: &Answer) -> Vec<RuleEntry> {
    let Some(proposed) = &ask.assessment.proposed_rules else { return Vec::new() };
    let project = match answer.option.to_lowercase().as_str() {
        option::RULE_PROJECT if !proposed.project.is_empty() => Some(proposed.project.clone()),
        option::RULE_GLOBAL => None,
        _ => return Vec::new(),
    };
    let list = if proposed.unsandboxed { RuleList::Unsandboxed } else { RuleList::Allow };
    proposed.allow.iter().map(|rule| RuleEntry { list, rule: rule.clone(), project: project.clone() }).collect()
}
