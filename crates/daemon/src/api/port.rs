//! The port as it was opened. The rest of the config is live, but this holds until the daemon stops.

use std::{net::SocketAddr, sync::Arc};

use sayso_protocol::Refusal;

use crate::{Config, config::Web};

pub struct PortSettings {
    config: Arc<Config>,
    /// Where the daemon listens, unless the page is turned off.
    pub address: Option<SocketAddr>,
    /// Begins each event's id, and so tells this daemon's events from an earlier one's.
    pub event_prefix: String,
}

impl PortSettings {
    pub fn new(config: Arc<Config>, address: Option<SocketAddr>) -> anyhow::Result<Self> {
        Ok(Self { config, address, event_prefix: sayso_system::random_hex(4)? })
    }

    pub fn web(&self) -> &Web {
        &self.config.web
    }

    pub fn local_url(&self) -> Option<String> {
        self.address.map(|address| self.web().local_url(address))
    }

    /// Gives the page's address as other devices reach it.
    pub fn public_url(&self) -> Option<String> {
        self.local_url().map(|local| self.web().public_url.as_ref().map_or(local, |url| url.origin()))
    }
}

pub fn page_is_off(config_file: &std::path::Path) -> Refusal {
    let fix = format!("set enabled = true under [web] in {}, then run \"sayso daemon stop\"", config_file.display());
    Refusal::bad_request(format!("the page is turned off; {fix}"))
}
