//! Taking spans back.

use std::path::PathBuf;

use anyhow::Result;

use crate::{Change, Digest, Entry, Limits, SpanId, Store, Unsaved};

/// What taking some spans back would do to the files as they are now.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// By path. A path that already is as it should be has no step.
    pub steps: Vec<Step>,
    /// What cannot be brought back, because it was never saved.
    pub unsaved: Vec<(PathBuf, Unsaved)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: PathBuf,
    pub now: Option<Entry>,
    /// With a conflict, this is what force would put there.
    pub wanted: Option<Entry>,
    /// `wanted` keeps somebody's later edits.
    pub is_merged: bool,
    pub conflict: Option<Conflict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// Somebody has changed it since, in a way that cannot be merged.
    Changed,
    /// It changed while somebody else was at work too.
    Contested,
    /// What is there now cannot be saved, so even force leaves it.
    Unsaveable,
    /// A folder on its way has become a link or a file, so even force leaves it.
    Blocked,
}

impl Plan {
    /// Gives a digest that differs if the plan would do anything else.
    pub fn digest(&self) -> Digest {
        todo!()
    }
}

#[expect(unused_variables)]
impl Store {
    /// Works out how to take back these spans, which are given oldest first. It changes nothing outside the store.
    pub fn plan(&self, spans: &[SpanId], limits: &Limits) -> Result<Plan> {
        todo!()
    }

    /// Carries out every step of a plan, those with a conflict too, or none. It gives the span that records this.
    pub fn restore(
        &self,
        plan: &Plan,
        owner: &str,
        label: &str,
        root: Option<&std::path::Path>,
        note: &str,
    ) -> Result<SpanId> {
        todo!()
    }

    /// Finishes or reverses a restore that a crash cut short.
    pub fn recover(&self) -> Result<()> {
        todo!()
    }

    /// Gives what these spans changed together, without what others changed between them where that can be told apart.
    pub fn net_changes(&self, spans: &[SpanId]) -> Result<Vec<Change>> {
        todo!()
    }
}
