//! Sharing Codex's arguments out between its interface and its server.

use anyhow::Result;
use regex_lite::Regex;

use crate::{
    Run,
    catalogue::flags::{self, LEAVE_OUT},
};

/// They configure the server as much as the interface.
const SHARED: [&str; 4] = ["-c", "--config", "--enable", "--disable"];
const POLICY: [&str; 2] = ["-a", "--ask-for-approval"];
const SANDBOX: [&str; 2] = ["-s", "--sandbox"];
const BYPASS: [&str; 2] = ["--yolo", "--dangerously-bypass-approvals-and-sandbox"];
/// The interface takes none of them together with a server.
const UNSUPPORTED: [(&[&str], &str); 3] = [
    (&["--remote", "--cloud", "--no-daemon"], LEAVE_OUT),
    (&["--worktree"], "give --worktree to sayso, before \"--\""),
    (&["--add-dir"], "list the folder in Codex's setting sandbox_workspace_write.writable_roots"),
];

/// With each value that matters here as a word of its own, where it came as `--flag=value` or `-fvalue`.
pub fn spelled_out(args: &[String]) -> Vec<String> {
    let split = |arg: &String| {
        let attached = [&SHARED[..], &POLICY, &SANDBOX, &["-C"]].concat().into_iter().find_map(|flag| {
            let rest = arg.strip_prefix(flag).filter(|rest| !rest.is_empty())?;
            let value = rest.strip_prefix('=').or((!flag.starts_with("--")).then_some(rest))?;
            Some(vec![flag.into(), value.into()])
        });
        attached.unwrap_or_else(|| vec![arg.clone()])
    };
    args.iter().flat_map(split).collect()
}

pub fn check(args: &[String]) -> Result<()> {
    flags::refuse("Codex", args, &UNSUPPORTED)
}

/// Puts settings right after the user's last one. Those after a subcommand would take the place of those before it.
pub fn add_settings(args: &mut Vec<String>, settings: Vec<String>) {
    let is_setting = |arg: &String| arg.starts_with("-c") || arg.split('=').next() == Some("--config");
    let width = |at: usize| if SHARED.contains(&args[at].as_str()) { 2 } else { 1 };
    let end = args.iter().rposition(is_setting).map_or(args.len(), |at| args.len().min(at + width(at)));
    args.splice(end..end, settings);
}

pub fn shared(args: &[String]) -> Vec<String> {
    args.windows(2).filter(|pair| SHARED.contains(&pair[0].as_str())).flatten().cloned().collect()
}

/// The interface refuses these flags when it resumes on a server, so they become settings of the server.
pub fn take_permissions(args: &mut Vec<String>) -> Vec<String> {
    let (mut given, mut settings) = (std::mem::take(args).into_iter(), Vec::new());
    while let Some(arg) = given.next() {
        let mut set = |name: &str| settings.push(format!("{name}={}", given.next().unwrap_or_default()));
        match arg.as_str() {
            flag if POLICY.contains(&flag) => set("approval_policy"),
            flag if SANDBOX.contains(&flag) => set("sandbox_mode"),
            flag if BYPASS.contains(&flag) => {
                settings.extend(["approval_policy=never".into(), "sandbox_mode=danger-full-access".into()]);
            }
            _ => args.push(arg),
        }
    }
    settings.into_iter().flat_map(|setting| ["--config".into(), setting]).collect()
}

pub fn why_no_approvals(run: &Run, args: &[String]) -> Result<Option<String>> {
    let config = std::fs::read_to_string(run.home_folder("CODEX_HOME", ".codex").join("config.toml"));
    let top_level = config.as_deref().unwrap_or_default().split("\n[").next().unwrap_or_default();
    let saved_never = Regex::new(r#"(?m)^\s*approval_policy\s*=\s*["']never"#)?.is_match(top_level);
    let why = match flags::value(args, &POLICY) {
        _ if flags::has(args, &BYPASS) => "Codex bypasses its approvals, so none will come",
        _ if flags::has(args, &["--approve-for-me"]) => "Codex reviews its own requests, so few approvals will come",
        Some("never") => "Codex is told never to ask, so no approvals will come",
        None if saved_never => "Codex's approval_policy is \"never\", so no approvals will come; --ask turns them on",
        _ => return Ok(None),
    };
    Ok(Some(why.into()))
}

#[test]
fn every_spelling_of_a_setting_reaches_the_server() {
    let given = ["-ca=1", "--config=b=2", "--enable", "c", "-sread-only", "--yolo", "--search"];
    let mut args = spelled_out(&given.map(String::from));
    assert_eq!(shared(&args).join(" "), "-c a=1 --config b=2 --enable c");
    let settings = take_permissions(&mut args).join(" ").replace("--config ", "");
    assert_eq!(settings, "sandbox_mode=read-only approval_policy=never sandbox_mode=danger-full-access");
    assert_eq!(args[6..], ["--search"]);
}

#[test]
fn added_settings_stand_beside_the_users_own() {
    for (given, expected) in
        [("exec hi", "exec hi +"), ("-c a=1 exec", "-c a=1 + exec"), ("-ca=1 exec", "-ca=1 + exec")]
    {
        let mut args = given.split(' ').map(String::from).collect();
        add_settings(&mut args, vec!["+".into()]);
        assert_eq!(args.join(" "), expected);
    }
}
