//! What sessions ask of the gate, and what they hand it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sayso_agents::{Adapter, Request, Spending, Steer, ToolEvent};
use sayso_protocol::{Ask, GateStatus, Refusal, Session, SessionId};

/// What sessions need of the gate, whose rules they never see.
pub trait Gatekeeper: Send + Sync {
    /// Says which of a session's calls will pass the gate. `without_hooks` says why it has none of its usual hooks.
    fn coverage(&self, session: &Session, adapter: &Adapter, without_hooks: Option<&str>) -> GateStatus;

    /// Says whether the session has a ceiling, or rules or classes that stop calls.
    fn is_needed(&self, session: &Session) -> bool;

    /// Refuses a start at which the user's policy could not be enforced, and warns of what can be only in part.
    fn check_start(&self, session: &Session, adapter: &Adapter, gate: &GateStatus) -> anyhow::Result<Option<String>>;

    /// Refuses a message to a session whose budget is used up.
    fn check_message(self: Arc<Self>, session: &Session) -> Result<(), Refusal>;

    /// Says whether a session's budget is used up, and raises no card.
    fn is_at_ceiling(&self, session: &Session) -> bool;

    /// Decides what a hook tells its agent. `None` leaves the call to the agent.
    fn steer(self: Arc<Self>, hooked: Hooked) -> BoxFuture<'static, Option<Steer>>;

    /// Opens an ask for an agent's request, unless it has one already.
    fn raise<'a>(self: Arc<Self>, session: &'a SessionId, request: &'a Request) -> BoxFuture<'a, Result<Ask, Refusal>>;

    /// Says whether one of the session's calls may be waiting in its hook for an answer.
    fn holds_a_call(&self, session: &SessionId) -> bool;

    /// Hears that the agent has given up every call whose hook started before this moment on the monotonic clock.
    fn drop_calls(&self, session: &SessionId, before_ms: u64);

    /// Takes the agent's own figures for what it has used.
    fn meter(&self, session: &SessionId, spending: &Spending);

    fn set_desks(&self, session: &SessionId, desks: usize);

    fn session_ended(&self, session: &SessionId);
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
    pub reread: Box<dyn Fn() -> Option<ToolEvent> + Send + Sync>,
    /// The agent has run another hook for this same call just before.
    pub is_repeat: bool,
    pub power: sayso_agents::HookPower,
}
