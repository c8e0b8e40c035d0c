//! Who may do what. A route that changes anything is closed unless it is opened here.
//!
//! What a process inside a session may read is narrowed further in [`super::sight`].

use axum::http::Method;
use sayso_protocol::{ErrorCode, Refusal, SessionId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    /// On the Unix socket, outside every session.
    User,
    /// With its pid.
    Inside(SessionId, u32),
    /// On the port, or on another machine's behalf. `name` is what the ledger records.
    Remote { name: String, observe: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Read,
    Ask,
    /// It concerns only the calling device, which the route checks.
    Own,
    Decide,
    Administer,
}

/// `route` is the matched pattern below the API's base.
fn need(method: &Method, route: &str) -> Need {
    match (method, route) {
        (&Method::POST, "/hosts") | (_, "/hosts/{name}") => Need::Administer,
        (_, "/tokens" | "/tokens/{name}" | "/sign-ins" | "/pairings" | "/daemon/stop") => Need::Administer,
        (&Method::GET | &Method::HEAD, _) => Need::Read,
        (&Method::POST, "/asks" | "/check" | "/hooks" | "/ci-watches") => Need::Ask,
        (&Method::POST, "/attention" | "/push/claim") | (&Method::DELETE, "/devices/{id}") => Need::Own,
        _ => Need::Decide,
    }
}

impl Caller {
    pub fn permit(&self, method: &Method, route: &str) -> Result<(), Refusal> {
        let forbidden = |message| Err(Refusal::new(ErrorCode::Forbidden, message));
        match (self, need(method, route)) {
            (Self::User, _) | (_, Need::Read) | (Self::Inside(..), Need::Ask) => Ok(()),
            (Self::Inside(session, _), _) => Err(Refusal::inside_session(session)),
            (Self::Remote { .. }, Need::Administer) => forbidden("only the command line on that machine may do this"),
            (Self::Remote { .. }, Need::Own) => Ok(()),
            (Self::Remote { observe: true, .. }, _) => {
                forbidden("this token or device only observes; create or pair one without --observe")
            }
            (Self::Remote { observe: false, .. }, _) => Ok(()),
        }
    }

    /// The bridge of a link is the user, and says for whom it speaks. That can only narrow what it may do.
    pub fn or_speaker(self, headers: &axum::http::HeaderMap) -> Self {
        match (self, crate::board::hosts::Speaker::of(headers)) {
            (Self::User, Some(speaker)) => Self::Remote { name: speaker.name, observe: speaker.observe },
            (caller, _) => caller,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::User => "cli".into(),
            Self::Inside(session, _) => format!("session:{session}"),
            Self::Remote { name, .. } => name.clone(),
        }
    }

    /// Says whether the caller may know of what belongs to this session, or to none.
    pub fn sees(&self, session: Option<&SessionId>) -> bool {
        self.session().is_none_or(|own| session == Some(own))
    }

    pub fn session(&self) -> Option<&SessionId> {
        if let Self::Inside(session, _) = self { Some(session) } else { None }
    }
}
