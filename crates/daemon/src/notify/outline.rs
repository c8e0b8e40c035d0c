//! What a notice says to a reader who may be anybody: names, and nothing that an agent or a user wrote.

use std::path::Path;

use sayso_protocol::{AskKind, Card, Session};
use sayso_shell::Script;

const MAX_PROGRAMS: usize = 4;
const MAX_TOOL_NAME_BYTES: usize = 64;

/// Says what an ask is about, by its programs or its tool.
pub fn of_card(card: &Card) -> String {
    let is_name = |tool: &&str| {
        tool.len() <= MAX_TOOL_NAME_BYTES && tool.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-.".contains(&it))
    };
    // A screen may have wrapped a command, so that an argument begins a line.
    let programs = card.command.as_deref().and_then(|it| programs(it, if card.exact { MAX_PROGRAMS } else { 1 }));
    match (card.kind, programs, card.tool.as_deref().filter(is_name)) {
        (AskKind::Question | AskKind::Menu, ..) => "It has a question".into(),
        (AskKind::Approval, Some(programs), _) => format!("It asks to run {programs}"),
        (AskKind::Approval, None, Some(tool)) => format!("It asks to use {tool}"),
        (AskKind::Approval, None, None) => "It asks for approval".into(),
    }
}

/// Names what a session runs. A plain command's label would give its arguments away.
pub fn of_session(session: &Session) -> String {
    let program = || Some(Path::new(session.args.first()?).file_name()?.to_str()?.to_string());
    session.agent.as_ref().map(|_| session.label.clone()).or_else(program).unwrap_or("The command".into())
}

fn programs(command: &str, most: usize) -> Option<String> {
    let script = Script::parse(command);
    let names: Vec<_> = script.program_names().into_iter().take(most).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
