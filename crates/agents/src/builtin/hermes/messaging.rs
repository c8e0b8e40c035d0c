//! How Hermes takes messages and interrupts: from the plugin, or else as keys.

use async_trait::async_trait;
use sayso_protocol::{ErrorCode, Refusal, holder::Screen};
use serde_json::{Value, json};

use super::{chat, connection::HermesConnection, screen, typing};
use crate::{InputBox, Message, Messaging, Receipt, Sending, Way, seam::describe::list};

impl HermesConnection {
    /// Says whether an interrupt is Ctrl+C. That is a last resort, since it quits a Hermes that has no agent at work.
    fn interrupts_by_key(&self) -> bool {
        self.uses_screen() || self.state.as_ref().is_some_and(|state| state["ready"] != true)
    }

    fn plugins_receipt(&mut self, message: &Message) -> Receipt {
        let is_journalled = self.journal.catch_up().messages.contains(&message.id);
        match self.entry("done", &message.id).cloned() {
            _ if is_journalled => Receipt::Taken,
            Some(done) if done["ok"] == true => Receipt::Taken,
            Some(done) if done["is_unknown"] == true => Receipt::Refused("Hermes has no such command"),
            Some(_) => Receipt::Lost,
            // The plugin of an earlier release keeps its receipts only in its state.
            None if self.journal.known.usage.is_none() => Receipt::Unreadable,
            None => Receipt::Missing,
        }
    }
}

#[async_trait]
impl Messaging for HermesConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        // The plugin of an earlier release passes a message on as if it had been typed.
        if !self.uses_screen() && self.journal.known.usage.is_some() {
            return Ok(text.into());
        }
        typing::wrap(text, self.is_tui || typing::is_tui(&self.terminal.seen().screen))
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        Ok(match &self.state {
            _ if self.uses_screen() => typing::way(&message.wrapped, screen),
            Some(state) if !list(&state["requests"]).is_empty() || state["modal"].is_string() => {
                Way::NotYet("a dialog is open")
            }
            Some(state) if message.is_command && state["working"] == true => Way::NotYet("it is not idle"),
            Some(state) if state["ready"] == true && self.poll.is_some() => Way::Native,
            _ => Way::NotYet("it is still starting"),
        })
    }

    /// A typed message's mark says where each of Hermes's databases ends. Any other's says whether a turn was running.
    async fn mark(&mut self, _message: &Message) -> Value {
        let is_working = self.state.as_ref().is_some_and(|state| state["working"] == true);
        if self.uses_screen() { json!(chat::ends(&self.folder)) } else { json!(is_working) }
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        let Ok(ends) = serde_json::from_value::<Vec<_>>(mark.clone()) else { return self.plugins_receipt(message) };
        if message.is_command || ends.is_empty() {
            return Receipt::NotKept;
        }
        // Another Hermes may be told the same words, so they must also have left this one's input line.
        let is_typed = screen::input(&self.terminal.seen().screen.rows) == screen::Input::Draft;
        match chat::has_message_since(&ends, &message.wrapped) {
            Some(true) if !is_typed || self.terminal.end().is_some() => Receipt::Taken,
            Some(_) => Receipt::Missing,
            None => Receipt::Unreadable,
        }
    }

    fn may_be_queued(&mut self, message: &Message, mark: &Value) -> bool {
        *mark == true && !self.journal.catch_up().begun.contains(&message.id)
    }

    /// The plugin of an earlier release journals no messages, so it proves nothing.
    fn has_lost(&mut self, message: &Message, mark: &Value, has_exited: bool) -> bool {
        has_exited && self.may_be_queued(message, mark) && self.journal.known.messages.contains(&message.id)
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        typing::input_box(screen)
    }

    async fn hand_over(&mut self, message: &Message) -> Result<Sending, Refusal> {
        let (text, is_command) = (&message.wrapped, message.is_command);
        let taken = self.command(&message.id, json!({"do": "message", "text": text, "is_command": is_command}));
        Ok(if taken { Sending::Sent } else { Sending::NotYet("its plugin is not listening") })
    }

    fn takes_interrupt(&self) -> bool {
        if !self.interrupts_by_key() {
            return self.poll.is_some();
        }
        // A one-shot run never draws an input line.
        self.drawn_since.is_none() || screen::working_row(&self.terminal.seen().screen.rows).is_some()
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        if self.interrupts_by_key() {
            return match self.drawn_since {
                Some(_) => typing::interrupt(&self.terminal).await,
                None => self.terminal.press("\x03").await,
            };
        }
        let unheard = || Refusal::new(ErrorCode::Timeout, "Hermes did not take the interrupt; try again");
        self.command(&sayso_system::random_uuid(), json!({"do": "interrupt"})).then_some(()).ok_or_else(unheard)
    }
}
