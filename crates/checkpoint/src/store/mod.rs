//! The store of content and spans.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;

use crate::{Change, Digest, Limits, NewSpan, Sight, Span, SpanId, Unsaved};

pub struct Store {}

/// A span's tree and targets as they were at one moment.
pub struct Look {}

#[expect(unused_variables)]
impl Store {
    /// Opens the store in this folder, or makes it there for this user alone.
    pub fn open(folder: &Path) -> Result<Self> {
        todo!()
    }

    /// Takes a first look at a tree, so that its first span begins quickly.
    pub fn prepare(&self, root: &Path, limits: &Limits) -> Result<()> {
        todo!()
    }

    /// Saves the tree and the targets as they are now. The error says, for a user, why that cannot be done.
    pub fn begin(&self, span: &NewSpan, limits: &Limits) -> Result<SpanId> {
        todo!()
    }

    /// Looks at an open span's tree and targets again. It gives `None` if nothing has changed since the span began.
    pub fn look(&self, span: SpanId, limits: &Limits) -> Result<Option<Look>> {
        todo!()
    }

    /// Lets an open span begin at a later look, because its owner had changed nothing until then.
    pub fn rebase(&self, span: SpanId, look: Look) -> Result<()> {
        todo!()
    }

    /// Ends a span, and keeps what changed in it. Ending it again does nothing.
    pub fn end(&self, span: SpanId, sight: Sight, limits: &Limits) -> Result<()> {
        todo!()
    }

    /// Forgets a span whose owner did nothing in it, or whose end could not be saved.
    pub fn discard(&self, span: SpanId) -> Result<()> {
        todo!()
    }

    pub fn relabel(&self, span: SpanId, label: &str) -> Result<()> {
        todo!()
    }

    /// Gives an owner's spans in the order in which their changes were made, and the open ones last.
    pub fn spans(&self, owner: &str) -> Result<Vec<Span>> {
        todo!()
    }

    pub fn open_spans(&self, owner: &str) -> Result<Vec<Span>> {
        todo!()
    }

    /// Gives what changed in a span that has ended, by path.
    pub fn changes(&self, span: SpanId) -> Result<Vec<Change>> {
        todo!()
    }

    /// Gives those of these paths that the start of an open span does not hold.
    pub fn unsaved(&self, span: SpanId, paths: &[PathBuf]) -> Result<Vec<(PathBuf, Unsaved)>> {
        todo!()
    }

    /// Gives saved bytes, once they are checked against their digest.
    pub fn content(&self, digest: Digest) -> Result<Vec<u8>> {
        todo!()
    }

    /// Saves bytes. No sweep takes them for the next hour.
    pub(crate) fn keep(&self, bytes: &[u8]) -> Result<Digest> {
        todo!()
    }

    /// Stores a span that has ended, with these changes, which its owner is known to have made.
    pub(crate) fn record(
        &self,
        owner: &str,
        label: &str,
        root: Option<&Path>,
        note: &str,
        changes: &[Change],
    ) -> Result<SpanId> {
        todo!()
    }

    /// Forgets an owner's spans. The next sweep deletes what only they held.
    pub fn forget(&self, owner: &str) -> Result<()> {
        todo!()
    }

    /// Expires spans that are older than `keep`, and then the oldest until the store is within its cap, and deletes
    /// all that nothing holds. It also forgets the trees that are not among `roots` and have no open span.
    pub fn sweep(&self, keep: Duration, roots: &[PathBuf], limits: &Limits) -> Result<()> {
        todo!()
    }

    /// Checks that the store is sound and has all the content that it refers to.
    pub fn verify(&self) -> Result<()> {
        todo!()
    }
}
