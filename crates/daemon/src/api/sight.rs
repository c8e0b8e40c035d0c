//! What a process inside a session sees: its own session, and nothing of any other.

use std::sync::Arc;

use sayso_protocol::{ErrorCode, Event, Refusal, SessionId};

use crate::Daemon;

/// What a route tells of sessions.
enum Subject {
    /// Nothing, or only what concerns the caller's own.
    NoOther,
    /// A list, which the route itself narrows to the caller's session.
    List,
    /// The session that its `id` names.
    Session,
    /// The ask that its `id` names.
    Ask,
}

/// Gives `None` for a route that is closed to every session, as a new one is until it is listed here.
fn subject(route: &str) -> Option<Subject> {
    match route {
        "/agents" | "/rules" | "/check" | "/hooks" | "/ci-watches" => Some(Subject::NoOther),
        "/me" | "/daemon" | "/health" | "/openapi.json" => Some(Subject::NoOther),
        "/sessions" | "/asks" | "/decisions" | "/events" => Some(Subject::List),
        _ if route.starts_with("/sessions/{id}") => Some(Subject::Session),
        _ if route.starts_with("/asks/{id}") => Some(Subject::Ask),
        _ => None,
    }
}

/// Refuses a route that could tell of another session. The refusal is the same whether or not `id` names anything.
pub fn check(daemon: &Daemon, own: &SessionId, route: &str, id: &str) -> Result<(), Refusal> {
    let is_own = match subject(route) {
        Some(Subject::NoOther | Subject::List) => true,
        Some(Subject::Session) => daemon.sessions.roster.find(id).is_ok_and(|session| session.id == *own),
        Some(Subject::Ask) => daemon.asks.ledger().find_ask(id).is_ok_and(|ask| ask.session.as_ref() == Some(own)),
        None => false,
    };
    let message = format!(
        "this process runs inside session {own}, so it sees only that session; use a terminal outside sayso, or the page"
    );
    if is_own { Ok(()) } else { Err(Refusal::new(ErrorCode::Forbidden, message)) }
}

/// Gives as much of the event as concerns this session.
pub fn narrow(event: Arc<Event>, own: &SessionId) -> Option<Arc<Event>> {
    let is_seen = match &*event {
        Event::Snapshot { sessions, asks, hosts: _, config_error } => {
            return Some(Arc::new(Event::Snapshot {
                sessions: sessions.iter().filter(|session| session.id == *own).cloned().collect(),
                asks: asks.iter().filter(|ask| ask.session.as_ref() == Some(own)).cloned().collect(),
                hosts: Vec::new(),
                config_error: config_error.clone(),
            }));
        }
        Event::Session { session } => session.id == *own,
        Event::SessionRemoved { id } => id == own,
        Event::Feed { entry } => entry.session == *own,
        Event::Ask { ask } => ask.session.as_ref() == Some(own),
        Event::Config { .. } | Event::Ping => true,
    };
    is_seen.then_some(event)
}
