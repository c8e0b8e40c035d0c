//! The agent, its private server, and everything they start.

use std::{
    fs::{self, File},
    io::{Seek, Write},
    os::fd::OwnedFd,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions},
};
use sayso_protocol::holder::{Program, Server, Spec};
use sayso_system::{
    process::{self, Leader},
    tree::{self, HeldTree},
};

use crate::pty::Pty;

const SERVER_START_LIMIT: Duration = Duration::from_secs(30);
/// How long a process may take to end by itself once asked to.
const GRACE_MS: u64 = 2000;
const KILL_AGAIN_MS: u64 = 20;
/// A process that cannot be killed (another user's, or stuck in the kernel) must not keep the session alive.
const GIVE_UP_MS: u64 = 8000;

pub struct Children {
    pub agent: u32,
    tree: HeldTree,
    server: Option<u32>,
    exit_code: Option<i32>,
    ending_since: Option<u64>,
    none_left: bool,
}

pub fn command(program: &Program) -> Command {
    let mut command = Command::new(&program.path);
    command.args(&program.args).env_clear().envs(&program.env);
    command
}

impl Children {
    pub fn start(spec: &Spec, pty: &Pty, stdout: Option<OwnedFd>, socket: &Path) -> Result<Self> {
        let mut tree = HeldTree::new(socket)?;
        let server = spec.server.as_ref().map(|server| start_server(spec, server)).transpose();
        let started = server.and_then(|server| Ok((server.flatten(), start_agent(spec, pty, stdout)?)));
        let (server, agent) = started.inspect_err(|_| kill_all(tree.members()))?;
        tree.note_leader(agent);
        Ok(Self { agent, tree, server, exit_code: None, ending_since: None, none_left: false })
    }

    pub fn reap(&mut self, now: u64) {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_pid() as u32 == self.agent => {
                    self.exit_code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                }
                Ok(Some((pid, _))) => drop(self.server.take_if(|server| *server == pid.as_raw_pid() as u32)),
                Err(Errno::INTR) => {}
                other => break self.none_left = other.is_err() && !self.has_strays(),
            }
        }
        // What outlived the holder would no longer count as inside a session.
        if self.exit_code.is_some() && !self.none_left {
            self.end(now);
        }
    }

    fn has_strays(&mut self) -> bool {
        self.tree.may_have_strays() && !self.tree.members().is_empty()
    }

    pub fn end(&mut self, now: u64) {
        if self.ending_since.is_none() {
            self.ending_since = Some(now);
            // An agent that outlives its hook runs the call unchecked, so hooks go last.
            let is_hook = |pid: &u32| tree::arguments(*pid).is_ok_and(|arguments| runs_a_hook(&arguments));
            for pid in self.tree.members().into_iter().filter(|pid| !is_hook(pid)) {
                [Signal::HUP, Signal::TERM, Signal::CONT].into_iter().for_each(|signal| process::signal(pid, signal));
            }
        }
    }

    /// Ends the whole tree with no grace, so that nothing in it does anything more.
    pub fn kill(&mut self, now: u64) {
        // Finding every descendant takes a while, so the groups that run the agent's calls go first.
        let leaders = self.server.into_iter().chain(self.exit_code.is_none().then_some(self.agent));
        for leader in leaders.filter_map(|pid| Pid::from_raw(pid as i32)) {
            let _ = rustix::process::kill_process_group(leader, Signal::KILL);
        }
        kill_all(self.tree.members());
        self.ending_since = Some(now.saturating_sub(GRACE_MS));
    }

    pub fn is_ending(&self) -> bool {
        self.ending_since.is_some() || self.exit_code.is_some()
    }

    /// Kills what has outstayed its grace, and returns when to call again.
    pub fn enforce(&mut self, now: u64) -> Option<u64> {
        // No signal tells of a stray's end.
        let looks_for_strays = self.tree.may_have_strays() && self.is_ending() && !self.none_left;
        if looks_for_strays {
            self.reap(now);
        }
        let kill_at = self.ending_since.filter(|_| !self.none_left)? + GRACE_MS;
        if now < kill_at {
            return Some(if looks_for_strays { now + KILL_AGAIN_MS } else { kill_at });
        }
        kill_all(self.tree.members());
        Some(now + KILL_AGAIN_MS)
    }

    /// The agent's exit code, once the whole tree has ended.
    pub fn finished(&self, now: u64) -> Option<i32> {
        let gave_up = self.ending_since.is_some_and(|since| now > since + GIVE_UP_MS);
        self.exit_code.filter(|_| self.none_left || gave_up)
    }
}

/// Kills each process before those that it started, so that none acts on a child's death.
fn kill_all(members: Vec<u32>) {
    members.into_iter().for_each(|pid| process::signal(pid, Signal::KILL));
}

/// Says whether a process is sayso's hook, or the shell through which an agent runs that.
fn runs_a_hook(arguments: &[String]) -> bool {
    let is_ours_or_a_shell =
        arguments.first().is_some_and(|program| program.ends_with("sayso") || program.ends_with("sh"));
    is_ours_or_a_shell && arguments.join(" ").contains(" hook --agent ")
}

fn start_agent(spec: &Spec, pty: &Pty, stdout: Option<OwnedFd>) -> Result<u32> {
    let mut agent = command(&spec.agent);
    agent.current_dir(&spec.cwd);
    let stdin = spec.stdin.as_deref().map(|text| unnamed_file(text, spec)).transpose()?;
    let or_terminal = |given: Option<OwnedFd>| given.map_or_else(|| pty.slave.try_clone(), Ok);
    agent.stdin(or_terminal(stdin)?).stdout(or_terminal(stdout)?).stderr(pty.slave.try_clone()?);
    process::lead_session(&mut agent, Leader::OfTerminal, spec.umask);
    Ok(agent.spawn().with_context(|| format!("cannot start {}", spec.agent.path.display()))?.id())
}

/// Unlike a pipe, it takes any length before the agent reads.
fn unnamed_file(text: &str, spec: &Spec) -> std::io::Result<OwnedFd> {
    let mut file = tempfile::tempfile_in(&spec.folder)?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

/// Returns the server's pid, unless that process has already left another in its place.
fn start_server(spec: &Spec, server: &Server) -> Result<Option<u32>> {
    let name = server.program.path.display();
    let log_path = spec.folder.join("server.log");
    let log = File::create(&log_path)?;
    let _ = fs::remove_file(&server.ready);
    let mut command = command(&server.program);
    command.current_dir(&spec.cwd).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    process::lead_session(&mut command, Leader::Headless, spec.umask);
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
    let started = Instant::now();
    while !server.ready.exists() {
        // One that exits with 0 has left a server of its own behind, which the holder has adopted.
        if child.try_wait()?.is_some_and(|status| !status.success()) || started.elapsed() > SERVER_START_LIMIT {
            let log = fs::read(&log_path).unwrap_or_default();
            let tail = String::from_utf8_lossy(&log[log.len().saturating_sub(2000)..]);
            bail!("the private server of {name} did not come up; it said: {}", tail.trim());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(child.try_wait()?.is_none().then(|| child.id()))
}
