//! How long the rules take over a 10 KB command.

use std::{hint::black_box, time::Instant};

use sayso_shell::{RuleError, Rules, STARTER_RULES, Script};

fn main() -> Result<(), RuleError> {
    let parse = |rules: &[&str]| rules.iter().map(|rule| rule.parse()).collect::<Result<_, _>>();
    let rules =
        Rules { allow: parse(STARTER_RULES)?, ask: Vec::new(), deny: parse(&["sudo", "git push -f", "rm -rf"])? };
    let parts: Vec<_> = (0..250).map(|number| format!("grep -rn 'fn answer{number}' src | head -20")).collect();
    let command = parts.join(" && ");
    let time = |_| {
        let started = Instant::now();
        black_box(rules.evaluate(&Script::parse(black_box(&command))));
        started.elapsed()
    };
    let mut times: Vec<_> = (0..101).map(time).collect();
    times.sort();
    println!("Evaluating {} bytes, median: {:.1?}", command.len(), times[times.len() / 2]);
    Ok(())
}
