//! What sessions ask of the gate, and what they hand it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sayso_agents::{Adapter, CallEnd, Request, Spending, Steer, Terminal, ToolEvent};
use sayso_protocol::{AlsoSettled, Ask, CallId, GateStatus, Refusal, Session, SessionId};

use crate::asks::{Files, OpenAsk};

/// What sessions need of the gate, whose rules they never see.
pub trait Gatekeeper: Send + Sync {
    /// Says which of a session's calls will pass the gate. `without_hooks` says why it has none of its usual hooks.
    fn coverage(&self, session: &Session, adapter: &Adapter, without_hooks: Option<&str>) -> GateStatus;

    /// Says whether the session has a ceiling, or rules or classes that stop calls.
    fn is_needed(&self, session: &Session) -> bool;

    /// Refuses a start at which the user's policy could not be enforced, and warns of what can be only in part.
    fn check_start(&self, session: &Session, adapter: &Adapter, gate: &GateStatus) -> anyhow::Result<Option<String>>;

    /// Gives the warning for an agent that will ask little or nothing, in the light of what the gate will ask.
    fn word_silence(&self, session: &Session, gate: &GateStatus, warning: String) -> Option<String>;

    /// Keeps what a session has used so far, as it is about to be resumed.
    fn carry_usage_over(&self, session: &Session) -> anyhow::Result<()>;

    /// Refuses a message to a session whose budget is used up.
    fn check_message(self: Arc<Self>, session: &Session) -> Result<(), Refusal>;

    /// Refuses a message that names, with `@`, a file which the agent may not read unasked.
    fn check_mentions(&self, session: &Session, text: &str) -> Result<(), Refusal>;

    /// Says whether a session's budget is used up, and raises no card.
    fn is_at_ceiling(&self, session: &Session) -> bool;

    /// Ends a stop at a ceiling. It covers only its own turn, however soon the next one begins.
    fn forget_stop(&self, session: &SessionId);

    /// Decides what a hook tells its agent. `None` leaves the call to the agent.
    fn steer(self: Arc<Self>, hooked: Hooked) -> BoxFuture<'static, Option<Steer>>;

    /// Opens an ask for an agent's request, unless it has one already.
    fn raise<'a>(
        self: Arc<Self>,
        session: &'a SessionId,
        request: &'a Request,
        sighting: Sighting,
    ) -> BoxFuture<'a, Result<Ask, Refusal>>;

    /// Says how the files that an ask's card shows have changed since, if they have.
    fn changed_files(&self, open: &OpenAsk) -> Option<String>;

    /// Refuses an answer to another ask that would also run this one's call, unless the call may be let go.
    fn check_sweep(&self, swept: &OpenAsk) -> Result<(), Refusal>;

    /// Hears from the agent's own record of a call that had no hook after it.
    fn end_call(self: Arc<Self>, session: &SessionId, end: CallEnd);

    /// Starts on the first checkpoint of a running session, and does not wait for it.
    fn watch_files(self: Arc<Self>, session: &Session);

    /// Hears that a turn begins or ends, and returns once the checkpoint for that is taken.
    fn mark(self: Arc<Self>, session: &SessionId, turn: Turn) -> BoxFuture<'_, ()>;

    /// Drops the checkpoints of a session that is removed.
    fn forget(&self, session: &SessionId);

    /// Notes on a call's asks whether the desk said yes or no, if the way that the call ended tells.
    fn infer_desk_answer(&self, call: &CallId);

    /// Says whether one of the session's calls may be waiting in its hook for an answer.
    fn holds_a_call(&self, session: &SessionId) -> bool;

    /// Hears that the agent has given up every call whose hook started before this moment on the monotonic clock.
    fn drop_calls(&self, session: &SessionId, before_ms: u64);

    /// Takes the agent's own figures for what it has used.
    fn meter(&self, session: &SessionId, spending: &Spending);

    fn set_desks(&self, session: &SessionId, desks: usize);

    fn session_ended(&self, session: &SessionId);
}

pub enum Turn {
    /// `prompt` is the message, if sayso is about to send it.
    Begins { prompt: Option<String> },
    /// `is_seen` says that it has only just ended, and not while nobody watched.
    Ends { is_seen: bool },
    /// The session has ended, and with it every command.
    Last,
}

/// What was true when a request's card was drawn.
#[derive(Default)]
pub struct Sighting {
    /// As [`sayso_agents::View::asks_in_stages`].
    pub in_stages: bool,
    /// The files that it would edit, as they were just before.
    pub files: Files,
    pub also_settles: Vec<AlsoSettled>,
    /// The request's earlier ask, and why that was no longer true.
    pub replaces: Option<(OpenAsk, String)>,
    /// The session's terminal, and when a key that could answer a dialog had last been pressed there.
    pub desk: Option<(Terminal, Option<u64>)>,
}

/// One run of a hook that is about a tool call.
pub struct Hooked {
    pub session: Session,
    /// Names this run of the hook, which repeats it to each new daemon.
    pub key: String,
    /// When the hook started, on the monotonic clock.
    pub started_ms: u64,
    pub event: ToolEvent,
    /// Describes the call again, from the files as they are now.
    pub reread: Arc<dyn Fn() -> Option<ToolEvent> + Send + Sync>,
    /// The agent has run another hook for this same call just before.
    pub is_repeat: bool,
    /// The hook says when it has printed an answer.
    pub gives_receipt: bool,
    pub power: sayso_agents::HookPower,
}
