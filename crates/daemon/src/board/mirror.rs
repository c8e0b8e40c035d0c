//! What is known of one host. Its events go in, and the events that this machine announces come out.

use anyhow::{Result, ensure};
use sayso_protocol::{Ask, AskId, Event, FeedEntry, Host, HostState, Session, SessionId};
use serde::Serialize;

use super::{
    MAX_HOST_BYTES,
    ids::{claim, claim_ask, claim_session},
};

pub const KEPT_SETTLED_ASKS: usize = 200;
/// Of sessions and open asks together.
const MAX_ENTRIES: usize = 10_000;

#[derive(Clone, PartialEq)]
pub struct Mirror {
    pub host: Host,
    sessions: Vec<Weighed<Session>>,
    open: Vec<Weighed<Ask>>,
    settled: Vec<Weighed<Ask>>,
}

#[derive(Clone, PartialEq)]
struct Weighed<T> {
    it: T,
    bytes: usize,
}

fn weigh<T: Serialize>(it: T) -> Weighed<T> {
    Weighed { bytes: serde_json::to_vec(&it).map_or(0, |json| json.len()), it }
}

fn weight<T>(list: &[Weighed<T>]) -> usize {
    list.iter().map(|entry| entry.bytes).sum()
}

impl Mirror {
    pub fn new(name: &str, target: &str) -> Self {
        let host = Host { name: name.into(), target: target.into(), state: HostState::Connecting, problem: None };
        Self { host, sessions: Vec::new(), open: Vec::new(), settled: Vec::new() }
    }

    pub fn sessions(&self) -> impl Iterator<Item = Session> {
        self.sessions.iter().map(|session| Session { stale: self.is_stale(), ..session.it.clone() })
    }

    pub fn open_asks(&self) -> impl Iterator<Item = Ask> {
        self.open.iter().map(|ask| Ask { stale: self.is_stale(), ..ask.it.clone() })
    }

    pub fn settled_asks(&self) -> impl Iterator<Item = Ask> {
        self.settled.iter().map(|ask| ask.it.clone())
    }

    /// Starts again from the host's snapshot and its newest asks. Gives the asks that settled unseen.
    pub fn catch_up(&mut self, sessions: Vec<Session>, open: Vec<Ask>, newest: Vec<Ask>) -> Result<Vec<Event>> {
        check_room(sessions.len() + open.len(), 0)?;
        let name = &self.host.name;
        let claimed = |asks: Vec<Ask>| asks.into_iter().filter_map(|ask| claim_ask(name, ask)).map(weigh);
        let mut fresh = Self::new(name, &self.host.target);
        fresh.host.state = HostState::Connected;
        fresh.sessions = sessions.into_iter().filter_map(|it| claim_session(name, it)).map(weigh).collect();
        fresh.open = claimed(open).filter(|ask| ask.it.outcome.is_none()).collect();
        // One that settled after the snapshot has its event still to come.
        let is_over = |ask: &Weighed<Ask>| ask.it.outcome.is_some() && !fresh.is_open(&ask.it.id);
        fresh.settled = claimed(newest).filter(is_over).take(KEPT_SETTLED_ASKS).collect();
        let missed = fresh.settled.iter().filter(|ask| self.is_open(&ask.it.id));
        let missed = missed.map(|ask| Event::Ask { ask: ask.it.clone().into() }).collect();
        fresh.make_room(0)?;
        *self = fresh;
        Ok(missed)
    }

    /// Gives the event as this machine tells it, if it does.
    pub fn apply(&mut self, event: Event) -> Result<Option<Event>> {
        let name = &self.host.name;
        Ok(match event {
            Event::Session { session } => claim_session(name, *session).map(|it| self.put_session(it)).transpose()?,
            Event::Ask { ask } => claim_ask(name, *ask).map(|it| self.put_ask(it)).transpose()?,
            Event::SessionRemoved { id } => claim(name, &id.0).map(|id| self.remove_session(SessionId(id))),
            Event::Feed { entry } => claim(name, &entry.session.0)
                .map(|id| Event::Feed { entry: FeedEntry { session: SessionId(id), ..entry } }),
            // A later snapshot tells only of the host's own hosts, and its config is its own affair.
            _ => None,
        })
    }

