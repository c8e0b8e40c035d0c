//! Messages and interrupts as keys, where there is no plugin to take them.

use std::time::Duration;

use sayso_protocol::{
    ErrorCode, Refusal,
    holder::{Expect, GuardedKeys, Row, Screen},
};

use super::screen::{self, Input};
use crate::{InputBox, Sending, Terminal, Typing, Way, terminal::typing::submit_keys};

/// This empty Braille pattern keeps Hermes from acting on a message's first word. It would strip a space.
const BLANK_MARK: char = '\u{2800}';
/// Hermes takes a message that starts in one of these ways for a command, or for a file that was dropped on it.
const ACTIVE_STARTS: [&str; 5] = ["/", "~", "./", "../", "file://"];
/// Hermes quits at a second Ctrl+C within two seconds.
const INTERRUPT_AGAIN_AFTER: Duration = Duration::from_secs(3);
const MAX_INTERRUPT_KEYS: u32 = 4;

/// Gives the form in which Hermes's input line passes this text on as a message.
pub fn wrap(text: &str, is_tui: bool) -> Result<String, Refusal> {
    let runs = |line: &str| line.split_once("{!").is_some_and(|(_, rest)| rest.contains('}'));
    if is_tui && text.lines().any(runs) {
        return Err(Refusal::bad_request("Hermes's --tui would run the {!…} in this message; put a space after the {"));
    }
    let start = text.trim_start();
    let is_active = ACTIVE_STARTS.iter().any(|it| start.trim_start_matches(['"', '\'']).starts_with(it));
    Ok(if is_active || is_tui && start.starts_with('!') { format!("{BLANK_MARK}{start}") } else { text.into() })
}

pub fn is_tui(screen: &Screen) -> bool {
    screen::tui_input_rows(&screen.rows).is_some()
}

pub fn way(wrapped: &str, screen: &Screen) -> Way {
    match screen::input(&screen.rows) {
        Input::Modal => Way::NotYet("a dialog is open"),
        // A panel could open under the paste, whose Enter would then approve it.
        Input::Working | Input::Missing => Way::NotYet("it is not idle"),
        // `--tui` ignores an Enter that comes with the paste. The space keeps Enter from completing the last word.
        _ if is_tui(screen) => Way::Typed(Typing::paste(&format!("{wrapped} "))),
        Input::Draft => Way::NotYet("a draft is typed at the desk"),
        // A long line scrolls the classic box's mark out of sight, so there the message is submitted in the same write.
        Input::Empty { row } => Way::Line { keys: submit_keys(wrapped, true), guards: unchanged(screen, row) },
    }
}

pub fn input_box(screen: &Screen) -> InputBox {
    match (screen::input(&screen.rows), screen::tui_input_rows(&screen.rows)) {
        (Input::Empty { .. }, Some(rows)) => InputBox::Empty(rows),
        (Input::Draft, Some(rows)) => InputBox::Filled(rows),
        _ => InputBox::Missing,
    }
}

/// Presses Ctrl+C until the turn has ended. Hermes misses a key that comes as it prints, or as its turn begins.
pub async fn interrupt(terminal: &Terminal) -> Result<(), Refusal> {
    terminal.press_outside_line_mode("\x03").await?;
    for _ in 1..MAX_INTERRUPT_KEYS {
        if has_stopped(terminal).await {
            return Ok(());
        }
        // The key would quit a Hermes whose turn has ended meanwhile.
        let screen = terminal.screen().await?;
        let Some(row) = screen::working_row(&screen.rows) else { continue };
        let expect = [unchanged(&screen, row), vec![Expect::NoLineMode]].concat();
        let _: Sending = terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: "\x03".into() }).await?;
    }
    let why = "Hermes was sent the interrupt, but its turn has not ended; attach to look";
    has_stopped(terminal).await.then_some(()).ok_or_else(|| Refusal::new(ErrorCode::Timeout, why))
}

async fn has_stopped(terminal: &Terminal) -> bool {
    let is_over = |screen: &Screen| !matches!(screen::input(&screen.rows), Input::Working | Input::Missing);
    terminal.shows(INTERRUPT_AGAIN_AFTER, is_over).await.is_some()
}

/// Gives the conditions that this row is as it was, and that nothing has been typed at the desk since.
fn unchanged(screen: &Screen, row: usize) -> Vec<Expect> {
    let rows = screen.rows.get(row).cloned().map(Row::Is).into_iter().collect();
    let no_new_key = Expect::LastAnswerKey { at_ms: screen.last_answer_key_ms };
    vec![Expect::AgentInForeground, no_new_key, Expect::Rows { top: row, rows }]
}

#[test]
fn nothing_that_hermes_would_act_on_is_typed_bare() {
    let is_escaped = |text, is_tui| wrap(text, is_tui).unwrap().starts_with(BLANK_MARK);
    assert!(["/api returns 500", " \n/exit", "'./a b.png'", "~/notes"].iter().all(|text| is_escaped(text, false)));
    assert!(!is_escaped("what of /exit", false) && !is_escaped("!ls", false) && is_escaped(" !ls", true));
    assert!(wrap("see {!ls}", true).is_err() && wrap("see {!ls}", false).is_ok() && wrap("{!a\n}", true).is_ok());
}
