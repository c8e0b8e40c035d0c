//! The small process that stands by an agent with no session, and does the two things that a holder otherwise would.
//!
//! It removes the files of the hooks once the agent has ended. It also ends an agent whose hooks can no longer start,
//! because that one would run its calls unchecked.

use std::{
    fs::File,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::Signal,
};
use sayso_holder::NeededFolder;
use sayso_system::{process, tree};
use signal_hook::consts::{SIGHUP, SIGTERM};

const LOOK_EVERY: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

#[derive(clap::Args)]
pub struct Tend {
    agent: u32,
    files: PathBuf,
    needed: Option<PathBuf>,
}

/// Starts one for the agent that is about to take this process's place, and returns once it watches.
pub fn start(files: &Path, needed: Option<&Path>) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("tend").arg(std::process::id().to_string()).arg(files).args(needed);
    // It closes its error output once it watches, so whatever arrives is why it could not.
    let ended = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).output();
    let complaint = ended.context("cannot start sayso again")?.stderr;
    ensure!(complaint.is_empty(), "{}", String::from_utf8_lossy(&complaint).trim());
    Ok(())
}

impl Tend {
    pub fn run(self) -> Result<ExitCode> {
        // SAFETY: reading the arguments opened nothing and started no thread.
        unsafe { process::detach() }?;
        ensure!(
            self.files.parent() == Some(&crate::autostart::paths()?.sessionless_runs()),
            "sayso starts this itself"
        );
        std::env::set_current_dir("/")?;
        let mut needed = self.needed.as_deref().map(NeededFolder::watch).transpose()?;
        // A signal for the whole tree ends the agent too, and the files must go after that.
        for signal in [SIGHUP, SIGTERM] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
        while process::exists(self.agent) {
            let mut watched: Vec<_> = needed.iter().map(|folder| PollFd::new(folder, PollFlags::IN)).collect();
            let has_news = poll(&mut watched, Some(&LOOK_EVERY)).is_ok_and(|ready| ready > 0);
            if has_news && needed.take_if(|folder| folder.check().is_err()).is_some() {
                let tree = [vec![self.agent], tree::descendants(&[self.agent])].concat();
                tree.into_iter().for_each(|pid| process::signal(pid, Signal::KILL));
            }
        }
        Ok(std::fs::remove_dir_all(&self.files).map(|()| ExitCode::SUCCESS)?)
    }
}
