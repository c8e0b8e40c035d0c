//! Everything between an agent's tool call and its running.
//!
//! A call is decided by `sayso_policy`, and then passes the budget, the judge and a card, as far as it needs them. It
//! reaches the gate through a hook (`hooks`), as the agent's own request (`requests`), or both, and `calls` joins the
//! two. Whoever allowed it, it leaves through `release`.

mod answers;
mod attending;
mod budget;
mod calls;
mod card;
mod check;
mod disk;
mod endpoint;
mod held;
mod hints;
mod hooks;
mod mentions;
mod model;
mod moves;
mod note;
mod offline;
mod promises;
mod release;
mod requests;
mod review;
mod spans;
mod start;
mod suggest;
#[cfg(test)]
mod tests;
mod turnstiles;
mod usage;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
};

pub use calls::{Calls, Record};
pub use check::check;
pub use disk::LocalDisk;
use futures_util::future::BoxFuture;
pub use offline::{Offline, OfflineHook};
pub use promises::Promises;
use sayso_agents::{Adapter, CallEnd, Phase, Request, Spending, Steer};
use sayso_policy::Surroundings;
use sayso_protocol::{Ask, AskId, CallId, GateState, GateStatus, Refusal, Session, SessionId};
pub use spans::UNASKED_CHANGES;
pub use start::stops_calls;
pub use turnstiles::Turnstiles;

use crate::{
    asks::{Asks, OpenAsk},
    board::Board,
    checkpoints::Checkpoints,
    ci::Watches,
    config::Settings,
    lock,
    sessions::{Gatekeeper, Hooked, Roster, Sighting, Site, Supervisors, Turn},
    store::{Store, Visit},
};

pub struct Gate {
    pub site: Arc<Site>,
    pub settings: Arc<Settings>,
    pub board: Arc<Board>,
    pub roster: Arc<Roster>,
    pub supervisors: Arc<Supervisors>,
    pub asks: Arc<Asks>,
    pub watches: Arc<Watches>,
    pub calls: Calls,
    pub promises: Promises,
    pub disk: LocalDisk,
    pub checkpoints: Arc<Checkpoints>,
    /// A session's is held while an undo puts its files back, and its next call waits for that.
    pub undoing: turnstiles::Turnstiles<SessionId>,
    /// An ask's is held while an answer to it is on its way, so that two answers cannot each begin a span.
    pub answering: turnstiles::Turnstiles<AskId>,
    pub store: Store,
    pub ceilings: Mutex<HashMap<SessionId, budget::Ceiling>>,
    /// For each session, the moment on the monotonic clock before which its agent has given up every call.
    pub dropped_ms: Mutex<HashMap<SessionId, u64>>,
}

impl Gate {
    fn around<'a>(&'a self, session: Option<&'a Session>) -> Surroundings<'a> {
        Surroundings { session_folder: session.map(|session| Path::new(&session.cwd)), disk: &self.disk }
    }

    /// Takes in what the hooks of every session decided while no daemon ran.
    pub fn take_in_offline_calls(&self) {
        self.roster.all().iter().for_each(|session| self.calls.catch_up(&session.id));
    }

    fn session(&self, id: Option<&SessionId>) -> Option<Session> {
        self.roster.find(&id?.0).ok()
    }
}

impl Gatekeeper for Gate {
    fn coverage(&self, session: &Session, adapter: &Adapter, without_hooks: Option<&str>) -> GateStatus {
        start::coverage(session, adapter, without_hooks)
    }

    fn is_needed(&self, session: &Session) -> bool {
        let stops_calls = start::stops_calls(&self.settings.now(), self.around(Some(session)));
        !session.options.observe && (stops_calls || session.options.has_ceiling())
    }

    fn check_start(&self, session: &Session, adapter: &Adapter, gate: &GateStatus) -> anyhow::Result<Option<String>> {
        start::check_start(&self.settings.now(), session, adapter, gate, self.around(Some(session)))
    }

