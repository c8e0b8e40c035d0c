//! The hooks that sayso adds for one run, and how a daemon can tell that they do not work.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use sayso_protocol::RunOptions;
use serde_json::{Value, json};

use super::settings;
use crate::{Activity, Run, seam::describe::list, transcript::followed};

/// About 23 days: the most that fits a JavaScript timer.
const APPROVAL_TIMEOUT_SECONDS: u32 = 2_000_000;
const REPORT_TIMEOUT_SECONDS: u32 = 30;
/// Claude Code runs a call whose hook is missing or has crashed. Only the exit status 2 stops it.
const OR_REFUSE: &str = r#"|| { echo "This call is refused, because sayso's hook failed." >&2; exit 2; }"#;
/// The first hook makes this file in the session's folder, so that any later daemon knows that hooks run.
const STARTED_FILE: &str = "hooks-started";
/// How long after Claude Code is ready its first hook may still be on its way.
const FIRST_HOOK_DUE: Duration = Duration::from_secs(5);
/// The same from the start of a one-shot run, which does not report that it is ready.
const FIRST_ONE_SHOT_HOOK_DUE: Duration = Duration::from_secs(20);

/// Adds sayso's hooks after any that the settings have.
pub fn add(settings: &mut Value, run: &Run) -> Result<()> {
    let (hook, started) = (run.places.hook_command("claude")?, run.places.folder.join(STARTED_FILE));
    // A resumed session has the file of its last run.
    let _ = std::fs::remove_file(&started);
    let report = format!("exec {hook}");
    let first = format!("true > {}; {report}", shlex::try_quote(&started.to_string_lossy())?);
    // This one needs no daemon, so no change of conversation is missed.
    let note = run.places.folder.join(followed::NOTE);
    let follow = format!(r#"printf '%s\n' "$(cat)" >> {}"#, shlex::try_quote(&note.to_string_lossy())?);
    let gate = if run.options.observe { report.clone() } else { format!("{hook} {OR_REFUSE}") };
    for (event, command, timeout) in [
        ("SessionStart", &follow, REPORT_TIMEOUT_SECONDS),
        ("SessionStart", &first, REPORT_TIMEOUT_SECONDS),
        ("UserPromptSubmit", &format!("{report} --asides-only"), REPORT_TIMEOUT_SECONDS),
        ("PreToolUse", &gate, APPROVAL_TIMEOUT_SECONDS),
        ("PermissionRequest", &format!("{report} --wait"), APPROVAL_TIMEOUT_SECONDS),
        ("PostToolUse", &report, REPORT_TIMEOUT_SECONDS),
        ("PostToolUseFailure", &report, REPORT_TIMEOUT_SECONDS),
        ("Stop", &report, REPORT_TIMEOUT_SECONDS),
    ] {
        // Only the gate is of use without a session, and Claude Code's JSON output tells of the others.
        if run.is_sessionless() && event != "PreToolUse" {
            continue;
        }
        let ours = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        settings["hooks"][event] = list(&settings["hooks"][event]).iter().cloned().chain([ours]).collect();
    }
    Ok(())
}

/// Watches whether the hooks of a running session work.
pub struct HookWatch {
    /// The program that the hooks run. An upgrade may take it away from a session that an older sayso started.
    program: Option<PathBuf>,
    /// The file that the first hook has yet to make. The hooks of an older sayso make none.
    awaited: Option<PathBuf>,
    due: Option<Instant>,
    /// Its hooks make no file, and managed settings forbid them.
    is_forbidden: bool,
}

impl HookWatch {
    pub fn new(session_folder: &Path, options: &RunOptions) -> Self {
        let settings = settings::read(&session_folder.join(settings::FILE));
        let command = |event: &str| list(&settings["hooks"][event]).last()?["hooks"][0]["command"].as_str();
        let program = command("Stop").and_then(shlex::split).and_then(|words| words.get(1).map(PathBuf::from));
        let makes_file = command("SessionStart").is_some_and(|command| command.contains(STARTED_FILE));
        let due = options.one_shot.then(|| Instant::now() + FIRST_ONE_SHOT_HOOK_DUE);
        let is_forbidden = !makes_file && settings::forbid_hooks(&settings::read_managed());
        Self { program, awaited: makes_file.then(|| session_folder.join(STARTED_FILE)), due, is_forbidden }
    }

    /// Says why calls do not reach the gate.
    pub fn fault(&mut self, activity: Option<&Activity>, now: Instant) -> Option<String> {
        if let Some(program) = self.program.as_ref().filter(|program| !program.exists()) {
            return Some(format!("its hooks run {}, which is gone", program.display()));
        }
        if self.is_forbidden {
            return Some(settings::FORBIDDEN.into());
        }
        self.awaited.take_if(|file| file.exists());
        if matches!(activity, Some(Activity::Idle | Activity::Working)) {
            self.due.get_or_insert(now + FIRST_HOOK_DUE);
        }
        let overdue = self.awaited.is_some() && self.due.is_some_and(|due| due <= now);
        overdue.then(|| "Claude Code has not run sayso's hooks, which its managed settings may forbid".into())
    }

    /// Says whether time alone may yet show a fault.
    pub fn is_unsettled(&self, now: Instant) -> bool {
        self.awaited.is_some() && self.due.is_some_and(|due| now < due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watch(folder: &Path, first: &str, program: &str) -> HookWatch {
        let hook = |command: &str| json!([{"hooks": [{"command": command}]}]);
        let hooks = json!({"SessionStart": hook(first), "Stop": hook(&format!("exec {program} hook"))});
        std::fs::write(folder.join(settings::FILE), json!({"hooks": hooks}).to_string()).unwrap();
        HookWatch::new(folder, &Default::default())
    }

    #[test]
    fn a_first_hook_that_never_comes_is_a_fault_once_the_agent_is_ready() {
        let (folder, start) = (tempfile::tempdir().unwrap(), Instant::now());
        let mut watch = watch(folder.path(), STARTED_FILE, "/bin/sh");
        let mut is_faulty = |activity, waits| watch.fault(Some(&activity), start + FIRST_HOOK_DUE * waits).is_some();
        assert!(!is_faulty(Activity::Blocked("trust".into()), 0) && !is_faulty(Activity::Idle, 9));
        assert!(is_faulty(Activity::Idle, 10));
        std::fs::write(folder.path().join(STARTED_FILE), "").unwrap();
        assert!(!is_faulty(Activity::Idle, 11));
    }

    #[test]
    fn a_session_of_an_older_sayso_has_a_fault_only_if_that_program_is_gone() {
        let (folder, start) = (tempfile::tempdir().unwrap(), Instant::now());
        for (program, is_gone) in [("/bin/sh", false), ("'/no such/sayso'", true)] {
            let mut watch = watch(folder.path(), "exec sayso hook", program);
            watch.fault(Some(&Activity::Idle), start);
            assert_eq!(watch.fault(None, start + FIRST_HOOK_DUE).is_some(), is_gone);
        }
    }
}
