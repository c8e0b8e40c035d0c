//! The traits and values that an adapter gives. Nothing here knows a particular agent.
//!
//! A [`driver::Driver`] launches an agent. Each daemon that finds it running then opens a
//! [`connection::Connection`] to it, which plays one or more roles: messaging, approvals and reading the screen.

pub mod approvals;
pub mod calls;
pub mod connection;
pub mod describe;
pub mod driver;
pub mod edits;
pub mod messaging;
pub mod searches;
pub mod spending;