    fn word_silence(&self, session: &Session, gate: &GateStatus, warning: String) -> Option<String> {
        match gate.state {
            // What is said of the broken gate matters more.
            GateState::Broken => None,
            GateState::On if start::stops_calls(&self.settings.now(), self.around(Some(session))) => {
                Some(start::despite_silence(&warning))
            }
            GateState::On | GateState::AsksOnly | GateState::Off => Some(warning),
        }
    }

    fn carry_usage_over(&self, session: &Session) -> anyhow::Result<()> {
        self.keep_earlier_usage(session)
    }

    fn check_message(self: Arc<Self>, session: &Session) -> Result<(), Refusal> {
        self.hold_message_at_ceiling(session)
    }

    fn check_mentions(&self, session: &Session, text: &str) -> Result<(), Refusal> {
        self.refuse_mentions(session, text)
    }

    fn is_at_ceiling(&self, session: &Session) -> bool {
        budget::ceiling_card(session, None).is_some()
    }

    fn steer(self: Arc<Self>, hooked: Hooked) -> BoxFuture<'static, Option<Steer>> {
        Box::pin(async move {
            match hooked.event.phase {
                Phase::Before => self.before_call(&hooked).await,
                Phase::After { failed } => self.after_call(&hooked, failed).await,
            }
        })
    }

    fn raise<'a>(
        self: Arc<Self>,
        session: &'a SessionId,
        request: &'a Request,
        sighting: Sighting,
    ) -> BoxFuture<'a, Result<Ask, Refusal>> {
        Box::pin(async move { self.raise_for_agent(session, request, sighting).await })
    }

    fn changed_files(&self, open: &OpenAsk) -> Option<String> {
        let files = note::Note::of(open).watched_files();
        files.change(&files.now())
    }

    fn check_sweep(&self, swept: &OpenAsk) -> Result<(), Refusal> {
        self.refuse_if_denied(swept)
    }

    fn end_call(self: Arc<Self>, id: &SessionId, end: CallEnd) {
        let session = self.session(Some(id));
        let class = |call: &_| self.settings.now().policy().decide(call, self.around(session.as_ref())).class;
        if let Some(record) = self.calls.end(id, end, class) {
            self.close_span_soon(record);
        }
    }

    fn watch_files(self: Arc<Self>, session: &Session) {
        if session.agent.is_some() {
            self.prepare_checkpoints(session.clone());
        }
    }

    fn forget_stop(&self, session: &SessionId) {
        lock(&self.ceilings).entry(session.clone()).and_modify(|ceiling| ceiling.stopped_at = None);
    }

    fn mark(self: Arc<Self>, session: &SessionId, turn: Turn) -> BoxFuture<'_, ()> {
        Box::pin(async move { self.follow_turn(session, turn).await })
    }

    fn forget(&self, session: &SessionId) {
        if let Err(error) =
            self.checkpoints.existing().and_then(|store| store.map(|it| it.forget(&session.0)).transpose())
        {
            tracing::warn!("the checkpoints of session {session} stay until they expire: {error:#}");
        }
    }

    fn infer_desk_answer(&self, call: &CallId) {
        self.calls.infer_desk_answer(call);
    }

    fn holds_a_call(&self, session: &SessionId) -> bool {
        self.asks.ledger().open_asks_of(session).any(OpenAsk::is_daemons_own)
    }

    fn drop_calls(&self, session: &SessionId, before_ms: u64) {
        if lock(&self.dropped_ms).insert(session.clone(), before_ms) != Some(before_ms) {
            self.cancel_dropped_holds(session);
        }
    }

    fn meter(&self, session: &SessionId, spending: &Spending) {
        self.record_usage(session, spending);
    }

    fn set_desks(&self, session: &SessionId, desks: usize) {
        // Whoever leaves the desk has seen what happened until then.
        if let Some(left) =
            self.session(Some(session).filter(|id| desks == 0 && self.board.presence.has_desk(Some(id))))
        {
            let _ = self.store.save_visit(session, &Visit::to(&left, sayso_system::clock::unix_ms()));
        }
        self.board.presence.set_desks(session, desks);
    }

    fn session_ended(&self, session: &SessionId) {
        self.calls.catch_up(session);
        lock(&self.ceilings).remove(session);
        lock(&self.dropped_ms).remove(session);
    }
}
