//! How OpenCode takes messages and interrupts.
//!
//! Its interface submits a message, so that it goes to the conversation, the agent and the model that the desk shows.
//! No key is pressed for that, so a dialog that opens meanwhile is not answered. Only a command needs keys.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use sayso_protocol::{ErrorCode, Refusal, holder::Screen};
use sayso_system::{chaos, clock::monotonic_ms};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    composer,
    connection::{OpenCodeConnection, TURN_PATIENCE},
    server::Server,
};
use crate::{InputBox, Message, Messaging, Receipt, Sending, Typing, Way, seam::describe::list};

/// With this empty Braille pattern first, the interface takes no message for a command. The plugin takes it off again.
const MARK: char = '\u{2800}';
/// The interface quits at these words.
const EXITS: [&str; 3] = ["exit", "quit", ":q"];
/// A desk key may take this long to show as a draft.
const ECHO_LAG_MS: u64 = 1000;
const KEYS_ARE_PRESSED: &str = "keys are being pressed at the desk";
const SUBMIT_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// A message that the interface has left in its box for this long is taken out again.
const CLEAR_AFTER: Duration = Duration::from_secs(15);

/// How things stood just before a message went, when the input box was empty.
#[derive(Serialize, Deserialize)]
struct Mark {
    messages: usize,
    /// It is `None` if the plugin does not count them.
    appends: Option<usize>,
    /// While there is no later desk key, all that the box holds is the message.
    desk_key_ms: Option<u64>,
    holder: Option<u32>,
}

/// A message that this daemon or an earlier one has sent to the input box, and that the journal does not have yet.
pub struct Appended {
    id: String,
    /// Since when no dialog has hidden the box.
    since: Instant,
    /// When it was last submitted, or cleared.
    tended_at: Instant,
    is_cleared: bool,
}

impl Appended {
    fn new(message: &Message) -> Self {
        Self { id: message.id.clone(), since: Instant::now(), tended_at: Instant::now(), is_cleared: false }
    }
}

