//! Checkpoints of real files, through the crate's public interface.

#![allow(clippy::unwrap_used)]

mod coverage;
mod project;
