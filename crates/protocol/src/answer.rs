//! Checking an answer against the card it was given for.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AskKind, AskOption, Card, MessageUse, Outcome, Question, Refusal, option, text::check_message};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The id of one of the ask's options.
    pub option: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// With `submit`: for each question in order, the labels picked or free text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Vec<String>>,
}

/// What a checked answer tells the agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckedAnswer {
    Once,
    Session,
    Always,
    Deny {
        message: Option<String>,
    },
    /// One list for each question.
    Answers(Vec<Vec<String>>),
}

impl CheckedAnswer {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Once => Outcome::AllowedOnce,
            Self::Session => Outcome::AllowedSession,
            Self::Always => Outcome::AllowedAlways,
            Self::Deny { .. } => Outcome::Rejected,
            Self::Answers(_) => Outcome::Answered,
        }
    }

    pub fn denies(&self) -> bool {
        matches!(self, Self::Deny { .. })
    }
}

impl Card {
    pub fn check(&self, answer: &Answer) -> Result<CheckedAnswer, Refusal> {
        let chosen = self.option(&answer.option)?;
        let message = answer.message.clone().filter(|text| !text.trim().is_empty());
        match (chosen.message, &message) {
            (MessageUse::None, Some(_)) => {
                return Err(Refusal::bad_request(format!("option \"{}\" carries no message; leave it out", chosen.id)));
            }
            (MessageUse::Required, None) => {
                return Err(Refusal::bad_request(format!("option \"{}\" needs a message with the answer", chosen.id)));
            }
            (_, Some(text)) => check_message(text)?,
            (_, None) => {}
        }
        if chosen.id != option::SUBMIT && !answer.answers.is_empty() {
            return Err(Refusal::bad_request("answers go only with the option \"submit\""));
        }
        Ok(match (self.kind, chosen.id.as_str()) {
            (_, option::DENY) | (AskKind::Approval, option::SKIP_ALL | option::NEVER) => {
                CheckedAnswer::Deny { message }
            }
            (AskKind::Approval, option::ONCE | option::ALL | option::RULE_PROJECT | option::RULE_GLOBAL) => {
                CheckedAnswer::Once
            }
            (AskKind::Approval, option::SESSION) => CheckedAnswer::Session,
            (AskKind::Approval, option::ALWAYS) => CheckedAnswer::Always,
            (_, option::SUBMIT) => CheckedAnswer::Answers(self.filled_form(&answer.answers)?),
            _ => CheckedAnswer::Answers(vec![vec![message.unwrap_or_else(|| chosen.label.clone())]]),
        })
    }

    fn option(&self, id: &str) -> Result<&AskOption, Refusal> {
        self.options.iter().find(|option| option.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
            let offered: Vec<_> =
                self.options.iter().map(|option| format!("{} ({})", option.id, option.label)).collect();
            Refusal::bad_request(format!("this ask has no option \"{id}\"; choose one of: {}", offered.join(", ")))
        })
    }

    fn filled_form(&self, answers: &[Vec<String>]) -> Result<Vec<Vec<String>>, Refusal> {
        if answers.len() != self.questions.len() {
            let (given, asked) = (answers.len(), self.questions.len());
            return Err(Refusal::bad_request(format!("{given} of {asked} questions are answered; answer each one")));
        }
        for (number, (question, picks)) in (1..).zip(self.questions.iter().zip(answers)) {
            if let Some(problem) = problem_with(question, picks) {
                return Err(Refusal::bad_request(format!("question {number} {problem}")));
            }
            picks.iter().try_for_each(|pick| check_message(pick))?;
        }
        Ok(answers.to_vec())
    }
}

fn problem_with(question: &Question, picks: &[String]) -> Option<&'static str> {
    let offered = |pick: &String| question.choices.iter().any(|choice| choice.label == *pick);
    if picks.is_empty() {
        Some("needs an answer")
    } else if picks.len() > 1 && !question.multiple {
        Some("takes only one answer")
    } else if !question.free_text && !picks.iter().all(offered) {
        Some("takes only its own choices, by label")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Choice;

    fn question(multiple: bool, free_text: bool) -> Question {
        let choices = ["once", "Blue"].map(|label| Choice { label: label.into(), detail: None }).to_vec();
        Question { header: None, text: "Which?".into(), choices, multiple, free_text }
    }

    fn answer(option: &str, message: Option<&str>, answers: &[&[&str]]) -> Answer {
        let answers = answers.iter().map(|picks| picks.iter().map(|pick| pick.to_string()).collect()).collect();
        Answer { option: option.into(), message: message.map(Into::into), answers }
    }

    #[test]
    fn a_grant_that_was_not_offered_is_refused() {
        assert!(Card::approval("x").check(&answer("always", None, &[])).is_err());
    }

    #[test]
    fn a_message_is_never_dropped_silently() {
        assert!(Card::approval("x").check(&answer("once", Some("but careful"), &[])).is_err());
    }

    #[test]
    fn a_choice_labelled_like_a_grant_is_only_an_answer() {
        let checked = Card::asking(vec![question(false, true)]).check(&answer("1", None, &[]));
        assert_eq!(checked, Ok(CheckedAnswer::Answers(vec![vec!["once".into()]])));
    }

    #[test]
    fn a_form_takes_only_complete_and_offered_answers() {
        let card = Card::asking(vec![question(false, false), question(true, true)]);
        let submit = |answers| card.check(&answer("submit", None, answers));
        assert!(submit(&[&["Blue"], &["Blue", "my own"]]).is_ok());
        assert!(submit(&[&["Blue"]]).is_err());
        assert!(submit(&[&["Blue"], &[]]).is_err());
        assert!(submit(&[&["Blue", "once"], &["Blue"]]).is_err());
        assert!(submit(&[&["my own"], &["Blue"]]).is_err());
    }
}
