//! The command that prepares a new worktree. It runs in the session's terminal, and then gives way to the agent.

use std::path::{Path, PathBuf};

use anyhow::Context;
use sayso_protocol::holder::Program;

/// It lies in the session's folder until the setup has succeeded, and holds the first prompt until then.
const DUE: &str = "setup-due";
/// Its arguments are the command, the worktree, the file above, and the agent with its own.
const SCRIPT: &str = r#"
printf 'sayso: setting up the worktree: %s\n' "$1" >&2
(cd "$2" && exec /bin/sh -c "$1") </dev/tty >&2 || {
    code=$?
    echo "sayso: the setup failed with exit code $code, so nothing else was started" >&2
    exit $code
}
/bin/rm -f "$3"
shift 3
exec "$@""#;
pub const RUNNING: &str = "its worktree is being set up";
pub const FAILED: &str = "the setup of its worktree failed, so it never started; \"sayso logs\" shows why. \
    Mend that or \"setup\" under [worktree], and resume it";

pub struct Setup(PathBuf);

impl Setup {
    pub fn of(session_folder: &Path) -> Self {
        Self(session_folder.join(DUE))
    }

    pub fn is_due(&self) -> bool {
        self.0.exists()
    }

    /// Gives the prompt that the agent never got, because its setup did not finish.
    pub fn waiting_prompt(&self) -> Option<String> {
        std::fs::read_to_string(&self.0).ok().filter(|prompt| !prompt.is_empty())
    }

    /// Gives the program that runs the command in the worktree, and then the agent. With no command, nothing is due.
    pub fn before(
        &self,
        agent: Program,
        command: Option<&str>,
        worktree: &str,
        prompt: Option<&str>,
    ) -> anyhow::Result<Program> {
        let Some(command) = command.filter(|command| !command.trim().is_empty()) else {
            let _ = std::fs::remove_file(&self.0);
            return Ok(agent);
        };
        std::fs::write(&self.0, prompt.unwrap_or_default()).context("cannot write to the session's folder")?;
        let first =
            ["-c", SCRIPT, "sayso-setup", command, worktree, &self.0.to_string_lossy(), &agent.path.to_string_lossy()]
                .map(String::from);
        Ok(Program { path: "/bin/sh".into(), args: first.into_iter().chain(agent.args).collect(), env: agent.env })
    }
}
