//! The port, which follows `[web]`. Settings that cannot be used close it, so it is never more open than they say.

use std::{
    io::ErrorKind,
    net::{SocketAddr, TcpListener},
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, anyhow};
use sayso_protocol::Refusal;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::tls::{TlsListener, tls_config};
use crate::{Config, Daemon, config::Web, lock};

pub struct Port {
    opening: Mutex<Arc<Opening>>,
    /// It is locked for the whole of a change.
    server: tokio::sync::Mutex<Option<Server>>,
    /// Begins each event's id, and so tells this daemon's events from an earlier one's.
    pub event_prefix: String,
}

/// How the port stands under one version of the config.
pub struct Opening {
    config: Arc<Config>,
    /// Where the daemon listens, unless the port is closed.
    pub address: Option<SocketAddr>,
    /// Why the port is closed, though the page is turned on.
    pub error: Option<String>,
}

/// A socket that does not serve yet.
pub struct Bound {
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<rustls::ServerConfig>,
}

struct Server {
    address: SocketAddr,
    accepting: JoinHandle<std::io::Result<()>>,
    /// Dropping it ends each connection after its current reply.
    connections: DropGuard,
}

impl Port {
    pub fn new(config: Arc<Config>, bound: Option<&Bound>) -> Result<Self> {
        let opening = Arc::new(Opening { config, address: bound.map(|it| it.address), error: None }).into();
        Ok(Self { opening, server: Default::default(), event_prefix: sayso_system::random_hex(4)? })
    }

    pub fn now(&self) -> Arc<Opening> {
        lock(&self.opening).clone()
    }
}

impl Opening {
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

    pub fn why_closed(&self, config_file: &Path) -> Refusal {
        let off = || format!("the page is turned off; set enabled = true under [web] in {}", config_file.display());
        Refusal::bad_request(self.error.clone().unwrap_or_else(off))
    }
}

impl Bound {
    /// Gives `None` if the page is turned off. `config_file` is only named in an error.
    pub fn new(web: &Web, config_file: &Path) -> Result<Option<Self>> {
        if !web.enabled {
            return Ok(None);
        }
        let (address, place) = (web.listen.0, format!("under [web] in {}", config_file.display()));
        let tls = web.check().and_then(|()| tls_config(web)).context(place.clone())?;
        let listener = TcpListener::bind(address).map_err(|error| {
            let is_taken = error.kind() == ErrorKind::AddrInUse;
            let cause = if is_taken { "the port is in use".into() } else { error.to_string() };
            let fix = "set listen = \"127.0.0.1:0\" for any free port, or enabled = false";
            anyhow!("cannot listen on {address}: {cause}; {place}, {fix}")
        })?;
        listener.set_nonblocking(true)?;
        Ok(Some(Self { address: listener.local_addr()?, listener, tls }))
    }

    fn serve(self, daemon: &Arc<Daemon>) -> Result<Server> {
        let (listener, app) = (tokio::net::TcpListener::from_std(self.listener)?, super::app(daemon));
        let closing = CancellationToken::new();
        let closed = closing.clone().cancelled_owned();
        let accepting = match self.tls {
            Some(tls) => {
                let server = axum::serve(TlsListener::new(listener, tls), app);
                tokio::spawn(server.with_graceful_shutdown(closed).into_future())
            }
            None => tokio::spawn(axum::serve(listener, app).with_graceful_shutdown(closed).into_future()),
        };
        Ok(Server { address: self.address, accepting, connections: closing.drop_guard() })
    }
}

impl Server {
    /// Returns when the address is free.
    async fn close(self) {
        drop(self.connections);
        self.accepting.abort();
        let _ = self.accepting.await;
    }
}

/// Serves on the socket that the daemon took as it started.
pub async fn open(daemon: &Arc<Daemon>, bound: Option<Bound>) -> Result<()> {
    *daemon.port.server.lock().await = bound.map(|bound| bound.serve(daemon)).transpose()?;
    Ok(())
}

/// Brings the port in line with the config, and says how it then stands. A port that could not be opened is tried again.
pub async fn follow(daemon: &Arc<Daemon>) -> Arc<Opening> {
    let mut server = daemon.port.server.lock().await;
    let (config, before) = (daemon.settings.now(), daemon.port.now());
    if config.web == *before.web() && server.is_some() == config.web.enabled {
        return before;
    }
    let keeps_socket = config.web.shares_socket_with(before.web()) && config.web.check().is_ok();
    if let Some(old) = server.take_if(|_| !keeps_socket) {
        old.close().await;
    }
    let mut error = None;
    if server.is_none() {
        let bound = Bound::new(&config.web, &daemon.sessions.site.paths.config_file());
        match bound.and_then(|bound| bound.map(|bound| bound.serve(daemon)).transpose()) {
            Ok(new) => *server = new,
            Err(cause) => error = Some(format!("{cause:#}")),
        }
    }
    let now = Arc::new(Opening { config, address: server.as_ref().map(|it| it.address), error });
    match (&now.error, now.local_url()) {
        (Some(_), _) if now.error == before.error => {}
        (Some(error), _) => tracing::error!("the page is closed: {error}"),
        (None, url) => tracing::info!("[web] has changed; the page is {}", url.as_deref().unwrap_or("off")),
    }
    *lock(&daemon.port.opening) = now.clone();
    if (now.web(), now.address) != (before.web(), before.address) {
        daemon.access.cut_streams();
    }
    now
}
