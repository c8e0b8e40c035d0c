//! Commands that run on a host through an ssh of their own, because they need its terminal or its login environment.

use std::{
    io::{IsTerminal, Read, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail};
use rustix::process::Signal;
use sayso_daemon::{MAX_HOST_BYTES, SshUse, claim_reply, ssh_command, ssh_failure};
use sayso_protocol::{ErrorCode, HostSettings, Refusal, Session, SessionId, text::visible};
use serde_json::Value;
use signal_hook::{consts::SIGINT, iterator::Signals};

use crate::{
    api::Api,
    desk::{self, Desk},
    output::Output,
};

const NO_SSH: &str = "cannot run ssh; install OpenSSH's client";
/// With no terminal on the host, Ctrl+C reaches it as this byte on the standard input.
const INTERRUPT: u8 = 3;

pub fn attach(host: &str, id: &str) -> Result<ExitCode> {
    let (desk, reference) = (Desk::open()?, format!("{host}:{id}"));
    // The desk's own ssh may get through where the daemon's does not, as when it can ask for a password.
    let unheard_of =
        Session { id: SessionId(reference.clone()), name: id.into(), host: Some(host.into()), ..Session::default() };
    desk.return_to(&Api::connect()?.get(&["sessions", &reference]).unwrap_or(unheard_of))
}

/// `run` is the command as JSON, which the host's sayso carries out as if it were typed there.
pub fn start(host: &str, run: &str, detach: bool, one_shot: bool, out: Output) -> Result<ExitCode> {
    let host = settings(host)?;
    if !detach && !one_shot && desk::is_present() {
        return Desk::open()?.start_on(&host.name, run);
    }
    let bare_output = one_shot && !detach && !out.json;
    let args: &[&str] = if bare_output { &["run-here", run] } else { &["--json", "run-here", run] };
    let mut ssh = ssh_command(&host, SshUse::Pipe, args)?;
    ssh.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut ssh = if one_shot && !detach { spawn_passing_interrupts(ssh)? } else { ssh.spawn().context(NO_SSH)? };
    let mut output = Vec::new();
    ssh.stdout.take().context(NO_SSH)?.take(MAX_HOST_BYTES as u64).read_to_end(&mut output)?;
    let (output, code) = (String::from_utf8_lossy(&output), check_exit(&host, ssh.wait()?.code())?);
    if bare_output {
        let mut stdout = std::io::stdout();
        let shown = if stdout.is_terminal() { visible(&output.replace("\r\n", "\n")) } else { output.into() };
        write!(stdout, "{shown}")?;
    } else if let Some(session) = session_in(&output, &host.name) {
        out.print(&session, |session| session["id"].as_str().unwrap_or_default().into())?;
    } else if code == ExitCode::SUCCESS {
        bail!(Refusal::internal(format!("{} named no session; see \"sayso ls\"", host.name)));
    }
    Ok(code)
}

/// Ctrl+C must end the run on the host, so it is kept from ssh and passed on. A second one ends ssh.
fn spawn_passing_interrupts(mut ssh: Command) -> Result<Child> {
    let mut interrupts = Signals::new([SIGINT])?;
    let mut ssh = ssh.stdin(Stdio::piped()).process_group(0).spawn().context(NO_SSH)?;
    let (mut input, pid) = (ssh.stdin.take().context(NO_SSH)?, ssh.id());
    std::thread::spawn(move || {
        let mut interrupts = interrupts.forever();
        interrupts.next();
        let _ = input.write_all(&[INTERRUPT]);
        interrupts.next();
        sayso_system::process::signal(pid, Signal::TERM);
    });
    Ok(ssh)
}

/// On the host, turns an interrupt that was passed on into this process's own.
pub fn take_interrupts() {
    if !std::io::stdin().is_terminal() {
        std::thread::spawn(|| {
            let mut byte = [0];
            if std::io::stdin().read_exact(&mut byte).is_ok() && byte == [INTERRUPT] {
                sayso_system::process::signal(std::process::id(), Signal::INT);
            }
        });
    }
}

/// The host's shell may have printed lines of its own first.
fn session_in(output: &str, host: &str) -> Option<Value> {
    claim_reply(host, serde_json::from_str(output.lines().last()?).ok()?)
}

/// The daemon gives these only to the user, so a process inside a session gets no further.
pub fn settings(host: &str) -> Result<HostSettings> {
    Api::connect()?.get(&["hosts", host])
}

/// Gives the code with which the host's sayso ended. 255 is ssh's own failure, and it has said why.
pub fn check_exit(host: &HostSettings, code: Option<i32>) -> Result<ExitCode> {
    match code {
        Some(code @ 0..255) => Ok(ExitCode::from(code as u8)),
        code => {
            let message = format!("{}: {}; see \"sayso hosts ls\"", host.name, ssh_failure(host, code, ""));
            bail!(Refusal::new(ErrorCode::Unreachable, message))
        }
    }
}
