//! The user's settings that turn approvals or hooks off.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::{Run, catalogue::flags, transcript::growing_file::after};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MANAGED: &str = "/etc/github-copilot/managed-settings.json";
/// `disableAllHooks` stops a plugin's hooks in these files of a project, though not in the user's own settings.
const IN_PROJECT: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub fn home(run: &Run) -> PathBuf {
    let chosen = flags::value(run.args, &["--config-dir"]).map(|folder| run.places.cwd.join(folder));
    chosen.unwrap_or_else(|| run.home_folder("COPILOT_HOME", ".copilot"))
}

/// Names the flag, variable or setting with which Copilot CLI would approve calls by itself.
pub fn what_skips_approvals(run: &Run) -> Option<String> {
    let flags = ["--yolo", "--allow-all", "--allow-all-tools", "--assisted-approval"];
    let flag = flags.into_iter().find(|flag| flags::has(run.args, &[flag]));
    let is_on =
        |name: &&str| run.has_on(name) || run.env.get(*name).is_some_and(|it| it.trim().eq_ignore_ascii_case("y"));
    let variable = ["COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"].into_iter().find(is_on);
    let files = ["settings.json", "config.json"].map(|name| home(run).join(name));
    let is_new_interface = !run.resumes && !run.options.one_shot;
    let setting = || found(files, "defaultPermissionMode", r#""(allow-all|assisted)""#).filter(|_| is_new_interface);
    flag.or(variable).map(String::from).or_else(setting)
}

pub fn why_hooks_are_off(cwd: &Path) -> Option<String> {
    let repository = cwd.ancestors().find(|folder| folder.join(".git").exists());
    let files = [cwd].into_iter().chain(repository).flat_map(|folder| IN_PROJECT.map(|name| folder.join(name)));
    let setting = found(files, "disableAllHooks", "true").or(found([MANAGED.into()], "allowManagedHooksOnly", "true"));
    setting.map(|setting| format!("it has {setting}"))
}

/// Says in which of the files this key has such a value. They may have comments, so they are only searched.
fn found(files: impl IntoIterator<Item = PathBuf>, key: &str, value: &str) -> Option<String> {
    let setting = || Regex::new(&format!(r#"(?m)(^|[{{,])\s*"{key}"\s*:\s*{value}"#));
    let has_it = |text: String| text.contains(key) && setting().is_ok_and(|setting| setting.is_match(&text));
    let file = files.into_iter().find(|file| has_it(after(file, 0, MAX_FILE_BYTES)))?;
    Some(format!("{key} in {}", file.display()))
}
