//! What is heard of a call after its start, and what that adds to the log of decisions.

use anyhow::Result;
use sayso_agents::{CallEnd, Ending};
use sayso_protocol::{Action, Assessment, CallId, CallState, Card, Channel, Class, Hint, Outcome, SessionId, ToolCall};
use serde::{Deserialize, Serialize};

use super::{
    Calls, Record,
    finding::{self, asks_of, saved},
};
use crate::{
    asks::{Draft, Settlement},
    gate::{
        card,
        moves::{AGENT, DESK},
        note::{Note, Role},
    },
    lock,
    store::Store,
};

/// What a hook says of a call, to the daemon or in a file for the next one.
#[derive(Serialize, Deserialize)]
pub struct News {
    #[serde(flatten)]
    pub record: Record,
    /// How the log would show the call. One that only converses is kept out of the log unless it is refused.
    card: Option<Card>,
}

impl News {
    pub fn new(record: Record, call: &ToolCall) -> Self {
        let may_be_logged = record.has_run() && !matches!(call.action, Action::Converse { .. });
        Self { card: (may_be_logged || record.entry.state == CallState::Refused).then(|| card::for_call(call)), record }
    }
}

impl Calls {
    /// Notes that a call has run, and gives its record.
    pub(in crate::gate) fn finish(&self, news: News) -> Record {
        let heard = news.record.clone();
        self.take_in(&self.caught_up(&heard.session), news).unwrap_or_else(|error| {
            tracing::error!("a call of session {} is not recorded: {error:#}", heard.session);
            heard
        })
    }

    pub(super) fn take_in(&self, store: &Store, News { record, card }: News) -> Result<Record> {
        let is_refusal = record.entry.state == CallState::Refused;
        let record = finding::take_in(store, record)?;
        self.tell_asks(store, &record);
        // Only at its end is it certain that the agent had no question of its own about a call.
        let was_spared = record.has_run() && record.is_spared && asks_of(store, &record).is_empty();
        if let (Some(card), Some(by), true) = (card, &record.entry.decided_by, is_refusal || was_spared) {
            let outcome = match by.as_str() {
                _ if was_spared => Outcome::AllowedOnce,
                "timeout" | "unattended" => Outcome::Unavailable,
                _ => Outcome::Rejected,
            };
            self.log(&record, card, outcome, by, Vec::new());
        }
        Ok(record)
    }

    /// Notes how a call ended by the agent's own record. `class` gives the class of one that was rewritten.
    pub(in crate::gate) fn end(
        &self,
        session: &SessionId,
        end: CallEnd,
        class: impl FnOnce(&ToolCall) -> Class,
    ) -> Option<Record> {
        let store = self.caught_up(session);
        let mut record = finding::named(&store, session, &end.call, end.at)?;
        let asks = asks_of(&store, &record);
        // An agent also writes down what sayso has refused, which the ask says better.
        if asks.iter().any(|asked| asked.is_refused()) {
            return Some(record);
        }
        match end.ending {
            Ending::Stopped => record.settle(CallState::Refused, AGENT),
            Ending::RefusedAtDesk => record.settle(CallState::Refused, DESK),
            Ending::Dropped => record.settle(CallState::Cancelled, AGENT),
            Ending::Ran { failed, rewritten } => {
                if let Some(call) = rewritten {
                    record = record.changed_to(Record::new(session, "", &call, class(&call), 0));
                }
                record.entry.state = if failed { CallState::Failed } else { CallState::Ran };
                record.entry.decided_by.get_or_insert(AGENT.into());
            }
        }
        let record = saved(&store, record);
        self.tell_asks(&store, &record);
        Some(record)
    }

    pub(in crate::gate) fn infer_desk_answer(&self, call: &CallId) {
        self.find(call).iter().for_each(|record| self.tell_asks(&lock(&self.store), record));
    }

    /// Tells the call's asks whether the desk said yes or no, if the call's end shows that.
    fn tell_asks(&self, store: &Store, record: &Record) {
        if let Some(accepted) = record.desk_answer() {
            let asks = asks_of(store, record);
            // Each answer before the last was a yes, or the agent would not have asked again.
            for (asked, later) in asks.iter().rev().zip(0..) {
                self.asks.ledger().note_desk_answer(&asked.id, accepted || later > 0);
            }
        }
    }

    /// Puts in the log a decision that needed no card.
    pub(in crate::gate) fn log(&self, record: &Record, card: Card, outcome: Outcome, by: &str, hints: Vec<Hint>) {
        let assessment =
            Assessment { class: Some(record.entry.class), policy: Some(by.into()), hints, ..Assessment::default() };
        let draft = Draft {
            call: Some(record.entry.id.clone()),
            note: Note::new(Role::Logged, None).to_value(),
            ..Draft::new(Some(&record.session), Channel::Native, &format!("{} logged", record.key), card)
        };
        let settlement = Settlement::unanswered(outcome, by);
        if let Err(refusal) = self.asks.ledger().enter_settled(draft, assessment, settlement, record.entry.at) {
            tracing::error!("a decision is missing from the log: {refusal}");
        }
    }
}
