//! How long the gate takes over a 10 KB command, on a disk in memory.

use std::{hint::black_box, path::Path, time::Instant};

use sayso_effects::sample::SampleDisk;
use sayso_policy::{GateSettings, Policy, Rules, Surroundings};
use sayso_protocol::{Action, Form, ToolCall};
use sayso_shell::STARTER_RULES;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = format!("allow = {STARTER_RULES:?}\ndeny = ['sudo', 'git push -f', 'rm -rf', 'Read(~/taxes/**)']");
    let rules: Rules = sayso_system::settings::parse(&config, Path::new("config.toml"))?;
    let policy = Policy { rules: &rules, gate: &GateSettings::default(), has_judge: false };
    let (disk, folder) = (SampleDisk::default(), Path::new("/home/dev/shop"));
    let parts: Vec<_> = (0..250).map(|number| format!("grep -rn 'fn answer{number}' src | head -20")).collect();
    let command = parts.join(" && ");
    let call =
        ToolCall { folder: Some(folder.into()), ..ToolCall::new("shell", Action::shell(&command, Form::Script)) };
    let time = |_| {
        let started = Instant::now();
        black_box(policy.decide(black_box(&call), Surroundings { session_folder: Some(folder), disk: &disk }));
        started.elapsed()
    };
    let mut times: Vec<_> = (0..101).map(time).collect();
    times.sort();
    println!("Evaluating {} bytes, median: {:.1?}", command.len(), times[times.len() / 2]);
    Ok(())
}
