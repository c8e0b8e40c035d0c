pub mod service;

use std::{
    fs::File,
    io::Write,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use sayso_daemon::Listening;
use sayso_protocol::{DaemonStatus, ErrorCode, Refusal};
use sayso_system::Paths;

use crate::{
    api::Api,
    autostart::{self, find_daemon},
    output::{Output, table},
};

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Subcommand)]
pub enum Daemon {
    /// Start it in the background, unless it runs
    Start,
    /// Stop it. Sessions keep running
    Stop,
    /// Show its pid and addresses. Exits 1 if it is not running
    Status,
    /// Run it in the foreground
    Run {
        #[arg(long, hide = true)]
        detach: bool,
    },
    /// Write a systemd user unit or a launchd agent that keeps it running
    Install(service::Install),
    /// Print the API's OpenAPI document
    Openapi,
}

impl Daemon {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let paths = autostart::paths()?;
        match self {
            Self::Start => out.print(&Api::connect()?.get(&["daemon"])?, describe),
            Self::Status => {
                let absent = "the daemon is not running; any command that needs it starts it";
                ensure!(find_daemon(&paths)?, Refusal::new(ErrorCode::NotRunning, absent));
                out.print(&Api::of(&paths).get(&["daemon"])?, describe)
            }
            Self::Stop => {
                let stopped = find_daemon(&paths)?;
                if stopped {
                    stop(&paths)?;
                }
                let text =
                    if stopped { "The daemon has stopped; sessions keep running" } else { "No daemon was running" };
                out.print(&serde_json::json!({"stopped": stopped}), |_| text.into())
            }
            Self::Run { detach: true } => run_detached(paths),
            Self::Run { detach: false } => match sayso_daemon::listen(paths) {
                Ok(Some(listening)) => serve(listening),
                Ok(None) => {
                    bail!(Refusal::new(ErrorCode::StillRunning, "a daemon runs already; \"sayso daemon stop\" ends it"))
                }
                Err(error) => {
                    bail!(error.downcast().unwrap_or_else(|error| Refusal::bad_request(format!("{error:#}"))))
                }
            },
            Self::Install(install) => install.run(&paths, out),
            Self::Openapi => {
                Ok(writeln!(std::io::stdout(), "{}", sayso_daemon::openapi_json()).map(|()| ExitCode::SUCCESS)?)
            }
        }
    }
}

fn describe(status: &DaemonStatus) -> String {
    let url = status.url.clone().or(status.page_error.clone()).unwrap_or("off".into());
    let fields = [("pid", status.pid.to_string()), ("url", url), ("socket", status.socket.clone())];
    table(fields.map(|(name, value)| [name.into(), value]))
}

fn stop(paths: &Paths) -> Result<()> {
    let api = Api::of(paths);
    let running = || api.get::<DaemonStatus>(&["daemon"]).ok().map(|status| status.pid);
    let stopping = running();
    match api.post::<DaemonStatus>(&["daemon", "stop"], &()) {
        Err(error) if error.is::<Refusal>() => return Err(error),
        // It may hang up before it replies.
        Ok(_) | Err(_) => {}
    }
    let (lock, deadline) = (File::open(paths.daemon_lock())?, Instant::now() + STOP_TIMEOUT);
    // Another command may start a new daemon at once, which then has the lock.
    while lock.try_lock_shared().is_err() && running().is_none_or(|pid| Some(pid) == stopping) {
        ensure!(Instant::now() < deadline, Refusal::new(ErrorCode::Timeout, "the daemon did not stop; kill its pid"));
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// The starter reads the error output until it closes, and takes anything on it for a failure.
fn run_detached(paths: Paths) -> Result<ExitCode> {
    // SAFETY: parsing the arguments opened nothing and started no thread.
    unsafe { sayso_system::process::detach() }?;
    std::env::set_current_dir("/")?;
    let log = paths.daemon_log();
    match sayso_daemon::listen(paths) {
        Ok(Some(listening)) => {
            rustix::stdio::dup2_stderr(File::options().create(true).append(true).open(log)?)?;
            serve(listening)
        }
        Ok(None) => Ok(ExitCode::SUCCESS),
        Err(error) => Ok(writeln!(std::io::stderr(), "{error:#}").map(|()| ExitCode::FAILURE)?),
    }
}

fn serve(listening: Listening) -> Result<ExitCode> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    listening.serve().map(|()| ExitCode::SUCCESS)
}
