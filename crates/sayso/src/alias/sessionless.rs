//! Making the user's rules hold for an agent that runs with no session.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use sayso_agents::{Adapter, Launch, Places};
use sayso_daemon::{LocalDisk, stops_calls};
use sayso_policy::{Stance, Surroundings};
use sayso_protocol::{Class, Refusal};
use sayso_system::Paths;

use super::tending;
use crate::autostart;

/// Gives the command line with sayso's hooks, or `None` where the agent may run just as it was typed.
///
/// `obstacle` says why no hooks can be added. That is an error if the user has a rule that could stop a call.
pub fn prepare(adapter: &Adapter, args: &[String], obstacle: Option<String>) -> Result<Option<Launch>> {
    let (paths, cwd) = (autostart::paths()?, std::env::current_dir().context("this folder is gone; go to another")?);
    let config = autostart::config(&paths)?;
    if config.rules.entries().is_empty() && Class::ALL.iter().all(|it| config.gate.stance(*it) == Stance::Agent) {
        return Ok(None);
    }
    let around = Surroundings { session_folder: Some(&cwd), disk: &LocalDisk::new(paths.clone()) };
    match obstacle.map_or_else(|| add_hooks(adapter, args, &paths, &cwd), |why| Err(anyhow!(why))) {
        Ok(launch) => Ok(Some(launch)),
        Err(why) if stops_calls(&config, around) => bail!(Refusal::bad_request(format!(
            "nothing was run, because your rules would not hold: {why:#}. {}",
            super::ways_round(adapter)
        ))),
        Err(_) => Ok(None),
    }
}

fn add_hooks(adapter: &Adapter, args: &[String], paths: &Paths, cwd: &Path) -> Result<Launch> {
    // The gate keeps an agent out of sayso's own folders, but would let it edit its hooks in a temporary one.
    paths.create()?;
    std::fs::create_dir_all(paths.sessionless_runs())?;
    let folder = tempfile::Builder::new().prefix("run-").tempdir_in(paths.sessionless_runs())?;
    let places = Places {
        cwd: cwd.into(),
        folder: folder.path().into(),
        server_socket: folder.path().join("server"),
        daemon_socket: paths.daemon_socket(),
        config_file: paths.config_file(),
        sayso: std::env::current_exe()?,
        hook_flags: vec!["--sessionless-in".into(), cwd.to_str().context("this folder's path is not UTF-8")?.into()],
        worktree: None,
    };
    let text =
        |(name, value): (std::ffi::OsString, std::ffi::OsString)| name.into_string().ok().zip(value.into_string().ok());
    let launch = adapter.hook_into(args, &std::env::vars_os().filter_map(text).collect(), &places)?;
    tending::start(folder.path(), launch.needs_folder.as_deref())?;
    drop(folder.keep());
    Ok(launch)
}
