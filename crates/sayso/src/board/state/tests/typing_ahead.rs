//! Keys at random while cards come and go. What counts as seen is judged by the drawn cells alone.

use std::{cell::Cell, collections::BTreeMap};

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::*;

const NAMES: [&str; 3] = ["a", "b", "c"];
const LEAST_ANSWERS: usize = 20;

#[derive(Clone, Debug)]
enum Step {
    Keys(Vec<Key>),
    Wait(u64),
    /// The ask with this number opens, or changes if it is open. The flag says whether that is drawn at once.
    Raise(usize, bool),
    Settle(usize, bool),
    Resize(u16, u16),
    Uncover,
}

fn step() -> impl Strategy<Value = Step> {
    let mut keys: Vec<_> = "111yyyn2ejkv ?".chars().map(Key::Char).collect();
    keys.extend([Key::Enter, Key::Enter, Key::Tab, Key::Tab, Key::Escape, Key::Focus, Key::Paste("1\r".into())]);
    prop_oneof![
        10 => select(keys.clone()).prop_map(|key| Step::Keys(vec![key])),
        1 => prop::collection::vec(select(keys), 2..4).prop_map(Step::Keys),
        10 => select(vec![30, 300, 599, 600, 600, 2000]).prop_map(Step::Wait),
        3 => (0..8usize, any::<bool>()).prop_map(|(number, draws)| Step::Raise(number, draws)),
        2 => (0..8usize, any::<bool>()).prop_map(|(number, draws)| Step::Settle(number, draws)),
        1 => select(vec![(60, 16), (140, 14), (60, 4)]).prop_map(|(columns, rows)| Step::Resize(columns, rows)),
        1 => Just(Step::Uncover),
    ]
}

/// A witness that knows only the screen, the keys and the clock.
#[derive(Default)]
struct Witness {
    /// Each open ask by its number, as it now is.
    open: BTreeMap<usize, Ask>,
    /// The command that is on the screen, where it is, and since when.
    seen: Option<((String, usize, usize), u64)>,
    last_key_at: u64,
    /// The ask at which a key was last aimed after a quiet look, and how many such keys it has had.
    aimed_at: Option<(String, usize)>,
}

impl Witness {
    fn look(&mut self, rig: &Rig) {
        let command = rig.rows().iter().enumerate().find_map(|(index, row)| {
            let (before, command) = row.split_once("$ ")?;
            Some((command.trim().to_string(), index, before.chars().count()))
        });
        if self.seen.as_ref().map(|(seen, _)| seen) != command.as_ref() {
            self.seen = command.map(|command| (command, rig.now));
        }
    }

    fn steady_command(&self, now: u64) -> Option<&String> {
        self.seen.as_ref().filter(|(_, since)| now - since >= STEADY_AFTER_MS).map(|((command, ..), _)| command)
    }

    /// Notes a key, and says whether it came after a quiet look.
    fn note_key(&mut self, now: u64) -> bool {
        let is_quiet = now - std::mem::replace(&mut self.last_key_at, now) >= STEADY_AFTER_MS;
        let Some(command) = self.steady_command(now).filter(|_| is_quiet).cloned() else { return false };
        let before = self.aimed_at.take().filter(|(aimed, _)| *aimed == command).map_or(0, |(_, count)| count);
        self.aimed_at = Some((command, before + 1));
        true
    }
}

/// Plays the steps, and gives how many answers they led to.
fn play(steps: Vec<Step>) -> Result<usize, TestCaseError> {
    let mut rig = Rig::new(NAMES.map(|name| session(name, SessionState::Idle, 0)).into(), Vec::new());
    rig.terminal.backend_mut().resize(60, 16);
    let (mut witness, mut is_undrawn) = (Witness::default(), true);
    for (index, step) in steps.into_iter().enumerate() {
        let (event, draws) = match step {
            Step::Keys(keys) => {
                let (before, is_aimed) = (rig.answers().len(), witness.note_key(rig.now));
                rig.give(Input::Keys(keys.clone()));
                if let Some((id, answer)) = rig.answers().get(before) {
                    let ask = witness.open.values().find(|ask| ask.id.0 == *id).expect("only an open ask is answered");
                    let (aimed, presses) = witness.aimed_at.clone().expect("a key was aimed at it");
                    let is_grave = ask.assessment.class.is_some() && answer.option == "once";
                    prop_assert_eq!(witness.steady_command(rig.now), ask.card.command.as_ref());
                    prop_assert_eq!(Some(&aimed), ask.card.command.as_ref());
                    prop_assert!(matches!(keys[..], [Key::Char(_) | Key::Enter]));
                    // Only the Enter that ends a message may follow typing at once.
                    prop_assert!(is_aimed || keys == [Key::Enter] && answer.option == "deny");
                    prop_assert!(!is_grave || presses >= 2 && keys == [Key::Enter]);
                    rig.reply(Reply::Failed("It stays open".into()));
                }
                (None, true)
            }
            Step::Wait(ms) => {
                if std::mem::take(&mut is_undrawn) {
                    rig.draw();
                    witness.look(&rig);
                }
                rig.wait(ms);
                (None, false)
            }
            Step::Raise(number, draws) => {
                let id = witness.open.get(&number).map_or(index.to_string(), |ask| ask.id.0.clone());
                let mut ask = approval(&id, NAMES.get(number % 4).copied());
                (ask.card.command, ask.asked_at) = (Some(format!("step {index}")), number as i64);
                let ask = if number % 3 == 2 { irreversible(ask) } else { ask };
                witness.open.insert(number, ask.clone());
                (Some(Event::Ask { ask: ask.into() }), draws)
            }
            Step::Settle(number, draws) => (witness.open.remove(&number).map(settled), draws),
            Step::Resize(columns, rows) => {
                rig.terminal.backend_mut().resize(columns, rows);
                (None, true)
            }
            Step::Uncover => {
                witness.seen = None;
                rig.give(Input::Uncovered);
                (None, true)
            }
        };
        is_undrawn = !draws && (is_undrawn || event.is_some());
        event.into_iter().for_each(|event| rig.give(Input::Event(event.into())));
        if draws {
            rig.draw();
            witness.look(&rig);
        }
    }
    Ok(rig.answers().len())
}

#[test]
fn no_card_is_answered_unseen() {
    let config = Config { cases: 30, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let answers = Cell::new(0);
    let played = TestRunner::new(config).run(&prop::collection::vec(step(), 60..120), |steps| {
        answers.set(answers.get() + play(steps)?);
        Ok(())
    });
    played.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(answers.get() >= LEAST_ANSWERS, "{} answers prove too little", answers.get());
}
