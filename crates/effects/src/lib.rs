//! What a tool call reads, writes, deletes and reaches.
//!
//! [`Effects::of`] works that out without running anything. It sees files only through [`Disk`], and knows nothing of
//! rules or settings. What it knows of programs is in the tables under `programs/`, and what it protects in
//! `protected.txt`.

mod aftermath;
mod command;
mod disk;
mod effect;
mod files;
pub mod harm;
mod hosts;
mod limits;
mod narrow;
mod places;
mod programs;
mod protected;
mod repository;
#[cfg(any(test, feature = "sample"))]
pub mod sample;
mod survey;
#[cfg(test)]
mod tests;
mod wildcards;
mod wording;

pub use disk::{Disk, Entry, Landmarks, Surroundings};
pub use effect::{Access, Effect, Effects, Sparing, Target, Touch};
pub use files::Files;
pub use hosts::{host_of, is_loopback};
pub use narrow::narrow_rule;
pub use programs::{is_plain_program, is_tool};
pub use protected::{Protection, protection};
pub use repository::branch_at;
