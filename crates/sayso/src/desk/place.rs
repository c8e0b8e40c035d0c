//! Where a desk is, and where each key of the prefix would take it. Nothing here does I/O.

use sayso_protocol::{Session, SessionId};

use super::needs;
use crate::overview::Overview;

#[derive(Clone)]
pub enum Place {
    Session(Box<Session>),
    /// A session that a host is yet to start, so that its id is not known here.
    Starting {
        host: String,
        /// The command as JSON.
        run: String,
        running_before: Vec<SessionId>,
    },
}

/// A way to choose the next session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    LongestWait,
    Last,
    Next,
    Previous,
}

impl From<Session> for Place {
    fn from(session: Session) -> Self {
        Self::Session(Box::new(session))
    }
}

impl Place {
    pub fn session(&self) -> Option<&Session> {
        if let Self::Session(session) = self { Some(session) } else { None }
    }

    pub fn id(&self) -> Option<&SessionId> {
        self.session().map(|session| &session.id)
    }

    /// Takes the first session that has come to run on the host for the one that was started there.
    pub fn identify(&mut self, overview: &Overview) {
        let Self::Starting { host, running_before, .. } = self else { return };
        let is_new = |it: &&Session| it.host.as_ref() == Some(host) && !running_before.contains(&it.id);
        if let Some(session) = overview.sessions.iter().filter(|it| !it.state.has_ended()).find(is_new) {
            *self = session.clone().into();
        }
    }
}

impl Step {
    /// Gives the session that it leads to, or else says why there is none.
    pub fn target<'a>(
        self,
        overview: &'a Overview,
        here: Option<&SessionId>,
        last: Option<&SessionId>,
    ) -> Result<&'a Session, &'static str> {
        let can_visit = |it: &&Session| !it.state.has_ended() && !it.stale && Some(&it.id) != here;
        let at = overview.sessions.iter().position(|it| Some(&it.id) == here).unwrap_or(0);
        let (before, after) = overview.sessions.split_at(at);
        let mut ring = after.iter().chain(before).filter(can_visit);
        match self {
            Self::LongestWait => {
                let waiting = needs::all(overview).into_iter().filter_map(|need| overview.session(&need.session?));
                waiting.into_iter().find(can_visit).ok_or("No other session needs you")
            }
            Self::Last => {
                let last = last.ok_or("You have been in no other session")?;
                overview.session(last).filter(can_visit).ok_or("The last session has ended, or is out of reach")
            }
            Self::Next => ring.next().ok_or("No other session is running"),
            Self::Previous => ring.next_back().ok_or("No other session is running"),
        }
    }
}

#[test]
fn steps_pass_over_what_cannot_be_visited() {
    use sayso_protocol::SessionState::*;
    let id = |name: &str| SessionId(name.into());
    let states = [("a", Idle, 0), ("b", Exited, 0), ("c", Blocked, 5), ("d", Blocked, 3), ("e", Blocked, 1)];
    let session = |(name, state, state_since)| Session { id: id(name), state, state_since, ..Session::default() };
    let mut overview = Overview { sessions: states.map(session).into(), ..Overview::default() };
    overview.sessions[4].stale = true;
    for (step, here, last, there) in [
        (Step::Next, "a", "a", Some("c")),
        (Step::Next, "d", "a", Some("a")),
        (Step::Previous, "a", "a", Some("d")),
        (Step::LongestWait, "a", "a", Some("d")),
        (Step::LongestWait, "d", "a", Some("c")),
        (Step::Last, "a", "c", Some("c")),
        (Step::Last, "a", "b", None),
    ] {
        let target = step.target(&overview, Some(&id(here)), Some(&id(last))).ok();
        assert_eq!(target.map(|it| it.id.0.as_str()), there, "{step:?} from {here}");
    }
}
