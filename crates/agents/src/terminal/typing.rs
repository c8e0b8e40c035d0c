//! The keys that type a message into a terminal.

use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Row, Screen},
};

use crate::{Sending, Terminal, Way};

/// Types a message at a line prompt, if that is still what the cursor is on. Unless a reader has `seen_empty` the line,
/// the desk's keys tell whether there is a draft.
pub async fn type_at_cursor(
    terminal: &Terminal,
    screen: &Screen,
    text: &str,
    seen_empty: bool,
) -> Result<Sending, Refusal> {
    if !screen.bracketed_paste && text.trim_end().contains(['\r', '\n']) {
        let why = "this agent takes no pastes, so a second line could answer its next question; send one line";
        return Err(Refusal::bad_request(why));
    }
    let rows = screen.rows.iter().skip(screen.cursor_row).cloned().map(Row::Is).collect();
    let typed = Expect::TypedRow { text: screen.typed_row.clone(), cursor_column: screen.cursor_column };
    let mut expect = vec![Expect::AgentInForeground, Expect::Rows { top: screen.cursor_row, rows }, typed];
    expect.extend((!seen_empty).then_some(Expect::NoDraft));
    terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: submit_keys(text, screen.bracketed_paste) }).await
}

/// Says how to type a message at a line prompt, as long as the cursor is still on that and no draft is typed.
pub fn line_at_cursor(screen: &Screen, text: &str) -> Result<Way, Refusal> {
    if !screen.bracketed_paste && text.trim_end().contains('\n') {
        let why = "this agent takes no pastes, so a second line could answer its next question; send one line";
        return Err(Refusal::bad_request(why));
    }
    let rows = screen.rows.iter().skip(screen.cursor_row).cloned().map(Row::Is).collect();
    let typed = Expect::TypedRow { text: screen.typed_row.clone(), cursor_column: screen.cursor_column };
    let guards = vec![Expect::AgentInForeground, Expect::Rows { top: screen.cursor_row, rows }, typed, Expect::NoDraft];
    Ok(Way::Line { keys: submit_keys(text, screen.bracketed_paste), guards })
}

/// Gives the keys that enter a message and submit it.
pub fn submit_keys(text: &str, as_paste: bool) -> String {
    let text = text.replace("\r\n", "\n");
    let text = text.trim_end_matches('\n');
    if as_paste { format!("\x1b[200~{text}\x1b[201~\r") } else { format!("{}\r", text.replace('\n', "\r")) }
}

/// Gives the keys that paste a message without submitting it. A space at its end keeps a later Enter from completing a
/// last word such as `@file`.
pub fn paste_keys(text: &str) -> String {
    submit_keys(&format!("{} ", text.trim_end()), true).trim_end_matches('\r').into()
}
