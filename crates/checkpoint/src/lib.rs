//! Snapshots of a tree, their store, and putting files back. Nothing here knows of asks or agents.
//!
//! A *span* is a stretch of time in which somebody may change files. [`Store::begin`] looks at the tree before it, and
//! [`Store::end`] after it, and the span keeps what changed in between. [`Store::plan`] works out how to take spans
//! back, and [`Store::restore`] does that. Several processes may use one store at once, and any may be killed.

mod attribution;
mod entry;
mod git;
mod limits;
mod restore;
mod span;
mod store;
mod survey;
mod tree;

pub use entry::{Change, Digest, Entry, Unsaved};
pub use limits::Limits;
pub use restore::{Conflict, Plan, Stale, Step};
pub use span::{Moved, NewSpan, Sight, Span, SpanId, Target};
pub use store::{Look, Store};
