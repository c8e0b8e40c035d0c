//! How Cline takes messages and interrupts.
//!
//! Between turns a message is typed, since only the interface knows the mode and the conversation that the desk wants.
//! In mid-turn a dialog could open under Enter, so there it joins the hub's queue, which the interface shows.

use async_trait::async_trait;
use sayso_protocol::{ErrorCode, Refusal, holder::Screen};
use serde_json::{Value, json};

use super::{connection::ClineConnection, hub::Hub, screen};
use crate::{
    InputBox, Message, Messaging, Receipt, Sending, Typing, Way, screen::composer::Composer, seam::describe::list,
};

/// This empty Braille pattern keeps the interface from taking a first word for a command. It would strip a space.
const BLANK_MARK: char = '\u{2800}';
/// The interface's own commands. It gives any other to the model as words, unless it is a workflow or a skill.
const COMMANDS: [&str; 16] = [
    "account", "clear", "compact", "config", "fork", "help", "history", "mcp", "model", "plugins", "quit", "settings",
    "skills", "team", "theme", "undo",
];

impl ClineConnection {
    /// Puts back the messages that an interrupt has thrown out of the hub's queue.
    pub(super) async fn requeue(&mut self) {
        let Some(hub) = &mut self.hub else { return };
        for message in std::mem::take(&mut hub.events.queue.discarded) {
            if let Err(error) = enqueue(hub, &message.id, &message.text).await {
                tracing::warn!("a message could not be put back into Cline's queue: {error:#}");
            }
        }
    }
}

async fn enqueue(hub: &mut Hub, id: &str, text: &str) -> anyhow::Result<Value> {
    let payload = json!({"sessionId": hub.events.conversation, "prompt": text, "delivery": "queue"});
    hub.call_as(id, "session.send_input", None, payload).await
}

async fn check_command(hub: &mut Hub, text: &str) -> Result<(), Refusal> {
    let name = text.split_whitespace().next().unwrap_or_default().trim_start_matches('/').to_lowercase();
    if COMMANDS.contains(&name.as_str()) {
        return Ok(());
    }
    let place = json!({"cwd": hub.events.cwd, "workspaceRoot": hub.events.workspace});
    let reply = hub.call("settings.list", None, place).await.map_err(no_answer)?;
    let mut defined = ["workflows", "skills"].into_iter().flat_map(|kind| list(&reply["payload"]["snapshot"][kind]));
    let is_named =
        |it: &Value| it["enabled"] != false && it["name"].as_str().is_some_and(|it| it.to_lowercase() == name);
    defined.any(is_named).then_some(()).ok_or_else(|| Refusal::bad_request(format!("Cline has no command /{name}")))
}

fn no_answer(error: anyhow::Error) -> Refusal {
    Refusal::new(ErrorCode::Timeout, format!("{error:#}"))
}

fn accepted(reply: &Value) -> Result<(), Refusal> {
    let refused = || Refusal::agent_blocked(format!("Cline's hub refused: {}", reply["error"]["message"]));
    (reply["ok"] == true).then_some(()).ok_or_else(refused)
}

#[async_trait]
impl Messaging for ClineConnection {
    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        if self.one_shot {
            return Ok(Way::NotYet("it is a one-shot run"));
        }
        let Some(hub) = &mut self.hub else { return Ok(Way::NotYet("its hub cannot be reached")) };
        if hub.sync().await.is_err() || hub.events.conversation.is_none() {
            return Ok(Way::NotYet("it is still starting"));
        }
        // The space keeps Enter from completing a last word such as `@file`.
        let typed = |text: &str| Way::Typed(Typing::paste(&format!("{} ", text.trim_end())));
        let (events, text) = (&hub.events, message.wrapped.as_str());
        let is_busy = events.running || events.queue.is_waiting();
        let looks_like_a_command = text.trim_start().starts_with('/');
        let way = match message.is_command {
            true if is_busy => Way::NotYet("a command needs Enter, which in mid-turn could answer a dialog"),
            true => check_command(hub, text).await.map(|()| typed(text))?,
            false if !events.queue.discarded.is_empty() => Way::NotYet("earlier messages come first"),
            false if is_busy => Way::Native,
            false if !looks_like_a_command => typed(text),
            // The first page shows nothing of a turn that the hub begins.
            false if screen::is_first_page(screen) || events.is_detached => typed(&format!("{BLANK_MARK}{text}")),
            false => Way::Native,
        };
        self.types_message = matches!(way, Way::Typed(_));
        Ok(way)
    }

    /// Only a message that is typed has a mark. For any other, what the interface submits is the desk's own.
    async fn mark(&mut self, _message: &Message) -> Value {
        json!(self.hub.as_ref().filter(|_| self.types_message).map(|hub| hub.events.sequence))
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        if message.is_command {
            return Receipt::NotKept;
        }
        let Some(hub) = &mut self.hub else { return Receipt::Unreadable };
        hub.take_arrivals();
        let was_submitted = mark.as_u64().is_some_and(|mark| hub.events.submitted_sequence > mark);
        match was_submitted || hub.events.queue.has_taken(&message.id) {
            true => Receipt::Taken,
            false if hub.broken => Receipt::Unreadable,
            false => Receipt::Missing,
        }
    }

    fn may_be_queued(&mut self, message: &Message, mark: &Value) -> bool {
        mark.is_null() && !self.hub.as_ref().is_some_and(|hub| hub.events.queue.has_begun(&message.id))
    }

    fn has_lost(&mut self, message: &Message, _mark: &Value, has_exited: bool) -> bool {
        self.hub.iter_mut().for_each(Hub::take_arrivals);
        let queue = self.hub.as_ref().map_or(&self.last_queue, |hub| &hub.events.queue);
        has_exited && queue.has_taken(&message.id) && !queue.has_begun(&message.id)
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        match (screen::composer(screen), screen::input_box(screen)) {
            (Composer::Empty, Some(rows)) => InputBox::Empty(rows),
            (Composer::InUse, Some(rows)) => InputBox::Filled(rows),
            _ => InputBox::Missing,
        }
    }

    /// Ctrl+U takes out one line, and Backspace the break before it.
    fn clearing_keys(&self, _screen: &Screen) -> String {
        "\x15\x7f".into()
    }

    async fn hand_over(&mut self, message: &Message) -> Result<Sending, Refusal> {
        let Some(hub) = &mut self.hub else { return Ok(Sending::NotYet("its hub cannot be reached")) };
        // With no word from the hub it may have arrived, and the events will tell.
        let reply = enqueue(hub, &message.id, &message.wrapped).await;
        reply.map_or(Ok(()), |reply| accepted(&reply)).map(|()| Sending::Sent)
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        let hub = self.hub.as_mut().ok_or_else(|| Refusal::agent_blocked("Cline's hub cannot be reached"))?;
        let payload = json!({"sessionId": hub.events.conversation, "reason": "Interrupted through sayso"});
        accepted(&hub.call("run.abort", None, payload).await.map_err(no_answer)?)
    }
}
