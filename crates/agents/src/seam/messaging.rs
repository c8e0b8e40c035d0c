//! The role that every connection plays: it gives the agent messages, and ends its turns.

use async_trait::async_trait;
use sayso_protocol::Refusal;

#[async_trait]
pub trait Messaging: Send {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal>;

    /// Says whether an interrupt can be sent now. At some moments of a turn it would be lost, or do harm.
    fn takes_interrupt(&self) -> bool {
        true
    }

    /// Ends the running turn, and leaves the agent ready for a message.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        Err(Refusal::bad_request("this session has no turn that sayso can interrupt; attach to press keys"))
    }
}

/// What came of an attempt to send a message.
#[derive(Debug, PartialEq, Eq)]
pub enum Sending {
    Sent,
    /// The message has been handed over. Sending the same text again tells what came of it.
    Underway,
    /// Nothing was sent. The text gives the reason, which should soon pass.
    NotYet(&'static str),
    /// Nothing was sent, because the input box holds text. That may be the last message, about to be submitted.
    Draft,
}
