//! The settings that add sayso's hooks for one run.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    Places, Run,
    catalogue::flags::{self, LEAVE_OUT, USE_DETACH, USE_ONE_SHOT},
    seam::describe::{list, text},
};

/// About 23 days: the most that fits a JavaScript timer.
const APPROVAL_TIMEOUT_SECONDS: u32 = 2_000_000;
const REPORT_TIMEOUT_SECONDS: u32 = 30;
/// The first two turn hooks off, and the others take the conversation out of the terminal.
const UNSUPPORTED_FLAGS: [(&[&str], &str); 2] = [
    (&["--bare", "--safe-mode", "--cloud", "--desktop", "--environment", "--tmux"], LEAVE_OUT),
    (&["--bg", "--background"], USE_DETACH),
];

/// Refuses a run in which the hooks would not be called, or in which sayso would wait for an interface.
pub fn check(run: &Run) -> Result<()> {
    for variable in ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"] {
        ensure!(!run.has_on(variable), "{variable} would keep sayso's hooks out of Claude Code; unset it");
    }
    if !run.options.one_shot {
        flags::refuse("Claude Code", run.args, &[(&["-p", "--print"], USE_ONE_SHOT)])?;
    }
    flags::refuse("Claude Code", run.args, &UNSUPPORTED_FLAGS)
}

/// Claude Code reads only one `--settings`, so the user's own is merged with ours.
pub fn take_from_args(args: &[String], cwd: &Path) -> Result<(Value, Vec<String>)> {
    let (mut given, mut rest, mut args) = (None, Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--settings=") {
            Some(value) => given = Some(value),
            None if arg == "--settings" => given = Some(args.next().context("--settings needs a file or JSON")?),
            None => rest.push(arg.clone()),
        }
    }
    let text = match given.unwrap_or("{}") {
        inline if inline.trim_start().starts_with('{') => inline.to_string(),
        file => std::fs::read_to_string(cwd.join(file)).with_context(|| format!("cannot read --settings {file}"))?,
    };
    let settings: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).context("--settings is not JSON")?;
    let hooks_fit = settings["hooks"].is_object() || settings["hooks"].is_null();
    ensure!(settings.is_object() && hooks_fit, "--settings and its \"hooks\" must be JSON objects");
    Ok((settings, rest))
}

/// A fresh install starts in auto mode, where Claude Code judges tool calls itself.
pub fn why_no_approvals(run: &Run, given: &Value, args: &[String]) -> Option<String> {
    let project = run.places.cwd.join(".claude");
    let files = [
        project.join("settings.local.json"),
        project.join("settings.json"),
        run.home_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
    ];
    let saved = files.iter().filter_map(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
    let saved = [given.clone()].into_iter().chain(saved).find_map(|it: Value| text(&it["permissions"]["defaultMode"]));
    let skips = flags::has(args, &["--dangerously-skip-permissions"]).then_some("bypassPermissions");
    let (mode, fix) = match skips.or(flags::value(args, &["--permission-mode"])) {
        Some(mode) => (mode, ""),
        None => (saved.as_deref().unwrap_or("auto"), "; --ask turns them on"),
    };
    matches!(mode, "auto" | "bypassPermissions" | "dontAsk")
        .then(|| format!("Claude Code starts in {mode} mode, so few or no approvals will come{fix}"))
}

pub fn with_hooks(mut settings: Value, places: &Places) -> Result<Value> {
    let hook = format!("exec {}", places.hook_command("claude")?);
    for (event, flag, timeout) in [
        ("SessionStart", "", REPORT_TIMEOUT_SECONDS),
        ("PreToolUse", "", APPROVAL_TIMEOUT_SECONDS),
        ("PermissionRequest", " --wait", APPROVAL_TIMEOUT_SECONDS),
        ("PostToolUse", "", REPORT_TIMEOUT_SECONDS),
        ("PostToolUseFailure", "", REPORT_TIMEOUT_SECONDS),
        ("Stop", "", REPORT_TIMEOUT_SECONDS),
    ] {
        let ours = json!({"hooks": [{"type": "command", "command": format!("{hook}{flag}"), "timeout": timeout}]});
        settings["hooks"][event] = list(&settings["hooks"][event]).iter().cloned().chain([ours]).collect();
    }
    settings["disableAllHooks"] = false.into();
    Ok(settings)
}
