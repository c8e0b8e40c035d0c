//! Every session and open ask of all hosts, kept up to date from the event stream. Nothing here does I/O.

use sayso_protocol::{Ask, Event, Host, Session, SessionId, SessionState};

#[derive(Clone, Debug, Default)]
pub struct Overview {
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// Oldest first.
    pub asks: Vec<Ask>,
    pub hosts: Vec<Host>,
    pub config_error: Option<String>,
}

impl Overview {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Snapshot { sessions, asks, hosts, config_error } => {
                *self = Self { sessions, asks, hosts, config_error };
            }
            Event::Session { session } => match self.sessions.iter_mut().find(|it| it.id == session.id) {
                Some(known) => *known = *session,
                None => self.sessions.push(*session),
            },
            Event::SessionRemoved { id } => self.sessions.retain(|session| session.id != id),
            Event::Ask { ask } => {
                self.asks.retain(|it| it.id != ask.id);
                self.asks.extend(ask.outcome.is_none().then_some(*ask));
            }
            Event::Config { error } => self.config_error = error,
            Event::Feed { .. } | Event::Ping => return,
        }
        self.sessions.sort_by_key(|session| session.started_at);
        self.asks.sort_by(|a, b| (a.asked_at, &a.id.0).cmp(&(b.asked_at, &b.id.0)));
    }

    pub fn session(&self, id: &SessionId) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == *id)
    }
}

/// Gives the key that orders sessions by who needs the user.
///
/// Those that wait for an answer come first, the longest wait at the top. Then come those that have finished a turn,
/// those at work, and those that have ended, each with the newest at the top.
pub fn need(session: &Session) -> (u8, i64) {
    match session.state {
        SessionState::Lost => (4, -session.state_since),
        SessionState::Exited => (5, -session.state_since),
        _ if session.stale => (3, -session.started_at),
        SessionState::Asking | SessionState::Blocked => (0, session.state_since),
        SessionState::Idle => (1, -session.state_since),
        SessionState::Starting | SessionState::Working => (2, -session.started_at),
    }
}
