//! The daemon: the ledger of asks, the gate, the API and the page. It names no agent.

mod access;
mod api;
mod asks;
mod board;
mod checkpoints;
mod ci;
mod config;
mod finishing;
mod foresight;
mod gate;
mod names;
mod notify;
mod sessions;
mod start;
mod store;
mod timeline;
mod usage;
mod workspace;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use api::openapi_json;
pub use board::{
    MAX_HOST_BYTES, claim_reply,
    hosts::{RELAYED_VARIABLE, SshUse, greeting, ssh_command, ssh_failure},
};
pub use config::{Attach, Config, LiveConfig, NotifyWith, Prefix, edit::replace as replace_file};
pub use gate::{LocalDisk, Offline, OfflineHook, check, stops_calls};
pub use sessions::{SESSION_VARIABLE, detached_daemon};
pub use start::{Listening, ask_for_socket, check_database, listen};

/// The daemon's parts. Only the start-up code and the routes see them all; each part holds just the others it needs.
struct Daemon {
    port: Arc<api::port::Port>,
    outlets: Arc<notify::Outlets>,
    settings: Arc<config::Settings>,
    access: access::Access,
    board: Arc<board::Board>,
    hosts: Arc<board::hosts::Hosts>,
    asks: Arc<asks::Asks>,
    gate: Arc<gate::Gate>,
    sessions: Arc<sessions::Sessions>,
    chats: Arc<sessions::Chats>,
    captions: Arc<sessions::Captions>,
    timelines: Arc<timeline::Timelines>,
    finishing: Arc<finishing::Finishing>,
    watches: Arc<ci::Watches>,
    stop: tokio::sync::Notify,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
