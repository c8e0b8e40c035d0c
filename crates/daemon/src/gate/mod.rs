//! Everything between an agent's request and a person: rules, classes, the judge, briefs, budgets and hints.

mod answers;
mod budget;
mod cards;
mod memory;
mod model;
mod offline;
mod ruling;
mod start;
mod tool_calls;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use futures_util::future::BoxFuture;
use memory::Memory;
pub use offline::{Offline, steer_offline};
use sayso_agents::{Adapter, Request, RunningAgent, Steer};
use sayso_protocol::{Ask, Refusal, Session, SessionId, Usage};

use crate::{
    asks::{Asks, Draft},
    board::Board,
    ci::Watches,
    config::Settings,
    lock,
    sessions::{Gatekeeper, Hooked, Roster, Supervisors},
};

pub struct Gate {
    pub settings: Arc<Settings>,
    pub board: Arc<Board>,
    pub roster: Arc<Roster>,
    pub supervisors: Arc<Supervisors>,
    pub asks: Arc<Asks>,
    pub watches: Arc<Watches>,
    pub memories: Mutex<HashMap<SessionId, Memory>>,
}

impl Gate {
    fn remember<T>(&self, session: &SessionId, change: impl FnOnce(&mut Memory) -> T) -> T {
        change(lock(&self.memories).entry(session.clone()).or_default())
    }
}

impl Gatekeeper for Gate {
    fn check_start(&self, session: &Session, adapter: &Adapter) -> anyhow::Result<Option<String>> {
        start::check_start(&self.settings.now(), session, adapter)
    }

    fn check_message(self: Arc<Self>, session: &Session) -> Result<(), Refusal> {
        self.hold_message_at_ceiling(session)
    }

    fn steer(self: Arc<Self>, hooked: Hooked) -> BoxFuture<'static, Option<Steer>> {
        Box::pin(async move { self.gate_tool_call(hooked).await })
    }

    fn raise<'a>(self: Arc<Self>, session: &'a SessionId, request: &'a Request) -> BoxFuture<'a, Result<Ask, Refusal>> {
        let (channel, card) = (RunningAgent::channel_of(&request.key), (*request.card).clone());
        let draft = Draft {
            session: Some(session.clone()),
            channel,
            key: request.key.clone(),
            card,
            memo: request.memo.clone(),
        };
        Box::pin(async move { self.open_ask(draft) })
    }

    fn meter(&self, session: &SessionId, usage: Usage) {
        self.record_usage(session, usage);
    }

    fn set_desks(&self, session: &SessionId, desks: usize) {
        self.board.presence.set_desks(session, desks);
    }

    fn session_ended(&self, session: &SessionId) {
        lock(&self.memories).remove(session);
    }
}

/// A session's worktree has the rules of the checkout that it was made from.
fn rule_folder(session: Option<&Session>, cwd: Option<&str>) -> PathBuf {
    let given = Path::new(cwd.or(session.map(|session| session.cwd.as_str())).unwrap_or("/"));
    let folder = given.canonicalize().unwrap_or_else(|_| "/".into());
    let in_checkout = |worktree: &sayso_protocol::Worktree| {
        let inside = folder.strip_prefix(Path::new(&worktree.path).canonicalize().ok()?).ok()?;
        Some(Path::new(&worktree.repository).join(inside))
    };
    session.and_then(|session| session.worktree.as_ref()).and_then(in_checkout).unwrap_or(folder)
}

/// The repository that a folder is in, or else the folder.
pub fn project_of(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}
