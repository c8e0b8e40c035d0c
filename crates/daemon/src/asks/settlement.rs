//! Deciding an ask's outcome from what the agent showed. A reply that was sent proves nothing by itself.

use sayso_agents::{Fate, Record};
use sayso_protocol::{Answer, AskId, Cancellation, CheckedAnswer, Delivery, Outcome};

use super::Claim;

#[derive(Clone, Debug, PartialEq)]
pub struct Settlement {
    pub outcome: Outcome,
    pub by: String,
    pub delivery: Option<Delivery>,
    pub answer: Option<Answer>,
    pub device: Option<String>,
    /// Whether the answer at the agent's own dialog was yes.
    pub accepted: Option<bool>,
    pub cancelled_because: Option<Cancellation>,
    pub settled_with: Option<AskId>,
}

impl Settlement {
    pub fn unanswered(outcome: Outcome, by: &str) -> Self {
        Self {
            outcome,
            by: by.into(),
            delivery: None,
            answer: None,
            device: None,
            accepted: None,
            cancelled_because: None,
            settled_with: None,
        }
    }

    pub fn at_desk(accepted: Option<bool>) -> Self {
        Self { accepted, ..Self::unanswered(Outcome::AnsweredElsewhere, "desk") }
    }

    pub fn cancelled(why: Cancellation) -> Self {
        let by = match why {
            Cancellation::SessionKilled => "user",
            Cancellation::Replaced => "sayso",
            Cancellation::Withdrawn
            | Cancellation::Expired
            | Cancellation::TurnEnded
            | Cancellation::SessionLost
            | Cancellation::SessionEnded => "agent",
        };
        Self { cancelled_because: Some(why), ..Self::unanswered(Outcome::Cancelled, by) }
    }

    pub fn withdrawn() -> Self {
        Self::cancelled(Cancellation::Withdrawn)
    }

    /// Gives the settlement for a session that the user is stopping, whose requests close without anybody's answer.
    pub fn in_stopped_session(self) -> Self {
        match (self.outcome, self.accepted) {
            (Outcome::Cancelled, _) | (Outcome::AnsweredElsewhere, None) => {
                Self::cancelled(Cancellation::SessionKilled)
            }
            _ => self,
        }
    }

    pub fn of_claim(claim: &Claim, delivery: Delivery) -> Self {
        Self {
            delivery: Some(delivery),
            answer: Some(claim.answer.clone()),
            device: claim.device.clone(),
            ..Self::unanswered(claim.outcome.unwrap_or(claim.checked.outcome()), &claim.by)
        }
    }

    /// Gives the outcome of a request that sayso did not answer, once it has one.
    pub fn of_fate(fate: Fate) -> Option<Self> {
        Some(match fate {
            Fate::Unknown => return None,
            Fate::Withdrawn => Self::withdrawn(),
            Fate::Closed(Record::Expired) => Self::cancelled(Cancellation::Expired),
            Fate::Closed(Record::Awaited | Record::NotKept) => Self::at_desk(None),
            // sayso sent nothing, so the hook was one of the user's own.
            Fate::Closed(Record::DecidedByHook { accepted }) => {
                Self { by: "agent".into(), ..Self::at_desk(Some(accepted)) }
            }
            Fate::Closed(
                Record::Decided { accepted } | Record::DecidedAtDesk { accepted } | Record::Swept { accepted },
            ) => Self::at_desk(Some(accepted)),
        })
    }

    /// Gives the outcome of a request that sayso answered. `contested` says that a desk key may have come first.
    /// It gives `None` while more evidence may come, which `out_of_time` rules out.
    pub fn of_delivery(claim: &Claim, fate: Fate, contested: bool, out_of_time: bool) -> Option<Self> {
        let ours = |delivery| Some(Self::of_claim(claim, delivery));
        let denies = claim.checked.denies();
        // The desk could have given the same plain yes or no, but not the same grant or words.
        let plain = matches!(claim.checked, CheckedAnswer::Once | CheckedAnswer::Deny { .. });
        match fate {
            Fate::Closed(Record::DecidedAtDesk { .. } | Record::Swept { .. } | Record::Expired) => Self::of_fate(fate),
            Fate::Closed(Record::DecidedByHook { accepted }) if accepted != denies => ours(Delivery::Confirmed),
            Fate::Closed(Record::Decided { accepted }) if accepted != denies => {
                ours(if plain || !contested { Delivery::Confirmed } else { Delivery::Unconfirmed })
            }
            Fate::Closed(Record::Decided { .. } | Record::DecidedByHook { .. }) => Self::of_fate(fate),
            Fate::Closed(Record::NotKept) if !contested => ours(Delivery::Confirmed),
            Fate::Closed(Record::NotKept) => ours(Delivery::Unconfirmed),
            Fate::Closed(Record::Awaited) if !contested && !denies => ours(Delivery::Confirmed),
            _ if !out_of_time => None,
            // A refusal would be on record by now, so the command is running.
            Fate::Closed(Record::Awaited) if contested && denies => Some(Self::at_desk(Some(true))),
            Fate::Closed(Record::Awaited) | Fate::Unknown | Fate::Withdrawn => ours(Delivery::Unconfirmed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_case() -> impl Iterator<Item = (CheckedAnswer, Fate, bool, bool, Option<Settlement>)> {
        let decided = [true, false].map(|accepted| [Record::Decided { accepted }, Record::DecidedByHook { accepted }]);
        let records = [Record::Awaited, Record::NotKept, Record::DecidedAtDesk { accepted: true }]
            .into_iter()
            .chain(decided.concat());
        records.map(Fate::Closed).chain([Fate::Unknown, Fate::Withdrawn]).flat_map(|fate| {
            let checked_answers = [
                CheckedAnswer::Once,
                CheckedAnswer::Session,
                CheckedAnswer::Deny { message: None },
                CheckedAnswer::Answers(vec![]),
            ];
            checked_answers.into_iter().flat_map(move |checked| {
                [(false, false), (false, true), (true, false), (true, true)].map(|(contested, out_of_time)| {
                    let claim = Claim {
                        answer: Answer::default(),
                        checked: checked.clone(),
                        by: "cli".into(),
                        device: None,
                        attempt: String::new(),
                        outcome: None,
                    };
                    let settlement = Settlement::of_delivery(&claim, fate, contested, out_of_time);
                    (checked.clone(), fate, contested, out_of_time, settlement)
                })
            })
        })
    }

    #[test]
    fn every_delivery_ends() {
        assert!(every_case().all(|(_, _, _, out_of_time, settlement)| settlement.is_some() || !out_of_time));
    }

    #[test]
    fn no_outcome_contradicts_the_agents_record() {
        for (checked, fate, _, _, settlement) in every_case() {
            if let Fate::Closed(Record::Decided { accepted } | Record::DecidedByHook { accepted }) = fate {
                let settlement = settlement.unwrap();
                let elsewhere = settlement.outcome == Outcome::AnsweredElsewhere;
                assert_eq!(settlement.accepted, elsewhere.then_some(accepted), "{checked:?} {fate:?}");
                assert_eq!(elsewhere, accepted == checked.denies(), "{checked:?} {fate:?}");
            }
        }
    }

    #[test]
    fn a_denial_that_raced_the_desk_counts_only_with_a_record_of_it() {
        for (checked, fate, contested, _, settlement) in every_case() {
            if checked.denies() && contested && fate == Fate::Closed(Record::Awaited) {
                assert_ne!(settlement.map(|settlement| settlement.outcome), Some(Outcome::Rejected));
            }
        }
    }
}
