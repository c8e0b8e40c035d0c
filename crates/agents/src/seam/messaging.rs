//! The role that every connection plays: it says how its agent takes messages, and it ends the agent's turns.
//!
//! An adapter only describes its agent. [`crate::terminal::handover`] does the typing, the confirming and the
//! cleaning up. It asks in this order: `wrap`, `way`, `mark`, then `input_box` or `hand_over`, and then `receipt`
//! until that settles the matter. The connection goes on hearing hooks while the receipt is awaited.

use std::ops::Range;

use async_trait::async_trait;
use sayso_protocol::{
    Refusal,
    holder::{Expect, Screen},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[async_trait]
pub trait Messaging: Send {
    /// Gives the text in the form that reaches the model as a message, or says why it never can. Nothing in that form
    /// may run as a command.
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    /// Does the same for a slash command that is meant as one. The text starts with `/`.
    fn wrap_command(&self, _text: &str) -> Result<String, Refusal> {
        Err(Refusal::bad_request("this agent takes no commands through sayso; attach to type it"))
    }

    /// Says how the agent can take the message now. An error means that it never can.
    ///
    /// It is asked again before each key that submits or clears, when the box holds the message. So it must not look
    /// for a draft in a box that `input_box` reads.
    async fn way(&mut self, _message: &Message, _screen: &Screen) -> Result<Way, Refusal> {
        Ok(Way::Native)
    }

    /// Notes where the agent's record stands just before the message goes, such as a file and its length. The mark is
    /// stored, so `receipt` may get it from an earlier daemon, or from before the session was resumed.
    async fn mark(&mut self, _message: &Message) -> Value {
        Value::Null
    }

    /// Says what the agent's own record has of the message since the mark. It must not wait.
    async fn receipt(&mut self, _message: &Message, _mark: &Value) -> Receipt {
        Receipt::NotKept
    }

    /// Says whether a message that was [`Receipt::Taken`] may still wait in a queue that ends with the agent. It is
    /// asked until the answer is no or the agent is idle, and once more after the agent's end. It must not wait.
    fn may_be_queued(&mut self, _message: &Message, _mark: &Value) -> bool {
        false
    }

    /// Says whether the record proves that such a message has left the queue, or ended with the agent, without joining
    /// the conversation. It is then sent again. It must not wait.
    fn has_lost(&mut self, _message: &Message, _mark: &Value, _has_exited: bool) -> bool {
        false
    }

    /// Reads the input box, for [`Way::Typed`].
    fn input_box(&self, _screen: &Screen) -> InputBox {
        InputBox::Missing
    }

    /// Gives the keys that take text out of the input box. They are pressed only while it holds text that sayso typed,
    /// and again only if they changed the box and left some.
    fn clearing_keys(&self, _screen: &Screen) -> String {
        "\x15".into()
    }

    /// Passes the message on, for [`Way::Native`]. An error means that the agent has not got it and never will. If that
    /// is not known, as after a timeout, the answer is `Sent`, and the receipt decides.
    async fn hand_over(&mut self, _message: &Message) -> Result<Sending, Refusal> {
        Err(Refusal::bad_request("this session takes no messages"))
    }

    /// Says whether an interrupt can be sent now. At some moments of a turn it would be lost, or do harm.
    fn takes_interrupt(&self) -> bool {
        true
    }

    /// Ends the running turn, and leaves the agent ready for a message.
    async fn interrupt(&mut self) -> Result<(), Refusal> {
        Err(Refusal::bad_request("this session has no turn that sayso can interrupt; attach to press keys"))
    }
}

/// One attempt to give an agent a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// A UUID that no other attempt has.
    pub id: String,
    /// What the user wrote. Its line breaks are `\n`, and it ends with none.
    pub text: String,
    /// What `wrap` or `wrap_command` made of the text.
    pub wrapped: String,
    pub is_command: bool,
}

/// How an agent can take a message at one moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Way {
    /// It cannot. The text gives the reason, as in "a dialog is open".
    NotYet(&'static str),
    /// The message is typed into the input box, and submitted once it is seen there.
    Typed(Typing),
    /// The program has no box that sayso can read, so these keys enter and submit the message in one write. If it
    /// keeps no record either, it has taken the message once it has read the keys.
    Line { keys: String, guards: Vec<Expect> },
    /// The adapter's `hand_over` passes it on.
    Native,
}

/// How a message is typed into an input box.
#[derive(Clone, Debug, PartialEq)]
pub struct Typing {
    /// The keys that put the message into the box without submitting it.
    pub keys: String,
    /// The keys that submit it.
    pub submit: &'static str,
    /// What must hold at each write, besides an unchanged box and the agent being in the foreground.
    pub guards: Vec<Expect>,
    /// The text at the cursor once the box has the whole message, if that can be foretold.
    pub shown_end: Option<String>,
    /// The box must have been still for this long before the message is submitted.
    pub pause_ms: u64,
}

impl Typing {
    /// Pastes the text, and submits it with Enter.
    pub fn paste(text: &str) -> Self {
        let keys = format!("\x1b[200~{text}\x1b[201~");
        Self { keys, submit: "\r", guards: Vec::new(), shown_end: None, pause_ms: 50 }
    }
}

/// An agent's input box. The range has the rows that must not change under a key, so it leaves out any that tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputBox {
    /// It shows nothing or a placeholder, and is in the mode that takes messages.
    Empty(Range<usize>),
    Filled(Range<usize>),
    /// Something else has the input, or the box is not drawn.
    Missing,
}

/// What an agent's own record says of one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receipt {
    /// The agent has the message, and an interrupt would not lose it.
    Taken,
    /// The agent has the message in a queue from which it could still be lost. This may last for a whole turn.
    Held,
    /// The record does not have it, or not yet.
    Missing,
    /// The agent does not have it and never will, so it can safely be sent again.
    Lost,
    /// The agent has thrown the message away, and would do so again. The text says why.
    Refused(&'static str),
    /// The record cannot be read just now.
    Unreadable,
    /// The agent records nothing of this kind. It then counts as taken once it has left the box or been handed over.
    NotKept,
}

/// What came of a write, or of handing a message over.
#[derive(Debug, PartialEq, Eq)]
pub enum Sending {
    Sent,
    /// Nothing was sent. The text gives the reason, which should soon pass.
    NotYet(&'static str),
    /// Nothing was sent, because the input box holds text.
    Draft,
}
