//! Finding out who is calling, before any route runs.

use std::{net::SocketAddr, os::fd::AsFd, path::PathBuf, sync::Arc};

use axum::{
    RequestExt,
    extract::{ConnectInfo, MatchedPath, RawPathParams, Request, connect_info::Connected},
    http::{HeaderName, Method, header},
    middleware::Next,
    response::Response,
    serve::{IncomingStream, Listener},
};
use rustix::net::{RecvFlags, recv};
use sayso_protocol::{ErrorCode, Refusal, SessionId};
use sayso_system::tree;
use tokio::{
    net::{TcpListener, TcpStream, UnixListener, UnixStream},
    sync::OnceCell,
};

use super::{
    BASE, State,
    access::Caller,
    devices,
    origin::{self, text},
    revocations::Revocations,
    sight,
    wire::Refused,
};
use crate::Daemon;

#[derive(Clone, Debug)]
pub enum Peer {
    Socket(Result<Caller, Refusal>),
    /// The client's address and ours, and whether the client is inside a session, which is found out once.
    Port(Option<(SocketAddr, SocketAddr)>, Arc<OnceCell<bool>>),
}

impl Peer {
    /// A connection may outlive the port that took it, so its ends are read from the connection itself.
    pub fn on_port(stream: &TcpStream) -> Self {
        let _ = stream.set_nodelay(true);
        Self::Port(stream.peer_addr().ok().zip(stream.local_addr().ok()), Arc::default())
    }
}

/// Places each caller as it connects, while its pid still means the process that connected.
pub struct SocketListener {
    listener: UnixListener,
    sockets: PathBuf,
}

impl SocketListener {
    pub fn new(listener: UnixListener, sockets: PathBuf) -> Self {
        Self { listener, sockets }
    }
}

impl Listener for SocketListener {
    type Io = UnixStream;
    type Addr = Peer;

    async fn accept(&mut self) -> (UnixStream, Peer) {
        let stream = loop {
            let (stream, _) = Listener::accept(&mut self.listener).await;
            // Each command first connects only to see that a daemon runs, and placing that would delay its request.
            if !matches!(recv(&stream, &mut [0], RecvFlags::PEEK), Ok((0, _))) {
                break stream;
            }
        };
        let place = |pid| {
            Ok(tree::session_of(pid, &self.sockets)?.map_or(Caller::User, |id| Caller::Inside(SessionId(id), pid)))
        };
        let caller = tree::peer_pid(stream.as_fd()).and_then(place).map_err(Refusal::unknown_caller);
        (stream, Peer::Socket(caller))
    }

    fn local_addr(&self) -> std::io::Result<Peer> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

impl Connected<IncomingStream<'_, SocketListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, SocketListener>) -> Self {
        stream.remote_addr().clone()
    }
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        Self::on_port(stream.io())
    }
}

pub async fn check_origin(
    daemon: State,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Result<Response, Refused> {
    if let Peer::Port(..) = peer {
        let port = daemon.port.now();
        let refused = |message| Err(Refused(Refusal::new(ErrorCode::CrossOrigin, message)));
        if !origin::is_known_host(port.web(), request.headers()) {
            return refused("unknown Host; reach sayso as 127.0.0.1 or localhost, or set public_url under [web]");
        }
        // Another port of this machine is the same site, so the browser would send the cookie along.
        let site = text(request.headers(), HeaderName::from_static("sec-fetch-site"))
            .filter(|_| request.uri().path().starts_with(BASE));
        if !origin::is_own_origin(port.web(), request.headers()) || matches!(site, Some("same-site" | "cross-site")) {
            return refused("requests from another origin are refused; use sayso's own page");
        }
    }
    Ok(next.run(request).await)
}

pub async fn authorise(
    daemon: State,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refused> {
    // Before the credential is read, so that no revocation falls between the two.
    request.extensions_mut().insert(Revocations(daemon.access.revocations()));
    let caller = match peer {
        Peer::Socket(caller) => caller?.or_speaker(request.headers()),
        Peer::Port(ends, is_inside) => {
            let remote = remote_caller(&daemon, &mut request)?;
            if *is_inside.get_or_init(|| is_inside_a_session(&daemon, ends)).await {
                let message = "this process runs inside a session, where no token counts; use the sayso command";
                return Err(Refusal::new(ErrorCode::Forbidden, message).into());
            }
            remote
        }
    };
    caller.permit(request.method(), route(&request))?;
    if let Some(own) = caller.session() {
        let id = id_in_path(&mut request).await.unwrap_or_default();
        sight::check(&daemon, own, route(&request), &id)?;
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub async fn id_in_path(request: &mut Request) -> Option<String> {
    let params = request.extract_parts::<RawPathParams>().await.ok()?;
    params.iter().find(|(name, _)| *name == "id").map(|(_, id)| id.into())
}

pub fn route(request: &Request) -> &str {
    request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str).trim_start_matches(BASE)
}

/// Coming from loopback counts for nothing, because a proxy there speaks for strangers.
fn remote_caller(daemon: &Daemon, request: &mut Request) -> Result<Caller, Refused> {
    if request.method() == Method::POST && route(request) == "/devices" {
        // Its credential is the code in its body.
        return Ok(Caller::Remote { name: "pairing".into(), observe: false });
    }
    // A proxy's own login may come in the same header.
    let bearer = text(request.headers(), header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let caller = match bearer {
        Some((_, secret)) => (daemon.access.token_with_secret(secret.trim())?)
            .map(|token| Caller::Remote { name: format!("token:{}", token.name), observe: token.observe }),
        None => devices::identify(daemon, request.headers())?.map(|device| {
            let observe = device.observe;
            request.extensions_mut().insert(device);
            Caller::Remote { name: "page".into(), observe }
        }),
    };
    let message = "sign in with \"sayso open\" or \"sayso pair\", or send a bearer token from \"sayso token create\"";
    Ok(caller.ok_or(Refusal::new(ErrorCode::Unauthorized, message))?)
}

/// A token that an agent found lying about must not let it approve itself, or read other sessions.
async fn is_inside_a_session(daemon: &Daemon, ends: Option<(SocketAddr, SocketAddr)>) -> bool {
    let running = daemon.sessions.roster.running().into_iter();
    let holders: Vec<_> = running.filter_map(|session| session.holder_pid).collect();
    if holders.is_empty() {
        return false;
    }
    let Some((client, server)) = ends else { return true };
    let look = move || sayso_system::tcp_client_is_among(client, server, &tree::descendants(&holders));
    tokio::task::spawn_blocking(look).await.unwrap_or(true)
}
