//! Random file operations by two sessions and a person, against random undos. No byte of anybody's may be lost.
//!
//! The seed is fixed. `PROPTEST_RNG_SEED` sets another, and `PROPTEST_CASES` the length of the run.

#![allow(clippy::unwrap_used)]

mod edit;
mod picture;
mod world;

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};

use edit::{Edit, edit, names, style};
use world::World;

const CASES: u32 = 80;
const SEED: u64 = 1;

#[derive(Clone, Debug)]
enum Event {
    Call {
        is_second_session: bool,
        edits: Vec<Edit>,
    },
    /// Both sessions have a span open while each makes its edits.
    Overlap(Vec<Edit>, Vec<Edit>),
    Person(Vec<Edit>),
    /// `meanwhile` is what a person does between the plan and the restore.
    Undo {
        choice: Choice,
        is_forced: bool,
        meanwhile: Vec<Edit>,
    },
}

/// Which spans are taken back. Undos are spans too.
#[derive(Clone, Debug)]
enum Choice {
    Last,
    One(Index),
    Since(Index),
}

fn event() -> impl Strategy<Value = Event> {
    let edits = || prop::collection::vec(edit(), 1..4);
    let choice =
        prop_oneof![Just(Choice::Last), any::<Index>().prop_map(Choice::One), any::<Index>().prop_map(Choice::Since)];
    let meanwhile = prop_oneof![6 => Just(Vec::new()), 1 => edits()];
    prop_oneof![
        8 => (prop::bool::weighted(0.2), edits()).prop_map(|(is_second_session, edits)| Event::Call { is_second_session, edits }),
        1 => (edits(), edits()).prop_map(|(first, second)| Event::Overlap(first, second)),
        4 => edits().prop_map(Event::Person),
        7 => (choice, any::<bool>(), meanwhile).prop_map(|(choice, is_forced, meanwhile)| Event::Undo { choice, is_forced, meanwhile }),
    ]
}

fn config() -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    let is_set = |name| std::env::var_os(name).is_some();
    Config {
        cases: if is_set("PROPTEST_CASES") { config.cases } else { CASES },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { config.rng_seed } else { RngSeed::Fixed(SEED) },
        ..config
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_byte_of_anybodys_is_lost(
        has_unsaved in prop::bool::weighted(0.3),
        shared in style(),
        start in prop::collection::vec((names(), style()).prop_map(|(names, style)| Edit::Write(names, style)), 0..7),
        events in prop::collection::vec(event(), 1..24),
    ) {
        let mut world = World::new(has_unsaved);
        world.editor.write_shared(shared);
        world.editor.apply(&start);
        for event in &events {
            match event {
                Event::Call { is_second_session, edits } => world.call(*is_second_session, edits),
                Event::Overlap(first, second) => world.overlap(first, second),
                Event::Person(edits) => world.editor.apply(edits),
                Event::Undo { choice, is_forced, meanwhile } => world.undo(choice, *is_forced, meanwhile),
            }
        }
        world.store.verify().unwrap();
    }
}
