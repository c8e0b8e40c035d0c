//! The gate's decisions, on a disk in memory. The cases are model-written and model-labelled.

mod against_bash;
mod commands;
mod decisions;
mod offers;
mod promises;
mod spellings;

use std::path::Path;

use proptest::test_runner::{Config as Runs, RngSeed};
use sayso_effects::sample::SampleDisk;
use sayso_policy::{Decision, GateSettings, Policy, Rules, Stance, Surroundings};
use sayso_protocol::{Action, Form, ProposedRules, ToolCall};
use serde::Deserialize;

const SHOP: &str = "/home/dev/shop";
const PRESET: &str =
    "gate = { read = 'allow', write = 'allow', run = 'ask', outside = 'ask', secret = 'ask', irreversible = 'ask' }\n";

thread_local!(static DISK: SampleDisk = SampleDisk::default());

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    rules: Rules,
    gate: GateSettings,
}

impl Config {
    fn new(text: &str) -> Self {
        sayso_system::settings::parse(text, Path::new("config.toml")).expect("a valid config")
    }

    fn decide_in(&self, session: &str, call: &ToolCall) -> (Decision, Option<ProposedRules>) {
        let policy = Policy { rules: &self.rules, gate: &self.gate, has_judge: true };
        DISK.with(|disk| policy.decide_and_offer(call, Surroundings { session_folder: Some(Path::new(session)), disk }))
    }

    fn decide(&self, call: &ToolCall) -> Decision {
        let policy = Policy { rules: &self.rules, gate: &self.gate, has_judge: true };
        DISK.with(|disk| policy.decide(call, Surroundings { session_folder: Some(Path::new(SHOP)), disk }))
    }
}

fn stance(config: &str, call: &ToolCall) -> Stance {
    Config::new(config).decide(call).stance
}

fn doing(action: Action) -> ToolCall {
    ToolCall { folder: Some(SHOP.into()), ..ToolCall::new("tool", action) }
}

fn run(text: &str) -> ToolCall {
    doing(Action::shell(text, Form::Script))
}

/// Gives every command of the programs' own cases.
fn known_commands() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../effects/programs");
    let mut files: Vec<_> = folder.read_dir().expect("the tables' folder").flatten().map(|file| file.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "cases"));
    files.sort();
    let texts: Vec<String> = files.iter().flat_map(std::fs::read_to_string).collect();
    texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| Some(line.split_once(' ')?.1.replace('⏎', "\n")))
        .collect()
}

/// A property gets this many seeded cases. With `PROPTEST_CASES`, it gets that many random ones, for fuzzing.
fn runs(cases: u32) -> Runs {
    let usual = Runs { failure_persistence: None, ..Runs::default() };
    if std::env::var_os("PROPTEST_CASES").is_some() {
        usual
    } else {
        Runs { cases, rng_seed: RngSeed::Fixed(7), ..usual }
    }
}
