//! A chat message as keys, where there is no plugin to take it.

use std::time::Duration;

use sayso_protocol::{
    ErrorCode, Refusal,
    holder::{Expect, GuardedKeys, Row, Screen},
};

use super::screen::{self, Input};
use crate::{
    Sending, Terminal,
    terminal::typing::{paste_keys, submit_keys},
};

const PASTE_SHOWS_WITHIN: Duration = Duration::from_secs(3);

pub async fn send(terminal: &Terminal, text: &str) -> Result<Sending, Refusal> {
    let screen = terminal.screen().await?;
    let row = match screen::input(&screen.rows) {
        Input::Empty { row } => row,
        Input::Draft => return Ok(Sending::Draft),
        Input::Modal => return Ok(Sending::NotYet("a dialog is open")),
        // A panel could open under the paste, whose Enter would then approve it.
        Input::Working | Input::Missing => return Ok(Sending::NotYet("it is not idle")),
    };
    let at_empty_line = |keys| stage(&screen, row, vec![Row::Is(screen.rows[row].clone())], keys);
    if screen::tui_input_region(&screen.rows).is_none() {
        return terminal.type_message(at_empty_line(submit_keys(text, true))).await;
    }
    // `--tui` ignores an Enter that comes with the paste.
    let pasted = terminal.type_message(at_empty_line(paste_keys(text))).await?;
    if pasted != Sending::Sent {
        return Ok(pasted);
    }
    // How it draws a paste cannot be foretold, so Enter is a write of its own, guarded by what was seen.
    let drafted = terminal.shows(PASTE_SHOWS_WITHIN, |now| screen::input(&now.rows) == Input::Draft).await;
    if let Some((top, region)) = drafted.and_then(|drafted| screen::tui_input_region(&drafted.rows))
        && terminal.type_message(stage(&screen, top, region, "\r".into())).await == Ok(Sending::Sent)
    {
        return Ok(Sending::Sent);
    }
    Err(Refusal::new(ErrorCode::PromptChanged, "the message is typed but not submitted; attach to send it"))
}

/// It goes only if nothing has been typed at the desk since `before`.
fn stage(before: &Screen, top: usize, rows: Vec<Row>, keys: String) -> GuardedKeys {
    let no_new_key = Expect::LastAnswerKey { at_ms: before.last_answer_key_ms };
    GuardedKeys {
        expect: vec![Expect::AgentInForeground, no_new_key, Expect::Rows { top, rows }],
        patience_ms: 0,
        keys,
    }
}
