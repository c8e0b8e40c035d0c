//! Deciding an ask's outcome from what the agent showed. A reply that was sent proves nothing by itself.

use sayso_agents::{Fate, Record};
use sayso_protocol::{Answer, CheckedAnswer, Delivery, Outcome};

use super::Claim;

#[derive(Clone, Debug, PartialEq)]
pub struct Settlement {
    pub outcome: Outcome,
    pub by: String,
    pub delivery: Option<Delivery>,
    pub answer: Option<Answer>,
}

impl Settlement {
    pub fn unanswered(outcome: Outcome, by: &str) -> Self {
        Self { outcome, by: by.into(), delivery: None, answer: None }
    }

    pub fn at_desk() -> Self {
        Self::unanswered(Outcome::AnsweredElsewhere, "desk")
    }

    pub fn withdrawn() -> Self {
        Self::unanswered(Outcome::Cancelled, "agent")
    }

    pub fn of_claim(claim: &Claim, delivery: Delivery) -> Self {
        let answer = Some(claim.answer.clone());
        Self {
            outcome: claim.outcome.unwrap_or(claim.checked.outcome()),
            by: claim.by.clone(),
            delivery: Some(delivery),
            answer,
        }
    }

    /// Gives the outcome of a request that sayso did not answer, once it has one.
    pub fn of_fate(fate: Fate) -> Option<Self> {
        match fate {
            Fate::Unknown => None,
            Fate::Withdrawn | Fate::Closed(Record::Expired) => Some(Self::withdrawn()),
            Fate::Closed(_) => Some(Self::at_desk()),
        }
    }

    /// Gives the outcome of a request that sayso answered. `contested` says that a desk key may have come first.
    /// It gives `None` while more evidence may come, which `out_of_time` rules out.
    pub fn of_delivery(claim: &Claim, fate: Fate, contested: bool, out_of_time: bool) -> Option<Self> {
        let ours = |delivery| Some(Self::of_claim(claim, delivery));
        let denies = claim.checked.denies();
        // The desk could have given the same plain yes or no, but not the same grant or words.
        let plain = matches!(claim.checked, CheckedAnswer::Once | CheckedAnswer::Deny { .. });
        match fate {
            Fate::Closed(Record::DecidedAtDesk { .. } | Record::Swept { .. }) => Some(Self::at_desk()),
            Fate::Closed(Record::Expired) => Some(Self::withdrawn()),
            Fate::Closed(Record::DecidedByHook { accepted }) if accepted != denies => ours(Delivery::Confirmed),
            Fate::Closed(Record::Decided { accepted }) if accepted != denies => {
                ours(if plain || !contested { Delivery::Confirmed } else { Delivery::Unconfirmed })
            }
            Fate::Closed(Record::Decided { .. } | Record::DecidedByHook { .. }) => Some(Self::at_desk()),
            Fate::Closed(Record::NotKept) if !contested => ours(Delivery::Confirmed),
            Fate::Closed(Record::NotKept) => ours(Delivery::Unconfirmed),
            Fate::Closed(Record::Awaited) if !contested && !denies => ours(Delivery::Confirmed),
            _ if !out_of_time => None,
            // A refusal would be on record by now, so the command is running.
            Fate::Closed(Record::Awaited) if contested && denies => Some(Self::at_desk()),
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
                let elsewhere = settlement.unwrap().outcome == Outcome::AnsweredElsewhere;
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
