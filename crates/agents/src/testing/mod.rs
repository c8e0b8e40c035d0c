//! What the tests share, and the tests that span agents.
//!
//! An agent's `screens/` and `samples/` hold what the tested version drew and wrote, with long texts left out. Only
//! Codex's server messages and Hermes's requests were composed, from Codex's schema and from sayso's plugin.

pub mod chats;
pub mod launches;
pub mod messages;
mod readers;
pub mod screens;

use std::path::PathBuf;

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn built_in() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/builtin")
}
