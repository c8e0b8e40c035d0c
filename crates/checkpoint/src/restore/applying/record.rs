//! The span that a restore becomes.

use std::{ffi::OsString, path::Path};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Change, SpanId, Store};

#[derive(Serialize, Deserialize)]
pub struct Record {
    owner: String,
    label: String,
    root: Option<OsString>,
    note: String,
    /// The owner's spans that look like this one, but were there before it.
    earlier: Vec<i64>,
}

impl Record {
    pub fn new(store: &Store, owner: &str, label: &str, root: Option<&Path>, note: &str) -> Result<Self> {
        let root = root.map(Into::into);
        let record = Self { owner: owner.into(), label: label.into(), root, note: note.into(), earlier: Vec::new() };
        Ok(Self { earlier: record.alike(store)?, ..record })
    }

    pub fn store(&self, store: &Store, changes: &[Change]) -> Result<SpanId> {
        store.record(&self.owner, &self.label, self.root.as_ref().map(Path::new), &self.note, changes)
    }

    /// Gives the span, if it has been stored.
    pub fn find(&self, store: &Store) -> Result<Option<SpanId>> {
        Ok(self.alike(store)?.into_iter().find(|id| !self.earlier.contains(id)).map(SpanId))
    }

    fn alike(&self, store: &Store) -> Result<Vec<i64>> {
        let spans = store.spans(&self.owner)?.into_iter();
        Ok(spans.filter(|span| span.note.as_ref() == Some(&self.note)).map(|span| span.id.0).collect())
    }
}
