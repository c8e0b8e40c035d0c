//! How the rest of the daemon reaches a supervisor.

use sayso_agents::{Hook, Terminal};
use sayso_protocol::{Ask, AskId, Explanation, Refusal};
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use crate::store::Claim;

pub type Reply<T> = oneshot::Sender<Result<T, Refusal>>;

pub enum Command {
    Answer { ask: AskId, claim: Claim, reply: Reply<Ask> },
    Send { text: String, deadline: Instant, reply: Reply<()> },
    Explain(Reply<Explanation>),
    Interrupt(Reply<()>),
    UsageIncludes(serde_json::Value, Reply<bool>),
}

/// Handled at once, also while a command is waiting for something.
pub enum Signal {
    Hook(Hook),
    /// Something in the ledger changed.
    Nudge,
    Terminal(oneshot::Sender<Terminal>),
}

#[derive(Clone)]
pub struct Handle {
    pub commands: mpsc::UnboundedSender<Command>,
    pub signals: mpsc::UnboundedSender<Signal>,
}

pub struct Inbox {
    pub(super) commands: mpsc::UnboundedReceiver<Command>,
    pub(super) signals: mpsc::UnboundedReceiver<Signal>,
}

pub fn inbox() -> (Handle, Inbox) {
    let (commands, signals) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    (Handle { commands: commands.0, signals: signals.0 }, Inbox { commands: commands.1, signals: signals.1 })
}
