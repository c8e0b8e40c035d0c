//! Telling somebody who comes back to a session what has happened since they last looked.

use std::{io::Write, os::unix::net::UnixStream, time::Duration};

use sayso_protocol::{
    Recap, Session, SessionState,
    holder::{self, Instruction},
    text::visible_line,
};
use unicode_width::UnicodeWidthStr;

use super::{Desk, keyboard::Keyboard};
use crate::{
    api::Api,
    output::{age, wrap},
};

/// Any later, a note would cover a screen that the user has begun to work in.
const PATIENCE: Duration = Duration::from_secs(2);

/// Has the holder show the recap over the agent's screen for a moment. Attaching never waits for it.
pub fn announce(desk: &Desk, mut holder: UnixStream, session: &Session) {
    let (api, id) = (Api::within(&desk.paths.daemon_socket(), Some(PATIENCE)), session.id.clone());
    let has_dialog = matches!(session.state, SessionState::Asking | SessionState::Blocked);
    // Nobody should press a key to be rid of it, since that key goes to the agent.
    let hint = format!("(fades by itself; {} r for more)", desk.config.prefix);
    // The holder sets each line in by a space.
    let room = usize::from(desk.size().columns).saturating_sub(1);
    std::thread::spawn(move || {
        let recap = api.get::<Recap>(&["sessions", &id.0, "recap"]).ok().filter(|recap| !recap.lines.is_empty())?;
        // A dialog may fill the screen, and must be read before it is answered.
        let lines = match has_dialog {
            true => vec![format!("sayso: {hint} {}", visible_line(&recap.lines.join(" ")))],
            false => lines(&recap, &format!("sayso: {} {hint}", heading(&recap))),
        };
        let lines = lines.iter().map(|line| fitted(line, room)).collect();
        holder.write_all(&holder::line(&Instruction::Note { lines })).ok()
    });
}

/// Shows the whole recap until a key is pressed.
pub fn show(keyboard: &mut Keyboard, session: &Session) {
    let lines = match Api::connect().and_then(|api| api.get::<Recap>(&["sessions", &session.id.0, "recap"])) {
        Ok(recap) if recap.lines.is_empty() => vec![format!("Nothing has happened {}.", heading(&recap))],
        Ok(recap) => lines(&recap, &format!("What has happened {}:", heading(&recap))),
        Err(error) => vec![visible_line(&format!("{error:#}"))],
    };
    keyboard.tell(&lines);
}

/// Cuts a line between words, so that no number or name is shown in part.
fn fitted(line: &str, columns: usize) -> String {
    if line.width() <= columns {
        return line.into();
    }
    let start = wrap(line, columns.saturating_sub(1)).swap_remove(0);
    format!("{} …", start.rsplit_once(' ').map_or("", |(words, _)| words))
}

fn heading(recap: &Recap) -> String {
    format!("since you last looked, {} ago", age(recap.since))
}

fn lines(recap: &Recap, heading: &str) -> Vec<String> {
    [heading.into()].into_iter().chain(recap.lines.iter().map(|line| format!("  {}", visible_line(line)))).collect()
}

#[test]
fn a_line_is_never_cut_inside_a_number() {
    assert_eq!(fitted("a.js and 11 more", 16), "a.js and 11 more");
    assert_eq!(fitted("a.js and 11 more", 11), "a.js and …");
}
