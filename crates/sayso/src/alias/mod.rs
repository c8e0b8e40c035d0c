//! `sayso AGENT [ARGS]`, which must be safe as the alias of the agent's own command.
//!
//! A conversation on a terminal becomes a session. For anything else, the agent takes this process's place, so its
//! streams, signals and exit code are its own. The user's rules then hold through hooks that need no daemon.

mod reopening;
mod sessionless;
pub mod tending;

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Result, anyhow, ensure};
use sayso_agents::{Adapter, Catalogue, Purpose};
use sayso_protocol::{ErrorCode, NewSession, Refusal};
use sayso_system::Paths;

use crate::{
    autostart, cmd, desk,
    output::{Output, as_refusal, note},
    start::start,
};

/// It counts how often sayso has given way to an agent, in this process and those above it.
const DEPTH_VARIABLE: &str = "SAYSO_DEPTH";
const MAX_DEPTH: u32 = 16;

/// Gives the agents that the user has. A broken `SAYSO_HOME` is reported by whatever needs it next.
pub fn catalogue() -> Catalogue {
    Paths::from_env().map_or_else(|_| Catalogue::built_in(), |paths| Catalogue::load(&paths.manifests()))
}

/// Runs the agent that this word names. It gives `None` if the word names none.
pub fn run(word: &str, args: &[OsString], out: Output) -> Option<Result<ExitCode>> {
    let catalogue = catalogue();
    let is_its = |file: &Path| file.file_stem().is_some_and(|name| name.eq_ignore_ascii_case(word));
    let is_agent = catalogue.get(word).is_some() || catalogue.broken.iter().any(|(file, _)| is_its(file));
    is_agent.then(|| run_agent(catalogue.find(word)?, args, out))
}

fn run_agent(adapter: &Adapter, args: &[OsString], out: Output) -> Result<ExitCode> {
    let words: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into()).collect();
    let is_text = args.iter().all(|arg| arg.to_str().is_some());
    let mut command = command(adapter)?;
    let obstacle = match adapter.purpose(&words) {
        Purpose::Housekeeping => return Err(give_way(command.args(args))),
        Purpose::Ungated(entry) => Some(format!("sayso's hooks do not reach \"{} {entry}\"", adapter.id())),
        _ if !is_text => Some("an argument is not UTF-8".into()),
        Purpose::Interactive if desk::is_present() => match autostart::own_session(&autostart::paths()?) {
            Some(session) => Some(format!("this terminal is inside session {session}, which cannot start another")),
            None => return start_session(adapter, words, out),
        },
        Purpose::Interactive | Purpose::Scripted => None,
    };
    match sessionless::prepare(adapter, &words, obstacle)? {
        Some(launch) => command.args(launch.args).args(launch.last_args).envs(launch.env),
        None => command.args(args),
    };
    Err(give_way(&mut command))
}

fn start_session(adapter: &Adapter, args: Vec<String>, out: Output) -> Result<ExitCode> {
    let (agent, cwd) = (Some(adapter.id().into()), cmd::run::folder(".".into())?);
    if let Some(session) = reopening::running_session(adapter, &args, &cwd)? {
        note(format!("{} still has that conversation open, so this returns to it", session.name));
        return desk::Desk::open()?.return_to(&session);
    }
    start(NewSession { agent, args, cwd, ..NewSession::default() }, false, out).map_err(|error| {
        let mut refusal = as_refusal(error);
        // Such a refusal may speak of the flags of "sayso run", which an alias does not take.
        if refusal.code == ErrorCode::BadRequest {
            refusal.message += &format!(". {}", ways_round(adapter));
        }
        refusal.into()
    })
}

fn ways_round(adapter: &Adapter) -> String {
    let (id, executable) = (adapter.id(), &adapter.manifest.executable);
    format!("\"sayso run {id}\" takes sayso's own flags, and \"command {executable}\" goes without sayso and its rules")
}

fn command(adapter: &Adapter) -> Result<Command> {
    let path = std::env::var_os("PATH").map(|path| path.to_string_lossy().into_owned());
    let executable = adapter.executable(path.as_deref(), &std::env::current_dir().unwrap_or_default())?;
    let depth = std::env::var(DEPTH_VARIABLE).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0);
    let circle = format!("{} keeps starting sayso again; put the agent itself before it on PATH", executable.display());
    ensure!(depth < MAX_DEPTH, Refusal::bad_request(circle));
    let mut command = Command::new(executable);
    command.envs(&adapter.manifest.env).env(DEPTH_VARIABLE, (depth + 1).to_string());
    Ok(command)
}

/// Replaces this process with the agent. It returns only if that fails.
fn give_way(command: &mut Command) -> anyhow::Error {
    let error = command.exec();
    anyhow!(Refusal::bad_request(format!("cannot start {}: {error}", command.get_program().display())))
}
