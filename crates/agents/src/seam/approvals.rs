//! An agent's requests, and the role of a connection that answers them without keys.

use std::sync::Arc;

use async_trait::async_trait;
use sayso_protocol::{Card, CheckedAnswer, Refusal};
use serde_json::Value;

use crate::Subject;

#[async_trait]
pub trait Approvals: Send {
    /// Says what became of a request that is not in the view.
    async fn fate(&mut self, key: &str, memo: &Value) -> Fate;

    /// Sends the answer to that very request. Returns false, having sent nothing, if it is no longer open.
    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool;

    /// Lets go of a request whose ask is settled.
    fn forget(&mut self, _key: &str) {}
}

/// Something that an agent waits to have answered. The daemon binds one ask to it.
#[derive(Clone)]
pub struct Request {
    /// Names the request, and stays the same across restarts of the daemon.
    pub key: String,
    /// The gate puts the call's folder on the card, and says in its title if the call leaves the sandbox.
    pub card: Arc<Card>,
    /// The tool call behind the request. A request with none, such as a question or a plan, is always for a person.
    pub subject: Option<Arc<Subject>>,
    /// Whatever [`Approvals::fate`] will need. The daemon keeps it with the ask.
    pub memo: Value,
}

/// Says that an option of one waiting request also settles another: a grant releases it, and a denial refuses it.
///
/// The daemon names the other request on the card. [`Approvals::reply`] must send nothing if the answer would release
/// a request that the last view did not give a sweep for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// The key of the request that has the option.
    pub key: String,
    /// The option's id.
    pub option: String,
    /// The key of the request that is settled with it.
    pub other: String,
}

/// What became of a request that is no longer in the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It may still be open.
    Unknown,
    /// Somebody answered it.
    Closed(Record),
    Withdrawn,
}

/// What the agent's own events or transcript say of a closed request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// They say nothing yet. A refusal is recorded at once, and an acceptance perhaps only when the tool ends.
    Awaited,
    /// The agent keeps no record of this kind of request.
    NotKept,
    /// They give the decision, but not who made it.
    Decided { accepted: bool },
    /// A hook decided, either sayso's or one of the user's own.
    DecidedByHook { accepted: bool },
    /// The agent's own dialog was answered.
    DecidedAtDesk { accepted: bool },
    /// The answer to another request settled this one too, as a [`Sweep`] says, whoever gave that answer.
    Swept { accepted: bool },
    /// The request ended with nobody's answer.
    Expired,
}

/// What came of an attempt to send an answer.
pub enum Replied {
    Sent,
    /// It may have been sent, but was not seen to be read, so a dialog that closes is no sign of it.
    InDoubt,
    /// Nothing was sent, because the request is no longer open.
    Gone,
    /// Nothing was sent, and the request may still be open.
    Refused(Refusal),
}
