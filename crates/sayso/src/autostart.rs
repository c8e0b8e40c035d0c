//! Starting the daemon when a command needs one.

use std::{
    io::{Read, Write},
    os::unix::net::UnixStream,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use sayso_daemon::{Config, LiveConfig, SESSION_VARIABLE};
use sayso_protocol::{
    ErrorCode, Refusal,
    holder::{self, Instruction},
};
use sayso_system::{Paths, tree};

use crate::job;

const START_TIMEOUT: Duration = Duration::from_secs(10);
const START_AGAIN_AFTER: Duration = Duration::from_millis(500);
const REBIND_TIME: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(10);

pub fn paths() -> Result<Paths, Refusal> {
    Paths::from_env().map_err(|error| Refusal::bad_request(format!("{error:#}")))
}

/// After a broken edit it is the last good one, and the user is told.
pub fn config(paths: &Paths) -> Result<std::sync::Arc<Config>, Refusal> {
    let live = LiveConfig::open(&paths.config_file(), &paths.last_good_config());
    let live = live.map_err(|error| Refusal::bad_request(format!("{error:#}")))?;
    live.error.iter().for_each(|error| crate::output::note(sayso_protocol::text::visible(error)));
    Ok(live.config)
}

fn daemon_runs(paths: &Paths) -> bool {
    UnixStream::connect(paths.daemon_socket()).is_ok()
}

/// Also finds one whose socket was deleted, and starts none.
pub fn find_daemon(paths: &Paths) -> Result<bool> {
    let deadline = Instant::now() + START_TIMEOUT;
    while sayso_daemon::ask_for_socket(paths) {
        let silent = format!("the daemon does not answer; kill the pid in {}", paths.daemon_lock().display());
        ensure!(Instant::now() < deadline, Refusal::new(ErrorCode::Timeout, silent));
        std::thread::sleep(REBIND_TIME);
    }
    Ok(daemon_runs(paths))
}

pub fn ensure_daemon(paths: &Paths) -> Result<()> {
    let (deadline, mut start_at) = (Instant::now() + START_TIMEOUT, Instant::now());
    while !daemon_runs(paths) {
        let log = paths.daemon_log();
        ensure!(
            Instant::now() < deadline,
            Refusal::new(ErrorCode::Timeout, format!("the daemon did not start; see {}", log.display()))
        );
        // A daemon that was stopping may have held the lock at the last try.
        if Instant::now() >= start_at {
            start(paths)?;
            start_at = Instant::now() + START_AGAIN_AFTER;
        } else {
            std::thread::sleep(RETRY);
        }
    }
    Ok(())
}

/// Gives the running session that this process is inside. The variable serves where a sandbox hides the ancestors.
pub fn own_session(paths: &Paths) -> Option<String> {
    let session = tree::session_of(std::process::id(), &paths.sockets()).ok().flatten();
    session.or_else(|| std::env::var(SESSION_VARIABLE).ok().filter(|id| paths.holder_socket(id).exists()))
}

fn start(paths: &Paths) -> Result<()> {
    // A daemon started from inside a session would be part of its tree, so the holder starts it.
    if let Some(mut holder) = own_session(paths).and_then(|id| UnixStream::connect(paths.holder_socket(&id)).ok()) {
        holder.write_all(&holder::line(&Instruction::StartDaemon))?;
        holder.shutdown(std::net::Shutdown::Write)?;
        return Ok(holder.read_to_end(&mut Vec::new()).map(drop)?);
    }
    let daemon = sayso_daemon::detached_daemon(&std::env::current_exe()?, paths);
    let mut command = Command::new(daemon.path);
    command.args(daemon.args).env_clear().envs(daemon.env).stdin(Stdio::null()).stdout(Stdio::null());
    // The daemon closes its error output once it listens, so whatever arrives is why it could not.
    let started = job::run(command.stderr(Stdio::piped()));
    let complaint = started.context("cannot start the daemon")?.stderr;
    ensure!(complaint.is_empty(), Refusal::bad_request(String::from_utf8_lossy(&complaint).trim()));
    Ok(())
}
