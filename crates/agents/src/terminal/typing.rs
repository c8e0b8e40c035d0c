//! The keys that type a message into a terminal.

use sayso_protocol::{
    Refusal,
    holder::{Expect, Row, Screen},
};

use crate::Way;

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
    if as_paste { format!("\x1b[200~{text}\x1b[201~\r") } else { format!("{}\r", text.replace('\n', "\r")) }
}
