//! The list of this machine's sessions. Each change is stored, and then posted to the board.

use std::sync::{Arc, Mutex};

use sayso_protocol::{ErrorCode, Refusal, Session, SessionId};
use sayso_system::clock::unix_ms;

use crate::{board::Board, lock, names, store::Store};

pub struct Roster {
    store: Store,
    board: Arc<Board>,
    /// Oldest first, each in the state that its agent has apart from its asks.
    sessions: Mutex<Vec<Session>>,
}

impl Roster {
    pub fn load(store: Store, board: Arc<Board>) -> anyhow::Result<Self> {
        let mut sessions = store.sessions()?;
        sessions.iter_mut().for_each(Session::date_state);
        board.restore(&sessions, []);
        Ok(Self { store, board, sessions: Mutex::new(sessions) })
    }

    pub fn all(&self) -> Vec<Session> {
        lock(&self.sessions).iter().map(|session| self.board.as_shown(session)).collect()
    }

    pub fn running(&self) -> Vec<Session> {
        let sessions = lock(&self.sessions);
        sessions.iter().filter(|it| !it.state.has_ended()).map(|session| self.board.as_shown(session)).collect()
    }

    /// Finds a session by its id, its name or a unique prefix of its id.
    pub fn find(&self, reference: &str) -> Result<Session, Refusal> {
        names::resolve(&lock(&self.sessions), reference).map(|session| self.board.as_shown(session))
    }

    pub fn add(&self, mut session: Session, name: Option<String>) -> Result<Session, Refusal> {
        let mut sessions = lock(&self.sessions);
        session.name = names::choose(&sessions, name, &session.cwd)?;
        session.date_state();
        self.store.save_session(&session).map_err(Refusal::internal)?;
        sessions.push(session.clone());
        self.board.post_session(&session);
        Ok(session)
    }

    /// Checks and changes under one lock, so that of two resumes only one starts.
    pub fn revive(&self, revived: Session) -> Result<Session, Refusal> {
        let mut sessions = lock(&self.sessions);
        names::resolve(&sessions, &revived.id.0)?;
        // Two agents on one conversation would write over each other's record.
        let conversation = |it: &Session| it.agent.clone().zip(it.upstream_id.clone());
        let is_same = |it: &Session| {
            it.id == revived.id || conversation(it).is_some() && conversation(it) == conversation(&revived)
        };
        if let Some(open) = sessions.iter().find(|it| !it.state.has_ended() && is_same(it)) {
            let message = format!("{0} is still running; \"sayso attach {0}\" returns to it", open.name);
            return Err(Refusal::new(ErrorCode::StillRunning, message));
        }
        self.store.unbind_asks(&revived.id).map_err(Refusal::internal)?;
        self.change(&mut sessions, &revived.id, |session| *session = revived.clone());
        Ok(revived)
    }

    /// Changes a session. Nothing else can change or resume it while `change` runs.
    pub fn update(&self, id: &SessionId, change: impl FnOnce(&mut Session)) {
        self.change(&mut lock(&self.sessions), id, change);
    }

    pub fn remove(&self, id: &SessionId) -> Result<(), Refusal> {
        let mut sessions = lock(&self.sessions);
        self.store.remove_session(id).map_err(Refusal::internal)?;
        sessions.retain(|session| session.id != *id);
        self.board.remove_session(id);
        Ok(())
    }

    /// A failed write is only logged, because what is true of a session is found out again at the next start.
    fn change(&self, sessions: &mut [Session], id: &SessionId, change: impl FnOnce(&mut Session)) {
        let Some(session) = sessions.iter_mut().find(|session| session.id == *id) else { return };
        let before = session.clone();
        change(session);
        if session.state != before.state {
            session.state_since = session.ended_at.filter(|_| session.state.has_ended()).unwrap_or_else(unix_ms);
        }
        if session.usage != before.usage
            && let Err(error) = self.store.mark_usage(session, unix_ms())
        {
            tracing::error!("{error:#}");
        }
        if *session != before {
            if let Err(error) = self.store.save_session(session) {
                tracing::error!("{error:#}");
            }
            self.board.post_session(session);
        }
    }
}
