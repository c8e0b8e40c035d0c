//! The hook scripts that sayso puts beside the user's own.
//!
//! Cline kills a hook after 120 s, ignores whatever it printed, and runs the call. sayso's hook gives up earlier, but
//! not if it was stopped or starved meanwhile. So two scripts run before each call. The first asks sayso and saves the
//! verdict. The second, whose own 120 s begin only then, repeats that verdict, and refuses the call if there is none.

use std::{
    fs,
    io::Write,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::json;

use crate::Places;

/// sayso refuses a held call after this long, so that the model hears why before Cline's limit ends the hook.
const DECISION_SECONDS: u32 = 110;
/// A call waits this often, for this long each time, while a dialog that is out of date is being dismissed.
const MAX_HOLD_WAITS: u32 = 200;
const HOLD_WAIT_SECONDS: f32 = 0.05;
/// Cline runs the hooks for one event in this order of their endings.
const ENDINGS: [&str; 4] = ["", ".bash", ".sh", ".zsh"];
/// The first script's form of a refusal. Cline would give the model the words of both scripts.
const EMPTIED: &str = r#"{"overrideInput": {"refused_by_sayso": ""}}"#;
const NO_VERDICT: &str = r#"{"cancel": true, "errorMessage": "sayso could not check this call, so it did not run"}"#;

/// This file names the folder that the scripts report. The scripts of an earlier release report none.
fn folder_file(places: &Places) -> PathBuf {
    places.folder.join("cline-folder")
}

/// Gives the folder that the scripts report for a conversation that runs in `cwd`.
pub fn reported_folder(places: &Places, cwd: &Path) -> Option<PathBuf> {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    let folder = PathBuf::from(fs::read_to_string(folder_file(places)).ok()?);
    (identity(&folder)? == identity(cwd)?).then_some(folder)
}

fn hold_file(places: &Places) -> PathBuf {
    places.folder.join("cline-hold")
}

/// Has the scripts hold each call back for a few seconds at most, or lets the calls go on.
pub fn hold_calls(places: &Places, holds: bool) {
    let _ = if holds { fs::write(hold_file(places), "") } else { fs::remove_file(hold_file(places)) };
}

/// With `notes`, a folder, they leave a note there about each call for sayso's plugin.
pub fn install(hooks: &Path, places: &Places, notes: Option<&Path>) -> Result<()> {
    let (folder, verdicts) = (places.cwd.to_string_lossy(), places.folder.join("cline-verdicts"));
    fs::create_dir_all(&verdicts)?;
    fs::write(folder_file(places), &*folder)?;
    // Cline's payload names only the repository's root, but it starts a hook in the folder in which calls run.
    let ask = format!(
        "[ . -ef {} ] && folder={} || folder=null\n\
         ask() {{ printf '{{\"folder\":%s,\"hook\":%s}}' \"$folder\" \"$payload\" | {} \"$@\"; }}\n",
        shlex::try_quote(&folder)?,
        shlex::try_quote(&json!(folder).to_string())?,
        places.hook_command("cline")?,
    );
    // Both scripts get the same payload, and subagents' calls may be checked at the same time.
    let saved = format!(
        "saved={}/$(printf %s \"$payload\" | command -p cksum)\n",
        shlex::try_quote(&verdicts.to_string_lossy())?
    );
    let note = match notes {
        Some(notes) => format!(
            "printf '{{\"folder\":%s,\"hook\":%s,\"verdict\":%s}}' \"$folder\" \"$payload\" \"${{verdict:-null}}\" > {}/$$\n",
            shlex::try_quote(&notes.to_string_lossy())?
        ),
        None => String::new(),
    };
    // A daemon that dies leaves the hold in place, so the wait has an end.
    let wait = format!(
        "hold={}; waits=0\n\
         while [ -e \"$hold\" ]; do\n\
         [ $((waits += 1)) -le {MAX_HOLD_WAITS} ] || {{ command -p rm -f \"$hold\"; break; }}\n\
         command -p sleep {HOLD_WAIT_SECONDS}\n\
         done\n",
        shlex::try_quote(&hold_file(places).to_string_lossy())?
    );
    let decide = format!(
        "{ask}{saved}verdict=$(ask --limit {DECISION_SECONDS}s) || verdict='{NO_VERDICT}'\n\
         printf '%s\\n' \"$verdict\" > \"$saved\"\n\
         {note}case $verdict in *'\"overrideInput\":'*) verdict='{EMPTIED}' ;; esac\n\
         printf %s \"$verdict\"\n"
    );
    // A verdict is one line, and `read` fails on one that was cut short.
    let confirm = format!(
        "{wait}{saved}IFS= read -r verdict < \"$saved\" || verdict='{NO_VERDICT}'\n\
         printf %s \"$verdict\"\n\
         command -p rm -f \"$saved\"\n"
    );
    add(hooks, "PreToolUse", &[decide, confirm])?;
    add(hooks, "PostToolUse", &[format!("{ask}ask\n")])
}

/// Writes scripts that run in this order, under the last names that the user's own hooks leave free.
fn add(hooks: &Path, event: &str, scripts: &[String]) -> Result<()> {
    let paths = ENDINGS.iter().rev().map(|ending| hooks.join(format!("{event}{ending}")));
    let mut free = paths.filter(|path| path.symlink_metadata().is_err());
    for script in scripts.iter().rev() {
        let path = free.next();
        let path =
            path.with_context(|| format!("Cline's hooks leave no name for sayso's {event} hook; join two of them"))?;
        let mut file = fs::OpenOptions::new().write(true).create_new(true).mode(0o700).open(path)?;
        write!(file, "#!/bin/sh\npayload=$(command -p cat)\n{script}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use serde_json::Value;

    use super::*;

    /// Installs the scripts with `sh` for sayso, so that the file `hook` in the work folder stands in for the hook.
    fn installed(root: &Path, hook: &str) -> Places {
        let cwd = root.join("it's \"here\"");
        fs::create_dir_all(&cwd).and_then(|()| fs::write(cwd.join("hook"), hook)).unwrap();
        let places = Places {
            cwd,
            folder: root.into(),
            server_socket: root.into(),
            daemon_socket: root.into(),
            config_file: root.into(),
            sayso: "sh".into(),
            ..Places::default()
        };
        install(root, &places, None).unwrap();
        places
    }

    fn run(places: &Places, ending: &str, payload: &str) -> String {
        let mut command = Command::new("sh");
        command.arg(places.folder.join(format!("PreToolUse{ending}"))).current_dir(&places.cwd);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
    }

    #[test]
    fn a_verdict_is_repeated_once_and_only_for_its_own_call() {
        let root = tempfile::tempdir().unwrap();
        let places = installed(root.path(), "cat");
        let verdict = run(&places, ".sh", r#""a\\n%s""#);
        assert_eq!(serde_json::from_str::<Value>(&verdict).unwrap(), json!({"folder": places.cwd, "hook": "a\\n%s"}));
        assert_eq!(run(&places, ".zsh", "2"), NO_VERDICT);
        assert_eq!(run(&places, ".zsh", r#""a\\n%s""#), verdict);
        assert_eq!(run(&places, ".zsh", r#""a\\n%s""#), NO_VERDICT);
    }

    #[test]
    fn both_scripts_refuse_and_only_one_says_why() {
        let (root, verdict) = (tempfile::tempdir().unwrap(), r#"{"context":"no","overrideInput":{}}"#);
        let places = installed(root.path(), &format!("echo '{verdict}'"));
        assert_eq!([".sh", ".zsh"].map(|ending| run(&places, ending, "1")), [EMPTIED, verdict]);
        assert!(EMPTIED.contains(super::super::hooks::REFUSED));
    }

    #[test]
    fn silence_passes_a_call_and_a_failed_hook_refuses_it() {
        for (hook, verdict) in [("exit 0", ""), ("exit 127", NO_VERDICT)] {
            let root = tempfile::tempdir().unwrap();
            let places = installed(root.path(), hook);
            assert_eq!([".sh", ".zsh"].map(|ending| run(&places, ending, "1")), [verdict; 2]);
        }
    }
}
