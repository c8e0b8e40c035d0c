//! Arguments, variables and settings of the user's that would leave sayso without approvals.

use std::{collections::BTreeMap, fs};

use sayso_protocol::RunOptions;

use crate::{Catalogue, Places, Run};

/// The refusal or the warning. A word is `NAME=VALUE` for a variable, `FILE<TEXT` for a file, and else an argument.
pub fn launch(agent: &str, ask: bool, words: &[&str]) -> Result<String, String> {
    let home = tempfile::tempdir().unwrap();
    let (mut args, mut env) = (Vec::new(), BTreeMap::from([("HOME".into(), home.path().display().to_string())]));
    for word in words {
        match (word.split_once('<'), word.split_once('=')) {
            (Some((file, text)), _) => {
                let file = home.path().join(file);
                fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap();
            }
            (_, Some((name, value))) if !word.starts_with('-') => drop(env.insert(name.into(), value.into())),
            _ => args.push(word.to_string()),
        }
    }
    let path = || home.path().to_path_buf();
    let places = Places {
        cwd: path(),
        folder: path(),
        server_socket: path(),
        daemon_socket: path(),
        config_file: path(),
        sayso: path(),
        ..Places::default()
    };
    let options = &RunOptions { ask, ..RunOptions::default() };
    let run = Run {
        prompt: None,
        args: &args,
        options,
        resumes: false,
        upstream_id: None,
        needs_gate: false,
        env: &env,
        places: &places,
    };
    let launch = Catalogue::built_in().get(agent).unwrap().launch(&run);
    launch.map(|launch| launch.warning.unwrap_or_default()).map_err(|error| error.to_string())
}

#[test]
fn what_would_cut_sayso_off_is_refused_with_the_fix() {
    for (agent, word, fix) in [
        ("claude", "--bare", "leave it out"),
        ("claude", "-p", "--one-shot"),
        ("claude", "CLAUDE_CODE_SAFE_MODE=1", "unset it"),
        ("codex", "--add-dir=/a", "writable_roots"),
        ("gemini", "--prompt=hi", "--one-shot"),
        ("opencode", "--auto", "--yolo to sayso"),
        ("cline", "CLINE_SESSION_BACKEND_MODE=Local", "unset it"),
        ("hermes", "--safe-mode", "leave it out"),
        ("aider", ".aider.conf.yml<yes-always: true # mine", "remove that"),
        ("aider", ".env<export AIDER_YES_ALWAYS='1'", "remove that"),
    ] {
        let launched = launch(agent, true, &[word]);
        assert!(launched.as_ref().is_err_and(|why| why.contains(fix)), "{agent} {word}: {launched:?}");
    }
}

#[test]
fn what_skips_approvals_gets_a_warning_and_nothing_else_does() {
    let profile = [".hermes/active_profile<a\n", ".hermes/profiles/a/config.yaml<approvals:\n  mode: manual"];
    for (agent, words, warns) in [
        ("claude", &["--permission-mode=dontAsk"][..], true),
        ("claude", &["--permission-mode", "plan"], false),
        ("codex", &["-anever"], true),
        ("codex", &[], false),
        ("hermes", &[], true),
        ("hermes", &profile, false),
        ("aider", &["AIDER_YES_ALWAYS=true"], true),
        ("aider", &[".aider.conf.yml<#yes-always: true\nyes-always: false"], false),
    ] {
        assert_eq!(!launch(agent, false, words).unwrap().is_empty(), warns, "{agent} {words:?}");
    }
}
