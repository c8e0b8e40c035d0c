//! What a session has used over all its runs, and what that has cost.

use std::path::PathBuf;

use sayso_agents::Spending;
use sayso_protocol::{FeedKind, Session, SessionId, Usage};

use super::{Gate, budget::budget_warning};
use crate::config::edit;

/// This file in the session's folder holds what the session had used when it was last resumed.
const EARLIER_USAGE: &str = "earlier-usage.json";

impl Gate {
    pub(super) fn keep_earlier_usage(&self, session: &Session) -> anyhow::Result<()> {
        edit::replace(&self.earlier_usage_file(&session.id), &serde_json::to_string(&session.usage)?)
    }

    /// Prices the agent's own figures, and warns once when they come near a ceiling.
    pub(super) fn record_usage(&self, id: &SessionId, spending: &Spending) {
        let earlier = spending.is_since_launch.then(|| self.earlier_usage(id)).flatten().unwrap_or_default();
        let (config, mut warning, mut unpriced_model) = (self.settings.now(), None, None);
        self.roster.update(id, |session| {
            let priced = config.prices.estimate(spending, session.model.as_deref());
            let usage = together(earlier, priced.usage);
            // A new connection may not have found every transcript yet.
            if usage.steps < session.usage.steps {
                return;
            }
            session.context = spending.context;
            if !spending.plan_limits.is_empty() {
                session.plan_limits.clone_from(&spending.plan_limits);
            }
            let warned = budget_warning(session).is_some();
            (session.usage, unpriced_model) = (usage, priced.unpriced_model);
            let now = budget_warning(session);
            warning = now.clone().filter(|_| !warned);
            session.warning = now.or(session.warning.take());
        });
        self.ceiling(id, |ceiling| ceiling.unpriced_model = unpriced_model);
        warning.iter().for_each(|warning| self.board.add_to_feed(id, FeedKind::Budget, warning));
    }

    fn earlier_usage(&self, id: &SessionId) -> Option<Usage> {
        serde_json::from_slice(&std::fs::read(self.earlier_usage_file(id)).ok()?).ok()
    }

    fn earlier_usage_file(&self, id: &SessionId) -> PathBuf {
        self.disk.paths.session_folder(&id.0).join(EARLIER_USAGE)
    }
}

/// Adds up two runs. The dollars are unknown if the latest run has output that could not be priced.
fn together(earlier: Usage, latest: Usage) -> Usage {
    let is_unpriced = latest.cost_usd.is_none() && latest.output_tokens > Some(0);
    let both = crate::usage::sum(earlier, latest);
    if is_unpriced { Usage { cost_usd: None, cost_estimated: false, ..both } } else { both }
}
