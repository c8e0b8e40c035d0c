//! Finds the tool call that a request is about, and why Hermes asks.
//!
//! Hermes offers "always" exactly where it would save the answer in its allowlist, so only such a request is routine.
//! It leaves that choice out for a finding of its security scanner, and for a command that its judging model refused.

use sayso_protocol::{Action, AskKind, Card, Form, ToolCall, option};
use serde_json::Value;

use super::tools::{self, TERMINAL};
use crate::{Grounds, Phase, Subject, seam::describe::list};

/// `card` is the one that was made of this report of the plugin's. A question has no subject.
pub fn reported(request: &Value, card: &Card) -> Option<Subject> {
    (card.kind == AskKind::Approval).then_some(())?;
    let call = tools::call(&request["call"], Phase::Before).unwrap_or_else(|| match &card.command {
        Some(command) => ToolCall::new(TERMINAL, Action::shell(command, Form::Script)),
        None => ToolCall::new("", Action::Other { arguments: card.details.clone().unwrap_or_default() }),
    });
    let has_pattern =
        |kind: &str| list(&request["patterns"]).iter().filter_map(Value::as_str).any(|it| it.starts_with(kind));
    let grounds = if has_pattern("plugin_rule:") {
        Grounds::Warns("a plugin or hook of yours told it to".into())
    } else if has_pattern("tirith:") {
        Grounds::Warns("its security scanner has a finding".into())
    } else if request["shell"] != true {
        Grounds::Insists("the tool has an approval of its own".into())
    } else {
        by_choices(card)
    };
    Some(Subject { call, grounds })
}

/// Gives the subject of a panel that was read from the screen.
pub fn shown(card: &Card) -> Option<Subject> {
    let call = ToolCall { tool: TERMINAL.into(), ..ToolCall::shown_on(card)? };
    Some(Subject { call, grounds: by_choices(card) })
}

fn by_choices(card: &Card) -> Grounds {
    if card.options.iter().any(|offered| offered.id == option::ALWAYS) {
        return Grounds::Routine;
    }
    Grounds::Warns("its security scanner or its judging model objects to the command".into())
}
