//! Giving Codex messages through its server, and commands through its input box.

use sayso_protocol::{Refusal, holder::Screen};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    server::Server,
    steered::{Accepted, Mark, Steered, Trace},
};
use crate::{Activity, InputBox, Message, Receipt, Sending, Typing, Way, screen::composer::Composer, seam::describe};

const PROMPT: char = '›';

pub fn input(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

/// Finds the input box by the cursor, which dialogs and menus hide. How the box is drawn depends on the terminal.
pub fn composer(screen: &Screen) -> Composer {
    let prompt = screen.rows.iter().rposition(|row| row.starts_with([PROMPT, '!']));
    let in_pane = |row: &String| row.contains("│›") || row.contains("│ ›");
    let is_beside = screen.rows.iter().take(screen.cursor_row + 1).any(in_pane);
    if screen.cursor_visible && (is_beside || prompt.is_some_and(|row| row <= screen.cursor_row)) {
        Composer::InUse
    } else {
        Composer::Missing
    }
}

/// Reads the input box of a conversation that has the screen to itself.
pub fn read_box(screen: &Screen) -> InputBox {
    let top = screen.rows.iter().rposition(|row| row.starts_with([PROMPT, '!']));
    let Some(top) = top.filter(|top| screen.cursor_visible && *top <= screen.cursor_row) else {
        return InputBox::Missing;
    };
    let is_one_row = top == screen.cursor_row && screen.rows.get(top + 1).is_none_or(String::is_empty);
    match screen.typed_row.trim_end().strip_prefix(PROMPT) {
        _ if screen.rows[top].contains('│') => InputBox::Missing,
        Some("") if is_one_row && screen.cursor_column == 2 => InputBox::Empty(top..top + 1),
        _ => InputBox::Filled(top..screen.cursor_row + 1),
    }
}

pub fn way(server: &Server, steered: &mut Steered, message: &Message, screen: &Screen) -> Way {
    let state = &server.state;
    match state.activity() {
        _ if !server.is_connected() => Way::NotYet("its private server cannot be reached"),
        Activity::Starting => Way::NotYet("it is still starting"),
        Activity::Blocked(_) => Way::NotYet("a dialog is open"),
        _ if composer(screen) == Composer::Missing => Way::NotYet("a dialog is open"),
        // Enter would answer an approval that is just opening.
        Activity::Working if message.is_command => Way::NotYet("a command waits for the end of the turn"),
        _ if message.is_command => Way::Typed(Typing::paste(&message.wrapped)),
        _ if state.is_in_doubt() => Way::NotYet("it has several conversations of one name; say something at the desk"),
        _ if steered.sift().iter().any(|it| state.threads.contains_key(&it.mark.thread)) => {
            Way::NotYet("an earlier message goes first")
        }
        Activity::Working | Activity::Idle => Way::Native,
    }
}

pub fn mark(server: &Server, thread: &str) -> Mark {
    let known = server.state.threads.get(thread).and_then(|known| known.transcript.as_deref());
    let transcript = std::path::PathBuf::from(known.unwrap_or_default());
    Mark { thread: thread.into(), length: transcript.metadata().map_or(0, |it| it.len()), transcript }
}

/// Starts a turn. In mid-turn the server adds the text to the running one.
pub async fn give(
    server: &mut Server,
    steered: &mut Steered,
    thread: &str,
    id: &str,
    text: &str,
) -> Result<Sending, Refusal> {
    let (mark, is_late) = (mark(server, thread), server.state.threads.get(thread).is_some_and(|it| it.is_active()));
    match server.call("turn/start", json!({"threadId": thread, "input": input(text), "clientUserMessageId": id})).await
    {
        Ok(started) => {
            let turn = Some(describe::text(&started["turn"]["id"]).unwrap_or_default());
            steered.put(Accepted { id: id.into(), text: text.into(), mark, turn, is_late });
            Ok(Sending::Sent)
        }
        // The server may have acted on a call that it did not answer.
        Err(_) if !server.is_connected() => Ok(Sending::Sent),
        Err(error) => Err(Refusal::agent_blocked(format!("{error:#}"))),
    }
}

/// Gives the server again whatever an interrupt threw away.
pub async fn give_dropped_again(server: &mut Server, steered: &mut Steered) {
    let dropped = steered.sift();
    // An earlier daemon may have begun the running turn with one of these, just before it stopped.
    let is_at_rest = |it: &Accepted| server.state.threads.get(&it.mark.thread).is_some_and(|known| !known.is_active());
    for message in dropped.into_iter().filter(is_at_rest).collect::<Vec<_>>() {
        if let Err(refusal) = give(server, steered, &message.mark.thread, &message.id, &message.text).await {
            return tracing::warn!("a message that an interrupt dropped is still waiting: {refusal}");
        }
    }
}

/// Codex records no commands. It leaves one that it does not know in the box, and says so above it.
pub fn receipt_of_command(message: &Message, screen: &Screen) -> Receipt {
    let notice = format!("• Unrecognized command '{}'", message.text.split_whitespace().next().unwrap_or_default());
    let is_unknown = screen.rows.iter().any(|row| row.starts_with(&notice));
    if is_unknown { Receipt::Refused("Codex has no such command") } else { Receipt::NotKept }
}

pub fn receipt(server: &Server, steered: &Steered, message: &Message, mark: &Value) -> Receipt {
    let Ok(mark) = Mark::deserialize(mark) else { return Receipt::NotKept };
    if mark.trace(&message.id, None) == Trace::Recorded {
        return Receipt::Taken;
    }
    match steered.all.iter().find(|accepted| accepted.id == message.id) {
        Some(accepted) if accepted.is_late || !mark.transcript.is_absolute() => Receipt::Taken,
        None if server.state.threads.get(&mark.thread).is_some_and(|it| it.is_active()) => Receipt::Held,
        _ => Receipt::Missing,
    }
}