    /// Returns whether that is news.
    pub fn lose(&mut self, problem: String) -> bool {
        let host = Host { state: HostState::Unreachable, problem: Some(problem), ..self.host.clone() };
        std::mem::replace(&mut self.host, host) != self.host
    }

    fn put_session(&mut self, session: Session) -> Result<Event> {
        let entry = weigh(session.clone());
        self.make_room(entry.bytes)?;
        match self.sessions.iter_mut().find(|known| known.it.id == session.id) {
            Some(known) => *known = entry,
            None => self.sessions.push(entry),
        }
        Ok(Event::Session { session: session.into() })
    }

    fn put_ask(&mut self, ask: Ask) -> Result<Event> {
        let entry = weigh(ask.clone());
        self.open.retain(|known| known.it.id != ask.id);
        self.settled.retain(|known| known.it.id != ask.id);
        self.make_room(entry.bytes)?;
        if ask.outcome.is_some() { &mut self.settled } else { &mut self.open }.push(entry);
        self.settled.drain(..self.settled.len().saturating_sub(KEPT_SETTLED_ASKS));
        Ok(Event::Ask { ask: ask.into() })
    }

    fn remove_session(&mut self, id: SessionId) -> Event {
        self.sessions.retain(|session| session.it.id != id);
        self.open.retain(|ask| ask.it.session.as_ref() != Some(&id));
        Event::SessionRemoved { id }
    }

    /// Settled asks give way first.
    fn make_room(&mut self, bytes: usize) -> Result<()> {
        let needed = weight(&self.sessions) + weight(&self.open) + bytes;
        check_room(self.sessions.len() + self.open.len(), needed)?;
        while needed + weight(&self.settled) > MAX_HOST_BYTES {
            self.settled.remove(0);
        }
        Ok(())
    }

    pub fn is_open(&self, ask: &AskId) -> bool {
        self.open.iter().any(|open| open.it.id == *ask)
    }

    fn is_stale(&self) -> bool {
        self.host.state != HostState::Connected
    }
}

fn check_room(entries: usize, bytes: usize) -> Result<()> {
    ensure!(
        entries < MAX_ENTRIES && bytes <= MAX_HOST_BYTES,
        "its sessions and open asks reach the limit of {MAX_ENTRIES}, or of {} MiB; remove some there with \"sayso rm\"",
        MAX_HOST_BYTES >> 20
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(id: &str, label: String) -> Event {
        Event::Session { session: Session { id: SessionId(id.into()), label, ..Session::default() }.into() }
    }

    #[test]
    fn a_host_speaks_only_of_its_own_sessions() {
        let mut mirror = Mirror::new("box", "box");
        let snapshot = Event::Snapshot { sessions: vec![], asks: vec![], hosts: vec![], config_error: None };
        let removal = Event::SessionRemoved { id: SessionId("other:a1".into()) };
        for event in [session("other:a1", String::new()), removal, snapshot, Event::Config { error: None }] {
            assert!(mirror.apply(event).unwrap().is_none());
        }
        mirror.apply(session("a1", String::new())).unwrap();
        assert_eq!(mirror.sessions().map(|it| it.id.0).collect::<Vec<_>>(), ["box:a1"]);
    }

    #[test]
    fn a_host_cannot_fill_the_memory() {
        let mut mirror = Mirror::new("box", "box");
        let mut add = |id| mirror.apply(session(id, "x".repeat(MAX_HOST_BYTES / 2)));
        assert!(add("a1").is_ok() && add("b2").is_err());
        assert!(mirror.catch_up(vec![Session::default(); MAX_ENTRIES], vec![], vec![]).is_err());
        assert_eq!(mirror.sessions().count(), 1);
    }
}
