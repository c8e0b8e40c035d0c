//! How pi takes messages and interrupts. The extension hands them over, so a text is never read as a command.

use async_trait::async_trait;
use sayso_protocol::{ErrorCode, Refusal, holder::Screen};
use serde_json::{Value, json};

use super::connection::PiConnection;
use crate::{Message, Messaging, Receipt, Sending, Way};

const NOT_LISTENING: &str = "its extension is not listening";

#[async_trait]
impl Messaging for PiConnection {
    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    async fn way(&mut self, message: &Message, _screen: &Screen) -> Result<Way, Refusal> {
        if let Some(why) = self.turned_down.remove(&message.text) {
            return Err(Refusal::bad_request(why));
        }
        let is_listening = self.is_listening();
        Ok(match &self.journal.catch_up().state {
            _ if self.is_one_shot => Way::NotYet("it is a one-shot run"),
            None => Way::NotYet("it is still starting"),
            Some(state) if state.dialog => Way::NotYet("a dialog is open"),
            Some(state) if message.is_command && state.working => Way::NotYet("it is not idle"),
            Some(state) if message.is_command && state.draft => Way::NotYet("a draft is typed at the desk"),
            Some(_) if is_listening => Way::Native,
            Some(_) => Way::NotYet(NOT_LISTENING),
        })
    }

    async fn receipt(&mut self, message: &Message, _mark: &Value) -> Receipt {
        let (is_listening, known) = (self.is_listening(), self.journal.catch_up());
        if let Some(why) = known.unheard.get(&message.id) {
            return Receipt::Refused(why);
        }
        match known.messages.get(&message.id) {
            Some(waits) if *waits || known.heard.contains(&message.id) => Receipt::Taken,
            None if is_listening => Receipt::Lost,
            _ => Receipt::Missing,
        }
    }

    fn may_be_queued(&mut self, message: &Message, _mark: &Value) -> bool {
        !self.journal.catch_up().heard.contains(&message.id)
    }

    fn has_lost(&mut self, message: &Message, mark: &Value, has_exited: bool) -> bool {
        if let Some(why) = self.journal.catch_up().unheard.get(&message.id) {
            self.turned_down.insert(message.text.clone(), why);
            return true;
        }
        has_exited && self.may_be_queued(message, mark)
    }

    async fn hand_over(&mut self, message: &Message) -> Result<Sending, Refusal> {
        let kind = if message.is_command { "command" } else { "message" };
        let is_sent = self.order(json!({"do": kind, "id": message.id, "text": message.wrapped}));
        Ok(if is_sent { Sending::Sent } else { Sending::NotYet(NOT_LISTENING) })
    }

    fn takes_interrupt(&self) -> bool {
        self.is_listening()
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        let unheard = || Refusal::new(ErrorCode::Timeout, "pi did not take the interrupt; try again");
        self.order(json!({"do": "interrupt"})).then_some(()).ok_or_else(unheard)
    }
}
