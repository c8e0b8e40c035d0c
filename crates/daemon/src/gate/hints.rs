//! The hints that a call earns.

use sayso_protocol::{Form, Hint, ToolCall};
use sayso_shell::{Script, Start};

use crate::config::Config;

pub fn for_call(config: &Config, call: &ToolCall) -> Vec<Hint> {
    let Some(shell) = call.shell().filter(|shell| shell.form != Form::Foreign) else { return Vec::new() };
    Script::parse(&shell.text).hints(Start { background: shell.background, notify: shell.notify }, &config.hints)
}

/// Gives the hints as the model gets them.
pub fn as_text(hints: &[Hint]) -> Option<String> {
    let lines: Vec<_> = hints.iter().map(|hint| format!("[sayso hint: {}] {}", hint.id, hint.text)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
