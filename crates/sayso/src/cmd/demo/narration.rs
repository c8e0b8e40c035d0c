//! What the demo prints while its user answers somewhere else.

use std::path::Path;

use sayso_protocol::{Event, SessionState};

use crate::output;

pub fn of(event: &Event, folder: &Path, home: &Path) -> Option<String> {
    match event {
        Event::Ask { ask } if ask.outcome.is_none() => {
            let loss = ask.assessment.loss.iter().flat_map(output::loss_lines).map(|line| format!("\n  {line}"));
            Some(format!("The agent asks: {}{}", ask.card.subject(), loss.collect::<String>()))
        }
        Event::Ask { ask } if ask.decided_by.as_ref().is_some_and(|by| by.starts_with("rule")) => {
            Some(format!("A rule spared you a card: {}", ask.card.subject()))
        }
        Event::Ask { ask } => Some(format!("  {}: {}", output::outcome(ask), ask.card.subject())),
        Event::Session { session } if session.state == SessionState::Idle => Some(format!(
            "\nThe script is over, and the folder holds: {}.\n\
             What you allowed can be taken back.\n\n\
             On the page:             open the session, then Timeline, and press Undo\n\
             Or in another terminal:  SAYSO_HOME={} sayso undo {}\n\n\
             Press Ctrl+C to end.",
            contents(folder),
            home.display(),
            session.name,
        )),
        _ => None,
    }
}

pub fn contents(folder: &Path) -> String {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names.join(", ")
}
