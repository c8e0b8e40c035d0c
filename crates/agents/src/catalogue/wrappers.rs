//! Telling an agent from a script of the same name that hands over to sayso. Starting such a script would never end.

use std::path::Path;

use crate::transcript::growing_file;

/// A script that only wraps a command says so within this many bytes.
const READ_BYTES: u64 = 8192;

pub fn starts_sayso(file: &Path, agent: &str) -> bool {
    hands_over(&growing_file::after(file, 0, READ_BYTES), agent)
}

fn hands_over(script: &str, agent: &str) -> bool {
    let calls = |line: &str| {
        let words: Vec<_> = line.split(|c: char| c.is_whitespace() || "\"'{},[]()".contains(c)).collect();
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty() && *word != "run").collect();
        words.windows(2).any(|pair| pair[0].to_lowercase().ends_with("sayso") && pair[1] == agent)
    };
    script.starts_with("#!") && script.lines().filter(|line| !line.trim_start().starts_with('#')).any(calls)
}

#[test]
fn a_script_wraps_an_agent_only_if_it_gives_it_to_sayso() {
    for (body, wraps) in [
        ("exec sayso claude \"$@\"", true),
        ("exec \"$HOME/bin/sayso\" run claude -- \"$@\"", true),
        ("\"${SAYSO}\" claude \"$@\"", true),
        ("# Used by sayso claude\nexec /opt/claude \"$@\"", false),
        ("sayso ask --title go && exec /opt/claude", false),
        ("exec sayso codex", false),
    ] {
        assert_eq!(hands_over(&format!("#!/bin/sh\n{body}\n"), "claude"), wraps, "{body}");
    }
}
