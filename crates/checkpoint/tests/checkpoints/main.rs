//! Checkpoints of real files, through the crate's public interface.

#![allow(clippy::unwrap_used)]

mod coverage;
mod overlap;
mod project;
mod promises;
mod random;
mod repository;
mod targets;
mod upkeep;
