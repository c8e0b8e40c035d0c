//! Tells whether the user's settings let Hermes ask, and load sayso's plugin. They are only read.

use std::{fs, path::PathBuf};

use regex_lite::Regex;

use crate::{Run, catalogue::flags};

/// This finds `approvals.mode`, in a block of YAML or between braces.
const MODE: &str =
    r#"(?m)(?:^approvals:.*(?:\n(?:[ \t\r#].*)?)*?\n[ \t]+mode:|approvals"?:\s*\{[^}]*?\bmode"?:)[ \t]*["']?(\w+)"#;

/// This finds the switch that turns plugins off, in the `.env` file that Hermes reads by itself.
const SAFE_MODE: &str = r#"(?m)^[ \t]*(?:export\s+)?HERMES_SAFE_MODE\s*=\s*["']?(?i:1|true|yes|on)\b"#;

/// Under this runtime Codex runs the tools, and Hermes's hooks see none of them.
pub const CODEX_RUNTIME: &str = "codex_app_server";
pub const RUNS_TOOLS_ITSELF: &str = "its Codex runtime runs tools by itself";
const CHOOSES_RUNTIME: &str = r#"(?m)^[^#\n]*\bopenai_runtime"?:[ \t]*["']?codex_app_server"#;

pub fn why_no_approvals(run: &Run) -> Option<&'static str> {
    if run.has_on("HERMES_YOLO_MODE") || flags::has(run.args, &["--yolo"]) {
        return Some("Hermes starts in yolo mode, so no approvals will come");
    }
    let config = fs::read_to_string(profile(run).join("config.yaml")).unwrap_or_default();
    match mode(&config).as_deref() {
        _ if run.options.ask => None,
        Some("off" | "false" | "no") => {
            Some("Hermes's approvals.mode is off, so no approvals will come; --ask turns them on")
        }
        Some("smart") | None => {
            Some("Hermes lets a model approve commands, so few approvals will come; --ask turns them on")
        }
        Some(_) => None,
    }
}

pub fn why_no_hooks(run: &Run) -> Option<&'static str> {
    if run.options.tui || flags::has(run.args, &["--tui"]) {
        Some("its --tui loads no plugin")
    } else if run.options.screen_only {
        Some("only its screen is read")
    } else if fs::read_to_string(profile(run).join("config.yaml")).is_ok_and(|config| chooses_codex(&config)) {
        Some(RUNS_TOOLS_ITSELF)
    } else {
        let is_saved = |file: PathBuf| fs::read_to_string(file).is_ok_and(|text| sets_safe_mode(&text));
        (run.has_on("HERMES_SAFE_MODE") || is_saved(profile(run).join(".env")))
            .then_some("HERMES_SAFE_MODE keeps it from loading plugins")
    }
}

fn profile(run: &Run) -> PathBuf {
    let home = run.home_folder("HERMES_HOME", ".hermes");
    let active = fs::read_to_string(home.join("active_profile")).unwrap_or_default();
    match flags::value(run.args, &["-p", "--profile"]).unwrap_or(active.trim()) {
        "" | "default" => home,
        name => home.join("profiles").join(name),
    }
}

fn chooses_codex(config: &str) -> bool {
    Regex::new(CHOOSES_RUNTIME).is_ok_and(|choice| choice.is_match(config))
}

fn sets_safe_mode(dotenv: &str) -> bool {
    Regex::new(SAFE_MODE).is_ok_and(|switch| switch.is_match(dotenv.trim_start_matches('\u{feff}')))
}

fn mode(config: &str) -> Option<String> {
    Some(Regex::new(MODE).ok()?.captures(config.trim_start_matches('\u{feff}'))?.get(1)?.as_str().to_lowercase())
}

#[test]
fn the_mode_is_found_however_the_file_is_laid_out() {
    for config in [
        "approvals:\r\n  timeout: 5\r\n\r\n# mine\r\n  mode: 'Off'\r\n",
        "a: 1\napprovals: {cron_mode: deny, mode: off}",
        r#"{"approvals": {"mode": "off"}}"#,
    ] {
        assert_eq!(mode(config).as_deref(), Some("off"), "{config}");
    }
    assert_eq!(mode("approvals:\n  cron_mode: deny\nvoice:\n  mode: off\n"), None);
}

#[test]
fn the_codex_runtime_is_found_unless_it_is_a_comment() {
    assert!(chooses_codex("model:\n  openai_runtime: 'codex_app_server'\n"));
    assert!(!chooses_codex("model:\n  # openai_runtime: codex_app_server\n  openai_runtime: auto\n"));
}

#[test]
fn safe_mode_is_found_however_it_is_saved() {
    assert!(
        ["\u{feff}HERMES_SAFE_MODE=1\r\n", "A=1\nexport HERMES_SAFE_MODE = 'True'"].into_iter().all(sets_safe_mode)
    );
    assert!(!["# HERMES_SAFE_MODE=1", "HERMES_SAFE_MODE=0"].into_iter().any(sets_safe_mode));
}
