//! Whether sayso itself can work here. One check's failure stops no other that can still be made.

use std::{net::TcpListener, os::unix::fs::MetadataExt, path::PathBuf, sync::mpsc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use sayso_agents::Catalogue;
use sayso_daemon::Config;
use sayso_protocol::{DaemonStatus, GateState, Session};
use sayso_system::Paths;
use serde::Serialize;

use crate::{api::Api, output::why_undo_is_off};

/// Longer than a start may take.
const DAEMON_TIMEOUT: Duration = Duration::from_secs(15);
/// With less, the next recording or answer may not fit.
const MIN_FREE_MIB: u64 = 16;
const OPEN_TO_OTHERS: u32 = 0o077;
const WRITABLE_BY_ALL: u32 = 0o002;
const RESTART: &str = "\"sayso daemon stop\" makes way for a new one, and sessions keep running";

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
}

impl Check {
    pub fn new(name: &'static str, result: Result<String>) -> Self {
        Self { name, ok: result.is_ok(), detail: result.unwrap_or_else(|error| format!("{error:#}")) }
    }
}

pub fn all(paths: &Paths, catalogue: &Catalogue) -> Vec<Check> {
    let (file, daemon) = (paths.config_file(), reach_daemon());
    let config = Config::load(&file);
    let port = config.as_ref().ok().map(|config| Check::new("port", port(config, daemon.as_ref().ok())));
    let storage = daemon.is_ok().then(|| Check::new("storage", storage(paths)));
    let gates = daemon.is_ok().then(|| Check::new("gate", gates()));
    let undo = daemon.is_ok().then(|| Check::new("undo", undo()));
    let mistakes: Vec<_> = config.iter().flat_map(|config| config.rules.mistakes()).collect();
    let defaults = if file.exists() { "" } else { " does not exist, so the defaults apply" };
    let mut checks = vec![
        Check::new("config", config.map(|_| format!("{}{defaults}", file.display()))),
        Check::new("daemon", daemon.map(|status| describe_daemon(&status))),
    ];
    checks.extend(mistakes.into_iter().map(|mistake| Check::new("rule", Err(anyhow!(mistake)))));
    checks.extend(port.into_iter().chain(storage).chain(gates).chain(undo));
    checks.push(Check::new("permissions", permissions(paths)));
    checks.extend(catalogue.broken.iter().map(|(_, why)| Check::new("manifest", Err(anyhow!("{why}")))));
    checks
}

/// Starts it if need be, which is the only proof that it can start.
fn reach_daemon() -> Result<DaemonStatus> {
    let (tell, reply) = mpsc::channel();
    std::thread::spawn(move || tell.send(Api::connect().and_then(|api| api.get(&["daemon"]))).is_ok());
    let reply = reply.recv_timeout(DAEMON_TIMEOUT).ok().context("it does not answer; kill its process")?;
    reply.context("it cannot start")
}

fn describe_daemon(DaemonStatus { pid, version, .. }: &DaemonStatus) -> String {
    match env!("CARGO_PKG_VERSION") {
        own if own == version => format!("pid {pid}, version {version}"),
        own => format!("pid {pid}, version {version} and not {own}; {RESTART}"),
    }
}

fn port(config: &Config, daemon: Option<&DaemonStatus>) -> Result<String> {
    let address = config.web.listen.0;
    match daemon {
        Some(DaemonStatus { url: Some(url), .. }) => Ok(url.clone()),
        Some(DaemonStatus { page_error: Some(error), .. }) => Err(anyhow::Error::msg(error.clone())),
        _ if !config.web.enabled => Ok("turned off".into()),
        _ => {
            config.web.check().context("under [web]")?;
            let taken = || format!("cannot listen on {address}; choose another with \"listen\" under [web]");
            TcpListener::bind(address).map(|_| format!("{address} is free")).with_context(taken)
        }
    }
}

fn running_here() -> Result<Vec<Session>> {
    let mut sessions: Vec<Session> = Api::connect()?.get(&["sessions"])?;
    sessions.retain(|session| session.host.is_none() && !session.state.has_ended());
    Ok(sessions)
}

/// Names the running sessions of this machine whose calls get no checkpoints. They still work, so it is no problem.
fn undo() -> Result<String> {
    let sessions = running_here()?;
    let off: Vec<_> =
        sessions.iter().filter_map(|it| Some(format!("{} ({})", it.name, why_undo_is_off(it)?))).collect();
    Ok(if off.is_empty() {
        "no running session is without it".into()
    } else {
        format!("it is off for {}", off.join(" and "))
    })
}

/// Names the running sessions of this machine whose calls do not all pass the gate.
fn gates() -> Result<String> {
    let sessions = running_here()?;
    let broken: Vec<_> = sessions.iter().filter_map(|it| Some(format!("{} ({})", it.name, it.gate_fault()?))).collect();
    ensure!(broken.is_empty(), "it is broken for {}; mend that, then kill and resume each", broken.join(" and "));
    let limited = |session: &Session| {
        let gate = session.gate.as_ref().filter(|gate| gate.state != GateState::On)?;
        Some(format!("{} ({})", session.name, gate.state))
    };
    Ok(match sessions.iter().filter_map(limited).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "it is on for every running agent".into(),
        names => format!("it is on for every running agent but {names}"),
    })
}

fn storage(paths: &Paths) -> Result<String> {
    let (folder, disk) = (paths.data(), rustix::fs::statvfs(paths.data())?);
    let free = disk.f_bavail.saturating_mul(disk.f_frsize) >> 20;
    ensure!(free >= MIN_FREE_MIB, "the disk of {} has {free} MiB free; make room", folder.display());
    sayso_daemon::check_database(paths)?;
    Ok(format!("{} has a sound database and {free} MiB free", folder.display()))
}

/// Others must not read what sessions print, nor write what sayso runs.
fn permissions(paths: &Paths) -> Result<String> {
    let private = [paths.sockets(), paths.data(), paths.worktrees()].map(|path| (path, OPEN_TO_OTHERS, "go-rwx"));
    let manifests = std::fs::read_dir(paths.manifests()).into_iter().flatten().flatten().map(|entry| entry.path());
    let folder = paths.manifests().parent().map(PathBuf::from);
    let settings = folder.into_iter().chain([paths.config_file(), paths.manifests()]).chain(manifests);
    let fixes: Vec<_> = (private.into_iter().chain(settings.map(|path| (path, WRITABLE_BY_ALL, "o-w"))))
        .filter(|(path, forbidden, _)| path.metadata().is_ok_and(|metadata| metadata.mode() & forbidden != 0))
        .map(|(path, _, change)| format!("chmod {change} '{}'", path.display()))
        .collect();
    ensure!(fixes.is_empty(), "other users have access; run: {}", fixes.join("; "));
    Ok("sayso's files are closed to other users".into())
}
