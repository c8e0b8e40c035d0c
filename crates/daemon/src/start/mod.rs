//! The daemon's start and end. It can be killed at any moment, so stopping is no more than exiting.

mod executable;
mod parts;
mod recovery;

use std::{
    fs::{File, TryLockError},
    os::unix::net::UnixListener,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
pub use recovery::{ask_for_socket, check_database};
use sayso_system::{Paths, descriptors, tree};
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    Daemon, LiveConfig,
    api::{
        self,
        port::{self, Bound, Port},
    },
    notify,
    sessions::Site,
};

/// How long the first callers wait for running sessions to be found.
const CATCH_UP_LIMIT: Duration = Duration::from_secs(2);
const REFUSE_LIMIT: Duration = Duration::from_secs(6);
const CONFIG_CHECK: Duration = Duration::from_secs(1);
const WORKER_THREADS: usize = 2;
/// A session takes up to four, and systems start at 256 or 1,024. macOS gives no more than this.
const OPEN_FILES: u64 = 10_240;

/// A daemon that holds the lock and its sockets, and has yet to serve.
pub struct Listening {
    daemon: Daemon,
    unix: UnixListener,
    tcp: Option<Bound>,
    lock: File,
}

/// Takes the lock and the sockets. It gives `None` if another daemon runs, having touched nothing of it.
pub fn listen(paths: Paths) -> Result<Option<Listening>> {
    if let Some(session) = tree::session_of(std::process::id(), &paths.sockets())? {
        bail!(sayso_protocol::Refusal::inside_session(session));
    }
    paths.create()?;
    // This also sets up TLS for every other client in the process.
    drop(sayso_ci::client_builder());
    let lock = File::options().create(true).append(true).open(paths.daemon_lock())?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            recovery::ask_for_socket(&paths);
            return Ok(None);
        }
        other => other.with_context(|| format!("cannot lock {}", paths.daemon_lock().display()))?,
    }
    lock.set_len(0)?;
    let live = LiveConfig::open(&paths.config_file(), &paths.last_good_config())?;
    let config = live.config.clone();
    let tcp = Bound::new(&config.web, &paths.config_file())?;
    let inherited_open_files = descriptors::limit();
    if inherited_open_files.is_some_and(|limit| limit < OPEN_FILES) {
        descriptors::set_limit(OPEN_FILES);
    }
    let port = Arc::new(Port::new(config, tcp.as_ref())?);
    let sayso = executable::keep_copy(&std::env::current_exe()?, &paths);
    let built_in = sayso_agents::Catalogue::built_in().into();
    let site = Arc::new(Site { paths: paths.clone(), sayso, inherited_open_files, built_in });
    let daemon = recovery::with_store(&paths, |store| parts::assemble(&store, site, live, port))?;
    let _ = std::fs::remove_file(paths.daemon_socket());
    let unix = UnixListener::bind(paths.daemon_socket()).context("cannot open the daemon's socket")?;
    Ok(Some(Listening { daemon, unix, tcp, lock }))
}

impl Listening {
    pub fn serve(self) -> Result<()> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(WORKER_THREADS).enable_all().build()?;
        let socket = self.daemon.sessions.site.paths.daemon_socket();
        let served = runtime.block_on(serve(Arc::new(self.daemon), self.unix, self.tcp, &self.lock));
        let _ = std::fs::remove_file(socket);
        // Dropping the tasks would hang up on askers and so cancel their asks, which the next daemon should take over.
        std::mem::forget((runtime, self.lock));
        served
    }
}

async fn serve(daemon: Arc<Daemon>, unix: UnixListener, tcp: Option<Bound>, lock: &File) -> Result<()> {
    tokio::spawn(rebind_when_asked(daemon.clone(), signal(SignalKind::from_raw(Site::REBIND.as_raw()))?));
    recovery::publish_pid(lock);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Notices follow from before the catching up, which may find that a turn has finished.
    let notices = notify::follow(daemon.outlets.clone(), daemon.sessions.supervisors.clone());
    tokio::task::block_in_place(|| daemon.timelines.finish_undo());
    let _ = tokio::time::timeout(CATCH_UP_LIMIT, daemon.sessions.take_over()).await;
    daemon.asks.take_over_externals();
    daemon.gate.take_over();
    tokio::spawn(daemon.watches.clone().resume());
    tokio::spawn(notices);
    tokio::spawn(daemon.captions.clone().follow(daemon.board.clone()));
    tokio::spawn(daemon.sessions.clone().delete_old_recordings());
    tokio::spawn(daemon.timelines.clone().sweep_checkpoints());
    daemon.hosts.follow_saved()?;
    sayso_system::chaos::point("caught-up");
    port::open(&daemon, tcp).await?;
    api::serve_socket(&daemon, unix)?;
    tokio::spawn(follow_config(daemon.clone()));
    let status = api::daemon_status(&daemon);
    tracing::info!("listening on {} and {}", status.socket, status.url.as_deref().unwrap_or("no port"));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = daemon.stop.notified() => {}
    }
    let _ = tokio::time::timeout(REFUSE_LIMIT, daemon.gate.refuse_before_stopping()).await;
    tracing::info!("stopping; sessions keep running");
    Ok(())
}

async fn rebind_when_asked(daemon: Arc<Daemon>, mut asked: tokio::signal::unix::Signal) {
    while asked.recv().await.is_some() {
        let rebind = || -> Result<()> {
            let site = &daemon.sessions.site;
            site.paths.create()?;
            daemon.sessions.roster.running().iter().for_each(|session| site.ask_holder_for_socket(session));
            Ok(api::serve_socket(&daemon, UnixListener::bind(site.paths.daemon_socket())?)?)
        };
        match rebind() {
            Ok(()) => tracing::warn!("the sockets were deleted, and have been made again"),
            Err(error) => tracing::error!("cannot make the socket again: {error:#}"),
        }
    }
}

/// Reads the config now and then, so that the port follows it, and a good edit is the last good one even if nothing used it.
async fn follow_config(daemon: Arc<Daemon>) {
    loop {
        port::follow(&daemon).await;
        tokio::time::sleep(CONFIG_CHECK).await;
    }
}
