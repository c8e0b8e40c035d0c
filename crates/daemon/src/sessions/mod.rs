//! Sessions: starting them, supervising each while it runs, and removing them.

mod adoption;
mod captions;
mod chat;
mod control;
mod gatekeeper;
mod launch;
mod login;
mod outbox;
mod pruning;
mod removal;
mod retention;
mod roster;
mod search;
mod sending;
mod setup;
mod site;
mod supervisor;
pub mod uploads;
pub mod viewer;

use std::sync::Arc;

pub use captions::Captions;
pub use chat::{Chats, Page};
pub use gatekeeper::{Gatekeeper, Hooked, Sighting, Turn};
pub use login::{complete, or_login_environment};
pub use outbox::{Outbox, letter};
pub use roster::Roster;
pub use sayso_system::tree::SESSION_VARIABLE;
pub use site::{Site, detached_daemon};
pub use supervisor::{Grace, Supervisors};

use crate::{asks::Asks, config::Settings};

pub struct Sessions {
    pub site: Arc<Site>,
    pub roster: Arc<Roster>,
    pub supervisors: Arc<Supervisors>,
    pub outbox: Arc<Outbox>,
    pub asks: Arc<Asks>,
    pub settings: Arc<Settings>,
    pub gate: Arc<dyn Gatekeeper>,
}
