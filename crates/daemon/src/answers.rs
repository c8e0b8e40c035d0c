//! Routing an answer to its ask, and saving the rules that it may bring.

use std::sync::Arc;

use sayso_protocol::{Answer, Ask, Channel, ErrorCode, Outcome, Refusal, RuleEntry, RuleList, option};

use crate::{
    Daemon,
    config::edit::{self, Change},
    lock,
    store::Claim,
    supervisor::Command,
};

impl Daemon {
    /// In a task of its own, so that a caller who hangs up cannot leave an answer half done, or its rule unsaved.
    pub(crate) async fn answer(self: &Arc<Self>, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let (daemon, reference) = (self.clone(), reference.to_string());
        let answering = tokio::spawn(async move { daemon.answer_and_save_rules(&reference, answer, by).await });
        answering.await.map_err(Refusal::internal)?
    }

    async fn answer_and_save_rules(&self, reference: &str, answer: Answer, by: String) -> Result<Ask, Refusal> {
        let ask = self.ledger().find_ask(reference)?;
        self.ledger().still_open(&ask.id)?;
        if ask.card.options.is_empty() {
            return Err(Refusal::new(ErrorCode::Forbidden, "this session is only observed; answer in its terminal"));
        }
        let rules = rules_to_save(&ask, &answer.option.to_lowercase());
        if rules.is_empty() {
            return self.answer_as(&ask, answer, by, None).await;
        }
        // Tried first, so that nothing is allowed on the promise of a rule that cannot be saved.
        edit::edited(&self.paths.config_file(), Change::Add, &rules).map_err(unusable)?;
        let settled = self.answer_as(&ask, answer, by, Some(Outcome::AllowedAlways)).await?;
        let unsaved = |refusal: Refusal| {
            Refusal::internal(format!("it is allowed once, but its rule is not saved: {}", refusal.message))
        };
        self.edit_rules(Change::Add, &rules).map(|()| settled).map_err(unsaved)
    }

    /// `outcome` is recorded in place of the answer's own, if this answer is the one that counts.
    pub(crate) async fn answer_as(
        &self,
        ask: &Ask,
        answer: Answer,
        by: String,
        outcome: Option<Outcome>,
    ) -> Result<Ask, Refusal> {
        let attempt = sayso_system::random_hex(8).map_err(Refusal::internal)?;
        let claim = Claim { checked: ask.card.check(&answer)?, answer, by, attempt, outcome };
        let Some(session) = ask.session.as_ref().filter(|_| ask.channel != Channel::External) else {
            return self.answer_external(&ask.id, claim).await;
        };
        let answered = self.command(session, |reply| Command::Answer { ask: ask.id.clone(), claim, reply }).await;
        // A session that ended meanwhile has settled the ask.
        answered.or_else(|refusal| match refusal.code {
            ErrorCode::NotRunning => self.ledger().still_open(&ask.id).and(Err(refusal)),
            _ => Err(refusal),
        })
    }

    pub(crate) fn edit_rules(&self, change: Change, rules: &[RuleEntry]) -> Result<(), Refusal> {
        // The lock keeps out other edits of ours, and the refresh waits for one of the user's.
        let (file, mut live) = (self.paths.config_file(), lock(&self.live));
        live.refresh();
        edit::replace(&file, &edit::edited(&file, change, rules).map_err(unusable)?).map_err(Refusal::internal)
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

fn unusable(error: anyhow::Error) -> Refusal {
    Refusal::bad_request(format!("{error:#}"))
}
