//! The flags that add sayso's hooks for one run, and what the server says of how hooks are doing.

use std::{collections::VecDeque, path::PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    Run,
    seam::describe::{list, text},
};

/// A call may be held until a person answers.
const TIMEOUT_SECONDS: u32 = 2_000_000;
/// Codex runs a call whose hook is missing or has crashed. Only the exit status 2, with a reason, stops it.
const RUN_OR_REFUSE: &str =
    r#""$@" || { echo "This call is refused, because the hook of sayso failed." >&2; exit 2; }"#;
const KEPT_RUNS: usize = 256;

/// Gives the flags that add the hooks, and that trust those alone.
pub fn flags(run: &Run) -> Result<Vec<String>> {
    let report = run.places.hook_command("codex")?;
    // Codex gives the line to the user's shell, which need not be a POSIX one.
    let guarded = format!("exec /bin/sh -c '{RUN_OR_REFUSE}' sh {report}");
    let gate = if run.options.observe { &report } else { &guarded };
    let (mut settings, mut states) = (Vec::new(), Vec::new());
    for (event, name, command) in [
        ("PreToolUse", "pre_tool_use", gate),
        ("PostToolUse", "post_tool_use", &report),
        ("UserPromptSubmit", "user_prompt_submit", &format!("{report} --asides-only")),
    ] {
        // Only the gate is of use without a session, and Codex prints a line for each hook that it runs.
        if run.is_sessionless() && event != "PreToolUse" {
            continue;
        }
        // A JSON string is also a TOML string.
        let command = json!(command);
        settings.push(format!(
            r#"hooks.{event}=[{{hooks=[{{type="command",command={command},timeout={TIMEOUT_SECONDS}}}]}}]"#
        ));
        let hashed = format!(
            r#"{{"event_name":"{name}","hooks":[{{"async":false,"command":{command},"timeout":{TIMEOUT_SECONDS},"type":"command"}}]}}"#
        );
        let hash = hex::encode(Sha256::digest(hashed));
        states.push(format!(
            r#""/<session-flags>/config.toml:{name}:0:0"={{enabled=true,trusted_hash="sha256:{hash}"}}"#
        ));
    }
    settings.push(format!("hooks.state={{{}}}", states.join(",")));
    // The switch is fixed for the run, so that an edit to a settings file cannot turn the gate off unseen.
    settings.push("features.hooks=true".into());
    Ok(settings.into_iter().flat_map(|setting| ["--config".into(), setting]).collect())
}

/// What the server has said of the hooks that come before a call, both sayso's and the user's.
#[derive(Default)]
pub struct Hooks {
    /// Those that Codex will run, if it has listed them.
    listed: Option<Vec<Value>>,
    /// Oldest first.
    runs: VecDeque<HookRun>,
}

struct HookRun {
    /// It ends in the id of the call.
    id: String,
    turn: Value,
    is_ours: bool,
    /// Why it failed, in which case Codex went on without it.
    failure: Option<String>,
}

impl Hooks {
    /// Takes the result of `hooks/list`.
    pub fn take_list(&mut self, result: &Value) {
        let will_run = |hook: &&Value| {
            let is_trusted = !matches!(hook["trustStatus"].as_str(), Some("untrusted" | "modified"));
            hook["eventName"] == "preToolUse" && hook["enabled"] != false && is_trusted
        };
        let hooks = result["data"][0]["hooks"].as_array();
        self.listed = hooks.map(|hooks| hooks.iter().filter(will_run).cloned().collect());
    }

    /// Takes the parameters of `hook/completed`.
    pub fn take_run(&mut self, params: &Value) {
        let run = &params["run"];
        let Some(id) = text(&run["id"]).filter(|_| run["eventName"] == "preToolUse") else { return };
        let said = || list(&run["entries"]).iter().find_map(|entry| text(&entry["text"])).unwrap_or_default();
        let (is_ours, failure) = (run["source"] == "sessionFlags", (run["status"] == "failed").then(said));
        self.runs.drain(..self.runs.len().saturating_sub(KEPT_RUNS));
        self.runs.push_back(HookRun { id, turn: params["turnId"].clone(), is_ours, failure });
    }

    /// Says why calls do not reach the gate.
    pub fn fault(&self) -> Option<String> {
        match self.listed.as_ref().map(|hooks| hooks.iter().find_map(our_program)) {
            Some(None) => Some("Codex's settings keep sayso's hook from running".into()),
            Some(Some(program)) if !program.exists() => {
                Some(format!("its hooks run {}, which is gone", program.display()))
            }
            _ => Some(format!("sayso's hook failed: {}", self.runs.iter().rfind(|run| run.is_ours)?.failure.as_ref()?)),
        }
    }

    /// Says why a hook of the user's may want a person to decide. Codex reports a hook that asks as one that failed.
    /// It names a patch's hooks by another id than the patch, so any failure in the turn counts.
    pub fn why_they_insist(&self, turn: &Value, call: &Value) -> Option<&'static str> {
        if self.runs.iter().any(|run| !run.is_ours && run.turn == *turn && run.failure.is_some()) {
            return Some("one of your own hooks asked, or failed");
        }
        let may_have_own = self.listed.as_ref().is_none_or(|hooks| hooks.iter().any(|it| our_program(it).is_none()));
        let was_heard = call.as_str().is_some_and(|call| self.runs.iter().any(|run| run.id.ends_with(call)));
        (may_have_own && !was_heard).then_some("one of your own hooks may have asked")
    }
}

/// Gives the program that a listed hook runs, if the hook is sayso's.
fn our_program(hook: &Value) -> Option<PathBuf> {
    let words = shlex::split(hook["command"].as_str().filter(|_| hook["source"] == "sessionFlags")?)?;
    words.windows(4).find(|words| words[1..] == ["hook", "--agent", "codex"]).map(|words| words[0].as_str().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: (&str, &str) = ("sessionFlags", "/bin/sh hook --agent codex");

    fn listing(hooks: &[(&str, &str)]) -> Hooks {
        let hook = |(source, command): &_| json!({"eventName": "preToolUse", "source": source, "command": command});
        let mut known = Hooks::default();
        known.take_list(&json!({"data": [{"hooks": hooks.iter().map(hook).collect::<Value>()}]}));
        known
    }

    fn run(source: &str, status: &str) -> Value {
        json!({"turnId": "u", "run": {"id": "0:a", "eventName": "preToolUse", "source": source, "status": status}})
    }

    #[test]
    fn a_hook_that_is_off_gone_or_failing_is_a_fault() {
        for hooks in [&[][..], &[("sessionFlags", "true")], &[("sessionFlags", "/no/sayso hook --agent codex")]] {
            assert!(listing(hooks).fault().is_some(), "{hooks:?}");
        }
        let mut hooks = listing(&[OURS]);
        for (source, status, is_fault) in
            [("user", "failed", false), ("sessionFlags", "failed", true), ("sessionFlags", "blocked", false)]
        {
            hooks.take_run(&run(source, status));
            assert_eq!(hooks.fault().is_some(), is_fault);
        }
    }

    #[test]
    fn the_users_hooks_insist_unless_they_were_heard_to_pass_the_call() {
        let insist = |hooks: &Hooks| hooks.why_they_insist(&json!("u"), &json!("a")).is_some();
        assert!(!insist(&listing(&[OURS])));
        let mut hooks = listing(&[OURS, ("user", "check")]);
        assert!(insist(&hooks));
        hooks.take_run(&run("user", "completed"));
        assert!(!insist(&hooks));
        hooks.take_run(&run("user", "failed"));
        assert!(insist(&hooks));
    }
}
