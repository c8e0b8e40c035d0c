//! Where one run of Gemini CLI takes its settings from.
//!
//! That depends on the caller's arguments and environment, so it is kept in the session's folder for every daemon.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::HOME_VARIABLE;
use crate::Run;

const FILE: &str = "gemini-sources.json";
const SYSTEM: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" };

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sources {
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// The files of settings, of which the first counts most.
    pub settings: Vec<PathBuf>,
    /// The files and folders of policies, other than those that settings and extensions add.
    pub policies: Vec<PathBuf>,
    /// The tools that `--allowed-tools` names.
    pub allowed_tools: Vec<String>,
    /// The extensions that `--extensions` names. If there are any, those that are turned off in a file still load.
    pub picked_extensions: Vec<String>,
    /// Why this run was known from its start to have no hooks.
    pub without_hooks: Option<String>,
}

impl Sources {
    pub fn of(run: &Run, args: &[String]) -> Self {
        let (home, cwd) = (run.home_folder(HOME_VARIABLE, ""), run.places.cwd.clone());
        let named = |variable| run.env.get(variable).filter(|path| !path.is_empty()).map(|path| cwd.join(path));
        let system = named("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or(Path::new(SYSTEM).join("settings.json"));
        let defaults =
            named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH").unwrap_or(system.with_file_name("system-defaults.json"));
        let mut sources = Self {
            settings: vec![system, cwd.join(".gemini/settings.json"), home.join(".gemini/settings.json"), defaults],
            policies: vec![
                Path::new(SYSTEM).join("policies"),
                home.join(".gemini/policies"),
                cwd.join(".gemini/policies"),
            ],
            allowed_tools: values(args, &["--allowed-tools", "--allowedTools"]),
            picked_extensions: values(args, &["-e", "--extensions"]),
            without_hooks: None,
            home,
            cwd,
        };
        for given in values(args, &["--policy", "--admin-policy", "--adminPolicy"]) {
            sources.policies.push(sources.path(&given));
        }
        sources
    }

    /// Resolves a path that the user wrote in a setting or an argument.
    pub fn path(&self, written: &str) -> PathBuf {
        written.strip_prefix("~/").map_or_else(|| self.cwd.join(written), |rest| self.home.join(rest))
    }

    pub fn extensions(&self) -> PathBuf {
        self.home.join(".gemini/extensions")
    }

    /// Gives the file that says in which folders each extension is turned off.
    pub fn enablement(&self) -> PathBuf {
        self.extensions().join("extension-enablement.json")
    }

    /// Gives the time at which a file that can turn hooks off was last saved.
    pub fn saved_at(&self) -> Option<SystemTime> {
        self.settings.iter().chain([&self.enablement()]).filter_map(|file| modified(file)).max()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join(FILE), serde_json::to_vec(self)?)?)
    }

    pub fn load(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()
    }
}

pub fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// Gives every value of a flag that can be repeated, and that takes a list with commas.
fn values(args: &[String], names: &[&str]) -> Vec<String> {
    let value = |(at, arg): (usize, &String)| match arg.split_once('=') {
        Some((flag, value)) => names.contains(&flag).then(|| value.to_string()),
        None => args.get(at + 1).filter(|_| names.contains(&arg.as_str())).cloned(),
    };
    let lists: Vec<_> = args.iter().enumerate().filter_map(value).collect();
    lists.iter().flat_map(|list| list.split(',')).map(|value| value.trim().into()).collect()
}

#[test]
fn a_flag_may_be_repeated_and_hold_a_list() {
    let args = ["--policy", "a, b", "--yolo", "--policy=c", "--policy"].map(String::from);
    assert_eq!(values(&args, &["--policy"]), ["a", "b", "c"]);
}
