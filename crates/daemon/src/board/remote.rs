//! The part of the board that mirrors other machines.

use anyhow::{Context, Result};
use sayso_protocol::{Ask, Event, Host, HostSettings, Session};

use super::{Board, Shown, mirror::Mirror};
use crate::lock;

const MAX_REPLAYED_BYTES: usize = 32 << 10;

impl Board {
    pub fn hosts(&self) -> Vec<Host> {
        lock(&self.shown).hosts()
    }

    /// Gives the hosts' asks, open and settled, oldest first.
    pub fn asks_of_hosts(&self) -> Vec<Ask> {
        let shown = lock(&self.shown);
        let mut asks: Vec<_> = shown.mirrors.values().flat_map(|it| it.settled_asks().chain(it.open_asks())).collect();
        asks.sort_by_key(|ask| ask.asked_at);
        asks
    }

    pub(super) fn host(&self, name: &str) -> Option<Host> {
        lock(&self.shown).mirrors.get(name).map(|mirror| mirror.host.clone())
    }

    pub(super) fn add_mirror(&self, host: &HostSettings) {
        lock(&self.shown).mirrors.insert(host.name.clone(), Mirror::new(&host.name, &host.target));
    }

    pub(super) fn remove_mirror(&self, name: &str) {
        let mut shown = lock(&self.shown);
        shown.mirrors.remove(name);
        shown.announce_snapshot();
    }

    /// Starts a mirror again from its host's snapshot and newest asks.
    pub(super) fn refill_mirror(
        &self,
        name: &str,
        sessions: Vec<Session>,
        open: Vec<Ask>,
        newest: Vec<Ask>,
    ) -> Result<()> {
        let mut shown = lock(&self.shown);
        let missed = shown.mirror(name)?.catch_up(sessions, open, newest)?;
        missed.into_iter().for_each(|event| shown.events.announce(event));
        shown.announce_snapshot();
        Ok(())
    }

    pub(super) fn mirror_event(&self, name: &str, event: Event) -> Result<()> {
        let mut shown = lock(&self.shown);
        match shown.mirror(name)?.apply(event)? {
            Some(event) if serde_json::to_vec(&event)?.len() > MAX_REPLAYED_BYTES => shown.events.announce_bulky(event),
            Some(event) => shown.events.announce(event),
            None => {}
        }
        Ok(())
    }

    pub(super) fn lose_host(&self, name: &str, problem: String) {
        let mut shown = lock(&self.shown);
        if shown.mirror(name).is_ok_and(|mirror| mirror.lose(problem.clone())) {
            tracing::warn!("host {name} is unreachable: {problem:?}");
            shown.announce_snapshot();
        }
    }
}

impl Shown {
    pub(super) fn hosts(&self) -> Vec<Host> {
        self.mirrors.values().map(|mirror| mirror.host.clone()).collect()
    }

    fn mirror(&mut self, name: &str) -> Result<&mut Mirror> {
        self.mirrors.get_mut(name).context("it was removed")
    }

    fn announce_snapshot(&mut self) {
        let snapshot = self.snapshot();
        self.events.announce_bulky(snapshot);
    }
}
