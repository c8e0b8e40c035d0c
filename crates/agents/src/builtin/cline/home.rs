//! A `.cline` folder for one session: links to the user's entries, and hooks of its own.

use std::{
    fs,
    os::unix::fs::{DirBuilderExt, symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{plugins, providers, scripts};
use crate::{Launch, Run};

/// The entries that the session does not share. With them, a second hub would run the user's scheduled work a second time.
const NOT_LINKED: [&str; 4] = ["hooks", "cron", "schedules", "tasks"];
/// The databases that the session shares. The others hold one hub's own events, queue and schedules.
const SHARED_DATABASES: [&str; 2] = ["sessions.db", "teams.db"];
/// Cline goes on without a plugin that takes 4 s to load, which on a busy machine any plugin can.
const PLUGIN_PATIENCE: (&str, &str) = ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "30000");
const OWNER_ONLY: u32 = 0o700;

pub struct UserHome {
    folder: PathBuf,
    data: PathBuf,
    databases: PathBuf,
}

fn named(run: &Run, variable: &str) -> Option<PathBuf> {
    run.env.get(variable).map(|path| path.trim()).filter(|path| !path.is_empty()).map(|path| run.places.cwd.join(path))
}

impl UserHome {
    pub fn of(run: &Run) -> Self {
        let folder = run.home_folder("CLINE_DIR", ".cline");
        let data = named(run, "CLINE_DATA_DIR").unwrap_or_else(|| folder.join("data"));
        let databases = named(run, "CLINE_DB_DATA_DIR").unwrap_or_else(|| data.join("db"));
        Self { folder, data, databases }
    }

    pub fn conversations(&self, run: &Run) -> PathBuf {
        named(run, "CLINE_SESSION_DATA_DIR").unwrap_or_else(|| self.data.join("sessions"))
    }

    /// Gives the user's settings, which are null if Cline could not read them either.
    pub fn settings(&self, run: &Run) -> Value {
        let default = || self.data.join("settings/global-settings.json");
        let text = fs::read(named(run, "CLINE_GLOBAL_SETTINGS_PATH").unwrap_or_else(default)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    pub fn providers_file(&self, run: &Run) -> PathBuf {
        named(run, providers::VARIABLE).unwrap_or_else(|| self.data.join("settings/providers.json"))
    }

    /// Gives the provider that Cline takes when no flag names one.
    pub fn saved_provider(&self, run: &Run) -> Option<String> {
        let saved: Value = serde_json::from_slice(&fs::read(self.providers_file(run)).ok()?).ok()?;
        saved["lastUsedProvider"].as_str().map(String::from)
    }

    pub fn mirror(&self, run: &Run, launch: &mut Launch) -> Result<()> {
        let (mirror, databases) = (run.places.folder.join("cline"), run.places.folder.join("cline-db"));
        let notes = plugins::may_rewrite(run, &self.folder).then(|| run.places.folder.join("cline-notes"));
        let made = self.add_plugins(run, &mirror, notes.as_deref()).and_then(|()| self.link(&mirror, &databases));
        made.with_context(|| format!("cannot mirror {}", self.folder.display()))?;
        scripts::install(&mirror.join("hooks"), run.places, notes.as_deref())?;
        for (variable, path) in [
            ("CLINE_DIR", &mirror),
            ("CLINE_DATA_DIR", &self.data),
            ("CLINE_DB_DATA_DIR", &databases),
            ("CLINE_CRON_DB_PATH", &databases.join("cron.db")),
            ("CLINE_TASKS_DB_PATH", &databases.join("tasks.db")),
        ] {
            launch.env.insert(variable.into(), path.to_string_lossy().into());
        }
        let (variable, patience) = PLUGIN_PATIENCE;
        launch.env.insert(variable.into(), run.env.get(variable).cloned().unwrap_or_else(|| patience.into()));
        Ok(())
    }

    fn add_plugins(&self, run: &Run, mirror: &Path, notes: Option<&Path>) -> std::io::Result<()> {
        let folder = mirror.join(plugins::FOLDER);
        plugins::uninstall(&folder)?;
        notes.map(|notes| fs::DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(notes)).transpose()?;
        plugins::install(&folder, &self.folder.join(plugins::FOLDER), notes, run)
    }

    fn link(&self, mirror: &Path, databases: &Path) -> std::io::Result<()> {
        let hooks = mirror.join("hooks");
        if hooks.exists() {
            fs::remove_dir_all(&hooks)?;
        }
        for folder in [&hooks, databases, &self.databases] {
            fs::DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder)?;
        }
        let link = |target: &Path, link: PathBuf| match link.symlink_metadata() {
            Ok(_) => Ok(()),
            Err(_) => symlink(target, link),
        };
        for entry in entries(&self.folder).filter(|entry| !NOT_LINKED.iter().any(|name| entry.file_name() == *name)) {
            link(&entry.path(), mirror.join(entry.file_name()))?;
        }
        for entry in entries(&self.folder.join("hooks")) {
            // Cline passes over a hook that is a link.
            if entry.file_type()?.is_file() {
                fs::copy(entry.path(), hooks.join(entry.file_name()))?;
            } else {
                link(&entry.path(), hooks.join(entry.file_name()))?;
            }
        }
        SHARED_DATABASES.iter().try_for_each(|name| link(&self.databases.join(name), databases.join(name)))
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Gives the agent's commands the caller's own `CLINE_` variables back, so that nothing leads them to the private hub.
/// They run in `bash -c`, which first reads the file that `BASH_ENV` names.
pub fn hide_from_commands(run: &Run, launch: &mut Launch) -> Result<()> {
    let mut script = String::from("if [ -n \"${BASH_EXECUTION_STRING-}\" ]; then\n");
    for name in launch.env.keys().map(String::as_str).chain(["BASH_ENV"]) {
        script += &match run.env.get(name) {
            Some(value) => format!("  export {name}={}\n", shlex::try_quote(value)?),
            None => format!("  unset {name}\n"),
        };
    }
    script += "fi\n";
    if let Some(file) = run.env.get("BASH_ENV").filter(|file| !file.is_empty()) {
        script += &format!("if [ -r {0} ]; then . {0}; fi\n", shlex::try_quote(file)?);
    }
    let file = run.places.folder.join("cline-env.sh");
    fs::write(&file, script).with_context(|| format!("cannot write {}", file.display()))?;
    // An outermost bash whose input is a socket, as Cline's is, takes itself for a remote shell and skips the file.
    if run.env.get("SHLVL").is_none_or(|level| level == "0") {
        launch.env.insert("SHLVL".into(), "1".into());
    }
    launch.env.insert("BASH_ENV".into(), file.to_string_lossy().into());
    Ok(())
}
