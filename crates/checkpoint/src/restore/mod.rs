//! Taking spans back. `planning` works out what to do, and sees files only through a trait. `applying` does it.

mod applying;
mod disk;
mod merge;
mod place;
mod plan;
mod planning;

use std::path::Path;

use anyhow::{Result, ensure};

use self::{
    applying::{Journal, Record, Turn},
    disk::Disk,
};
use crate::{Change, Entry, Limits, SpanId, Store};
pub use plan::{Conflict, Plan, Stale, Step};

impl Store {
    /// Works out how to take back these spans, which are given oldest first. It changes nothing outside the store.
    pub fn plan(&self, spans: &[SpanId], limits: &Limits) -> Result<Plan> {
        let mut history = Vec::new();
        for &id in spans {
            let span = self.span(id)?;
            ensure!(
                span.ended_at.is_some(),
                "this cannot be undone while it is still running; wait until it has ended"
            );
            ensure!(!span.is_expired, "this can no longer be undone, because its saved files have expired");
            history.push(self.changes(id)?);
        }
        self.plan_changes(history, limits)
    }

    /// Gives what is at a path now, and saves its content. The path is absolute, and no folder in it is a link.
    pub fn entry(&self, path: &Path, limits: &Limits) -> Result<Option<Entry>> {
        planning::Present::entry(&mut Disk::new(self, limits, &[]), path)
    }

    /// Works out how to take back these lists of changes, oldest first, whose content is in the store.
    pub fn plan_changes(&self, history: Vec<Vec<Change>>, limits: &Limits) -> Result<Plan> {
        // A restore that is under way would show a tree that is neither before nor after it.
        let _turn = Turn::take(self)?;
        let mut disk = Disk::new(self, limits, &history);
        planning::plan(history, &mut disk, self, limits)
    }

    /// Carries out every step of a plan, those with a conflict too, or none. It gives the span that records this.
    ///
    /// It fails with [`Stale`] if a path is no longer as the plan found it.
    pub fn restore(&self, plan: &Plan, owner: &str, label: &str, root: Option<&Path>, note: &str) -> Result<SpanId> {
        let turn = Turn::take(self)?;
        applying::recover(self, &turn)?;
        applying::restore(self, &turn, Journal::new(plan, Record::new(self, owner, label, root, note)?)?)
    }

    /// Finishes or reverses a restore that a crash cut short.
    pub fn recover(&self) -> Result<()> {
        applying::recover(self, &Turn::take(self)?)
    }

    /// Gives what these spans changed together, without what others changed between them where that can be told apart.
    /// Where it cannot, the change is contested.
    pub fn net_changes(&self, spans: &[SpanId]) -> Result<Vec<Change>> {
        let history = spans.iter().map(|&id| self.changes(id)).collect::<Result<_>>()?;
        Ok(planning::net_changes(history, self))
    }
}