impl OpenCodeConnection {
    /// Refuses a command that OpenCode does not have. Enter would run whichever one its list holds to be the nearest.
    async fn check_command(&self, server: &Server, text: &str) -> Result<(), Refusal> {
        let (name, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let name = name.trim_start_matches('/');
        let is_own = self.journal.known.commands.as_ref().is_none_or(|own| own.iter().any(|it| it == name));
        if is_own && arguments.trim().is_empty() {
            return Ok(());
        }
        let custom = server.get("/command").await.map_err(unreachable_server)?;
        let why = if is_own { "takes no arguments in OpenCode" } else { "is no command that OpenCode has just now" };
        let is_custom = list(&custom).iter().any(|command| command["name"] == name);
        is_custom.then_some(()).ok_or_else(|| Refusal::bad_request(format!("/{name} {why}")))
    }

    /// Submits again a message that is still in the box, and in the end takes it out.
    async fn tend(&mut self, message: &Message, mark: &Mark) -> Receipt {
        let Some(server) = self.server().filter(|_| mark.holder == self.terminal.holder()) else {
            return Receipt::Missing;
        };
        let screen = self.terminal.seen().screen.clone();
        self.appended.take_if(|it| it.id != message.id);
        let appended = self.appended.get_or_insert_with(|| Appended::new(message));
        match composer::input_box(&screen) {
            InputBox::Missing if screen.rows.iter().any(|row| !row.is_empty()) => {
                appended.since = Instant::now();
                return Receipt::Held;
            }
            _ if appended.tended_at.elapsed() < SUBMIT_AGAIN_AFTER => {}
            InputBox::Empty(_) if appended.is_cleared => return Receipt::Lost,
            _ if mark.appends == Some(self.journal.known.appends) => {
                appended.tended_at = Instant::now();
                // A server that answers has dealt with whatever was sent to it earlier.
                if server.get("/session/status").await.is_ok() && mark.appends == Some(self.journal.catch_up().appends)
                {
                    return Receipt::Lost;
                }
            }
            InputBox::Filled(_) if screen.last_answer_key_ms == mark.desk_key_ms => {
                let gives_up = appended.since.elapsed() > CLEAR_AFTER;
                let route = if gives_up { "/tui/clear-prompt" } else { "/tui/submit-prompt" };
                appended.is_cleared = server.post(route, &json!({})).await.is_ok() && gives_up;
                appended.tended_at = Instant::now();
            }
            _ => {}
        }
        Receipt::Missing
    }
}

fn is_typing(last_key_ms: Option<u64>) -> bool {
    last_key_ms.is_some_and(|at| monotonic_ms() < at + ECHO_LAG_MS)
}

fn unreachable_server(error: reqwest::Error) -> Refusal {
    Refusal::new(ErrorCode::Timeout, format!("OpenCode's server does not answer; is it stopped? ({error})"))
}

#[async_trait]
impl Messaging for OpenCodeConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        // The plugin of an earlier release leaves the mark on, so there only a message that needs it gets one.
        let is_marked = self.journal.known.takes_marks || text.starts_with('/') || EXITS.contains(&text.trim());
        // A last word that starts with @ would open a list of files.
        let completes = text.rsplit(char::is_whitespace).next().is_some_and(|word| word.starts_with('@'));
        Ok(is_marked.then_some(MARK).into_iter().chain(text.chars()).chain(completes.then_some(' ')).collect())
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.trim_end().into())
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        let (Some(server), Some(_), None) = (self.server(), self.drawn_at, self.silent_since) else {
            return Ok(Way::NotYet("it is still starting"));
        };
        let known = self.journal.catch_up();
        let is_at_work = known.turn_due.is_some_and(|at| at.elapsed() < TURN_PATIENCE) || !known.busy.is_empty();
        let is_asking = known.open().next().is_some();
        Ok(match composer::input_box(screen) {
            _ if is_asking => Way::NotYet("a dialog is open"),
            InputBox::Missing => Way::NotYet("a dialog is open"),
            _ if message.is_command && is_at_work => {
                Way::NotYet("a command needs Enter, which in mid-turn could answer a dialog")
            }
            InputBox::Empty(_) if message.is_command => {
                self.check_command(&server, &message.wrapped).await?;
                Way::Typed(Typing::paste(&message.wrapped))
            }
            _ if message.is_command => Way::Typed(Typing::paste(&message.wrapped)),
            InputBox::Filled(_) => Way::NotYet("a draft is typed at the desk"),
            InputBox::Empty(_) if is_typing(screen.last_answer_key_ms) => Way::NotYet(KEYS_ARE_PRESSED),
            InputBox::Empty(_) => Way::Native,
        })
    }

    async fn mark(&mut self, _message: &Message) -> Value {
        let (desk_key_ms, holder) = (self.terminal.seen().screen.last_answer_key_ms, self.terminal.holder());
        let known = self.journal.catch_up();
        let appends = known.takes_marks.then_some(known.appends);
        json!(Mark { messages: known.messages.len(), appends, desk_key_ms, holder })
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        if message.is_command {
            return Receipt::NotKept;
        }
        let Ok(mark) = Mark::deserialize(mark) else { return Receipt::Unreadable };
        if !self.journal.catch_up().has_message_after(mark.messages, &message.text) {
            return self.tend(message, &mark).await;
        }
        // Until the interface has opened the new conversation, the next message would begin another.
        let is_opening = composer::shows_no_conversation(&self.terminal.seen().screen);
        let has_waited = self.appended.as_ref().is_none_or(|it| it.since.elapsed() > CLEAR_AFTER);
        if is_opening && !has_waited && self.terminal.end().is_none() { Receipt::Missing } else { Receipt::Taken }
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        composer::input_box(screen)
    }

    async fn hand_over(&mut self, message: &Message) -> Result<Sending, Refusal> {
        let server = self.server().ok_or_else(Refusal::not_running)?;
        let lease = self.terminal.lease().await?;
        let screen = self.terminal.screen().await?;
        match composer::input_box(&screen) {
            InputBox::Missing => return Ok(Sending::NotYet("a dialog is open")),
            InputBox::Filled(_) => return Ok(Sending::Draft),
            InputBox::Empty(_) if is_typing(lease.last_key_ms) => return Ok(Sending::NotYet(KEYS_ARE_PRESSED)),
            InputBox::Empty(_) => {}
        }
        match server.post("/tui/append-prompt", &json!({"text": message.wrapped})).await {
            Err(error) if error.is_status() || error.is_connect() => return Err(unreachable_server(error)),
            // After any other failure it may have arrived, and the receipt will tell.
            Err(_) => {}
            Ok(()) => {
                chaos::point("typed");
                drop(server.post("/tui/submit-prompt", &json!({})).await);
            }
        }
        self.appended = Some(Appended::new(message));
        Ok(Sending::Sent)
    }

    /// An abort leaves its turn's dialogs drawn, so they are rejected before it, and again if one slipped in.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        let server = self.server().ok_or_else(Refusal::not_running)?;
        self.reject_all(&server).await;
        for id in &self.journal.catch_up().busy {
            server.post(&format!("/session/{id}/abort"), &json!({})).await.map_err(unreachable_server)?;
        }
        self.reject_all(&server).await;
        Ok(())
    }
}
