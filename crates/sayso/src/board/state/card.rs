//! The card that is on the screen, and the keys that lead to its answer.

use sayso_protocol::{Answer, Ask, AskKind, AskOption, Class, MessageUse, option};

use super::{Field, form::Form, guard::Subject};
use crate::board::keys::Key;

/// The second press must come within this time of the first.
const CONFIRM_WITHIN_MS: u64 = 6_000;
/// This many options have a digit.
pub const DIGITS: usize = 9;

pub struct OpenCard {
    pub ask: Ask,
    pub stage: Stage,
    pub scroll: usize,
    /// The ask has ended while the user was typing. The card stays, so that the rest of the typing goes nowhere else.
    pub has_ended: bool,
    /// The wait for a second press has ended by itself, so the next Enter was meant as that press and attaches to nothing.
    has_lapsed: bool,
}

pub enum Stage {
    Reading,
    /// An option that cannot be undone waits for Enter. That is another key than the first, which may be held down.
    Confirming {
        option: AskOption,
        answer: Answer,
        until: u64,
    },
    Writing {
        option: AskOption,
        message: Field,
    },
    Filling(Form),
    /// The answer is on its way. If it fails, the stage from which it came returns.
    Sent(Box<Stage>),
}

/// What came of a key.
pub enum Effect {
    /// It was not meant for the card.
    Passed,
    Taken,
    /// It would have decided something, but the card was not armed.
    TooEarly,
    Refused(String),
    Answer(Answer),
}

impl OpenCard {
    pub fn new(ask: Ask) -> Self {
        Self { ask, stage: Stage::Reading, scroll: 0, has_ended: false, has_lapsed: false }
    }

    pub fn subject(&self) -> Subject {
        let confirming = if let Stage::Confirming { option, .. } = &self.stage { Some(&option.id) } else { None };
        Subject::Card(self.ask.clone().into(), confirming.cloned())
    }

    /// Says whether it takes all keys, as text.
    pub fn is_typed_in(&self) -> bool {
        matches!(self.stage, Stage::Writing { .. } | Stage::Filling(_))
    }

    pub fn expires_at(&self) -> Option<u64> {
        if let Stage::Confirming { until, .. } = self.stage { Some(until) } else { None }
    }

    /// Gives the options that are chosen in the line for a message: those that take one, and those with no digit.
    pub fn written_options(&self) -> Vec<&AskOption> {
        let options = self.ask.card.options.iter().enumerate();
        options.filter(|(index, it)| it.message != MessageUse::None || *index >= DIGITS).map(|(_, it)| it).collect()
    }

    pub fn option(&self, id: &str) -> Option<&AskOption> {
        self.ask.card.options.iter().find(|option| option.id == id)
    }

    pub fn press(&mut self, key: &Key, is_armed: bool, now: u64) -> Effect {
        if self.expires_at().is_some_and(|until| until < now) {
            self.lapse();
        }
        if std::mem::take(&mut self.has_lapsed) && *key == Key::Enter {
            return Effect::Refused("That came too late, so nothing was sent. Choose again".into());
        }
        let written: Vec<_> = self.written_options().into_iter().cloned().collect();
        let answer = match (&mut self.stage, key) {
            (Stage::Reading, _) => return self.read(key, is_armed, now),
            (Stage::Sent(_), _) => return Effect::Passed,
            (Stage::Confirming { answer, .. }, Key::Enter) => answer.clone(),
            // Pressing the first key again is no mistake, and no confirmation.
            (Stage::Confirming { option, .. }, _) => {
                let first = option.clone();
                if self.chosen_by(key) != Some(&first) {
                    self.stage = Stage::Reading;
                }
                return Effect::Taken;
            }
            (_, Key::Escape | Key::Control('c')) => {
                self.stage = Stage::Reading;
                return Effect::Taken;
            }
            (Stage::Writing { option, message }, Key::Enter) => {
                Answer { message: (!message.is_blank()).then(|| message.text()), ..bare(option) }
            }
            (Stage::Writing { option, .. }, Key::Tab | Key::Down | Key::BackTab | Key::Up) => {
                let step = if matches!(key, Key::Tab | Key::Down) { 1 } else { written.len().saturating_sub(1) };
                let at = written.iter().position(|it| it == option).unwrap_or(0);
                written.iter().cycle().nth(at + step).into_iter().for_each(|next| *option = next.clone());
                return Effect::Taken;
            }
            (Stage::Writing { message, .. }, _) => {
                message.edit(key);
                return Effect::Taken;
            }
            (Stage::Filling(form), _) => match form.press(key) {
                Some(answers) => Answer { option: option::SUBMIT.into(), message: None, answers },
                None => return Effect::Taken,
            },
        };
        self.send(answer, is_armed, now)
    }

    fn chosen_by(&self, key: &Key) -> Option<&AskOption> {
        match key {
            Key::Char('y') if self.ask.card.kind == AskKind::Approval => self.option(option::ONCE),
            Key::Char('n') => self.option(option::DENY),
            Key::Char(digit @ '1'..='9') => self.ask.card.options.get(digit.to_digit(10)? as usize - 1),
            _ => None,
        }
    }

    fn read(&mut self, key: &Key, is_armed: bool, now: u64) -> Effect {
        let writes = *key == Key::Char('e');
        let chosen = if writes { self.written_options().first().copied() } else { self.chosen_by(key) };
        let Some(option) = chosen.cloned() else { return Effect::Passed };
        if !is_armed {
            return Effect::TooEarly;
        }
        self.stage = match option.message {
            _ if option.id == option::SUBMIT => Stage::Filling(Form::new(self.ask.card.questions.clone())),
            MessageUse::Required => Stage::Writing { option, message: Field::default() },
            _ if writes => Stage::Writing { option, message: Field::default() },
            _ => return self.send(bare(&option), is_armed, now),
        };
        Effect::Taken
    }

    fn send(&mut self, answer: Answer, is_armed: bool, now: u64) -> Effect {
        if self.has_ended {
            return Effect::Refused("This ask has ended, so nothing was sent".into());
        }
        if !is_armed {
            return Effect::TooEarly;
        }
        let denies = match self.ask.card.check(&answer) {
            Ok(checked) => checked.denies(),
            Err(refusal) => return Effect::Refused(refusal.message),
        };
        let is_grave =
            self.ask.assessment.class == Some(Class::Irreversible) && self.ask.card.kind == AskKind::Approval;
        let stage = match (std::mem::replace(&mut self.stage, Stage::Reading), self.option(&answer.option)) {
            (Stage::Confirming { .. }, _) => Stage::Reading,
            (_, Some(option)) if is_grave && !denies => {
                self.stage = Stage::Confirming { option: option.clone(), answer, until: now + CONFIRM_WITHIN_MS };
                return Effect::Taken;
            }
            (stage, _) => stage,
        };
        self.stage = Stage::Sent(stage.into());
        Effect::Answer(answer)
    }

    pub fn lapse(&mut self) {
        self.has_lapsed |= self.expires_at().is_some();
        self.stop_confirming();
    }

    pub fn stop_confirming(&mut self) {
        if let Stage::Confirming { .. } = self.stage {
            self.stage = Stage::Reading;
        }
    }

    /// Makes the card answerable again after its answer has failed.
    pub fn take_back(&mut self) {
        if let Stage::Sent(before) = &mut self.stage {
            self.stage = std::mem::replace(before, Stage::Reading);
        }
    }
}

fn bare(option: &AskOption) -> Answer {
    Answer { option: option.id.clone(), ..Answer::default() }
}
