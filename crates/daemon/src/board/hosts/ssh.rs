//! The command line for OpenSSH, and what its failures mean.

use std::{path::Path, process::Command};

use sayso_protocol::{HostSettings, Refusal, limits::MAX_NAME_CHARS, text::shortened};

const MAX_COMPLAINT_CHARS: usize = 400;

/// ssh keeps the first value that it gets, so these hold whatever the user's config says. Nothing that is forwarded
/// may give the host a way back, and no master socket may offer the link to other processes.
const ALWAYS: [&str; 9] = [
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
];

/// Tells the host's sayso that its terminal is another desk's, which has the prefix and the banner. It is a variable
/// because an older sayso would refuse a flag.
pub const RELAYED_VARIABLE: &str = "SAYSO_RELAYED";

#[derive(Clone, Copy)]
pub enum SshUse {
    /// Nobody is there to be asked for a password.
    Pipe,
    Terminal,
}

pub fn check(host: &HostSettings) -> Result<(), Refusal> {
    let made_of = |text: &str, marks: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let problem = if !made_of(&host.name, "._-")
        || host.name.len() > MAX_NAME_CHARS
        || host.name.starts_with(['.', '-'])
    {
        format!(
            "a host's name has 1 to {MAX_NAME_CHARS} letters, digits, \".\", \"_\" or \"-\", and starts with no mark"
        )
    } else if !made_of(&host.target, "._-@:/[]%+") || host.target.starts_with('-') || host.target.contains("@-") {
        "write the target as HOST, USER@HOST or ssh://USER@HOST:PORT, and put ssh's options after \"--\"".into()
    } else if host.ssh_options.first().is_some_and(|first| !first.starts_with('-')) {
        "only ssh's options go after \"--\", such as -F FILE".into()
    } else if host.sayso.as_ref().is_some_and(|path| path.is_empty() || path.starts_with('-')) {
        "give the path of sayso on that machine, such as /usr/local/bin/sayso".into()
    } else {
        return Ok(());
    };
    Err(Refusal::bad_request(problem))
}

/// Runs the host's sayso with these arguments.
pub fn ssh_command(host: &HostSettings, purpose: SshUse, args: &[&str]) -> Result<Command, Refusal> {
    // Quoting hides a tilde from the host's shell, which starts in the home folder anyway.
    let sayso = sayso(host).strip_prefix("~/").map_or_else(|| sayso(host).into(), |rest| format!("./{rest}"));
    let words = [sayso.as_str()].into_iter().chain(args.iter().copied());
    let remote = shlex::try_join(words).map_err(|_| Refusal::bad_request("an argument holds a NUL; remove it"))?;
    let remote = match purpose {
        SshUse::Pipe => remote,
        SshUse::Terminal => format!("env {RELAYED_VARIABLE}=1 {remote}"),
    };
    let mut ssh = Command::new("ssh");
    match purpose {
        SshUse::Pipe => ssh.args(["-T", "-o", "BatchMode=yes"]),
        SshUse::Terminal => ssh.args(["-t", "-e", "none", "-o", "LogLevel=ERROR"]),
    };
    ssh.args(ALWAYS.iter().flat_map(|option| ["-o", option]));
    ssh.args(&host.ssh_options).args(["--", &host.target, &remote]);
    ssh.current_dir(host.cwd.as_deref().filter(|cwd| Path::new(cwd).is_dir()).unwrap_or("/"));
    Ok(ssh)
}

/// Why ssh ended, from its exit code and the end of its error output.
pub fn ssh_failure(host: &HostSettings, code: Option<i32>, complaint: &str) -> String {
    let last_lines: Vec<_> = complaint.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take(2).collect();
    let said = shortened(&last_lines.into_iter().rev().collect::<Vec<_>>().join(" "), MAX_COMPLAINT_CHARS);
    match code {
        Some(126 | 127) => format!(
            "sayso is missing on {}: its shell cannot run \"{}\"; install it there, or give its path with --sayso",
            host.target,
            sayso(host)
        ),
        Some(2) if complaint.contains("unrecognized subcommand") => {
            format!("the version of sayso on {} is too old to be a host; upgrade it", host.target)
        }
        _ if said.is_empty() => "the link was closed".into(),
        _ => said,
    }
}

fn sayso(host: &HostSettings) -> &str {
    host.sayso.as_deref().unwrap_or("sayso")
}
