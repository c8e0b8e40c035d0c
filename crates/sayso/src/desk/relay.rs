//! A holder of the desk's own for the ssh that reaches a host's session.
//!
//! With it, the prefix and the banner are this machine's there too. The daemon knows nothing of it, and it keeps nothing.

use std::{
    io::Write,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow};
use sayso_daemon::{SshUse, detached_daemon, ssh_command};
use sayso_protocol::{
    Colours, HostSettings,
    holder::{self, Instruction, Program, Spec, Started},
};
use sayso_system::tree::HOLDER_NAME;

use super::{Desk, link::Link};

/// A holder must have a recording. This one's folder is deleted before anything is written to it.
const RECORDING_BYTES: u64 = 64 << 10;

impl Desk {
    /// Runs the host's sayso with these arguments, for as long as the link lasts.
    pub(super) fn relay(
        &self,
        host: &HostSettings,
        args: &[&str],
        colours: Option<Colours>,
        suspends_desk: bool,
    ) -> Result<Link> {
        let (ssh, folder) = (ssh_command(host, SshUse::Terminal, args)?, tempfile::tempdir_in(self.paths.sockets())?);
        let executable = std::env::current_exe()?;
        let spec = Spec {
            agent: Program {
                path: ssh.get_program().into(),
                args: ssh.get_args().map(|arg| arg.to_string_lossy().into()).collect(),
                env: crate::start::environment(),
            },
            server: None,
            cwd: ssh.get_current_dir().unwrap_or("/".as_ref()).into(),
            umask: None,
            open_files: None,
            size: self.size(),
            colours,
            folder: folder.path().into(),
            max_recording_bytes: RECORDING_BYTES,
            await_desk: true,
            capture: false,
            stdin: None,
            suspends_desk,
            needs_folder: None,
            daemon: detached_daemon(&executable, &self.paths),
        };
        // Only among the sessions' sockets does a holder refuse the processes inside them, which could else type here.
        let socket = self.paths.sockets().join(format!("{:x}.relay", std::process::id()));
        let _ = std::fs::remove_file(&socket);
        let mut holder = Command::new(executable);
        holder.arg0(HOLDER_NAME).arg(&socket).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = holder.stderr(Stdio::null()).spawn().context("cannot start a holder for ssh")?;
        holder.stdin.take().context("the holder has no input")?.write_all(&holder::line(&spec))?;
        let started: Started =
            serde_json::from_slice(&holder.wait_with_output()?.stdout).context("the holder ended as it started")?;
        started.map_err(|why| anyhow!("{why}; install OpenSSH's client"))?;
        let mut link = Link::connect(&socket)?;
        link.send(&Instruction::Tether);
        Ok(link)
    }
}
