//! Running git to change something, with the user's hooks and signing.
//!
//! Nobody is there to answer a prompt, so git gets no terminal and no window. It writes to a file and outlives the
//! daemon, so that a daemon that is killed leaves nothing half done.

use std::{
    io::{Read, Seek, SeekFrom},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use sayso_protocol::{ErrorCode, Refusal};
use sayso_system::process::{Leader, lead_session};
use tokio::process::Command;

use super::Git;

/// A hook may run a whole test suite.
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
/// How much of the end of the output an error quotes.
const QUOTED_BYTES: u64 = 3500;
const NO_PROMPTS: [(&str, &str); 4] =
    [("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", ":"), ("SSH_ASKPASS_REQUIRE", "never"), ("GCM_INTERACTIVE", "never")];
const WAYS_TO_PROMPT: [&str; 3] = ["GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY"];
const SIGNS_OF_A_PROMPT: [&str; 4] = ["passphrase", "failed to sign", "terminal prompts disabled", "(publickey"];
const UNLOCK: &str = "sayso cannot ask for a passphrase or a password; \
    unlock the key in ssh-agent or gpg-agent, or set up a credential helper";

impl Git {
    pub async fn act(&self, args: &[&str]) -> Result<()> {
        self.run_script(r#"git "$@""#, args).await
    }

    /// Runs a shell script in which `git` is this git. An error quotes what it and its hooks printed.
    pub async fn run_script(&self, script: &str, args: &[&str]) -> Result<()> {
        let options = shlex::try_join(self.options.iter().map(String::as_str))?;
        let script = format!("git() {{ command git {options} \"$@\"; }}\n{script}");
        let mut output = tempfile::tempfile()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &script, "sayso"]).args(args).current_dir(&self.folder).env_clear();
        shell.envs(self.env.iter().filter(|(name, _)| !WAYS_TO_PROMPT.iter().any(|way| name == way))).envs(NO_PROMPTS);
        shell.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        lead_session(shell.as_std_mut(), Leader::Independent, None);
        let mut child = shell.spawn().with_context(|| format!("cannot run git in {}", self.folder.display()))?;
        let ended = tokio::time::timeout(TIME_LIMIT, child.wait()).await.ok().transpose()?;
        if ended.is_some_and(|status| status.success()) {
            return Ok(());
        }
        let mut end = Vec::new();
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(QUOTED_BYTES)))?;
        output.take(QUOTED_BYTES).read_to_end(&mut end)?;
        let said = String::from_utf8_lossy(&end).trim().to_string();
        if let Some(leader) = child.id().and_then(|pid| Pid::from_raw(pid as i32)) {
            kill_process_group(leader, Signal::TERM)?;
            let message = format!("git or a hook took more than {} minutes:\n{said}", TIME_LIMIT.as_secs() / 60);
            bail!(Refusal::new(ErrorCode::Timeout, message));
        }
        match said {
            _ if said.is_empty() => bail!("git or one of its hooks failed without a word"),
            _ if SIGNS_OF_A_PROMPT.iter().any(|sign| said.contains(sign)) => bail!("{said}\n{UNLOCK}"),
            _ => bail!("{said}"),
        }
    }
}
