//! What sayso and its plugin keep in the session's folder.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use crate::Places;

const PLUGIN: [(&str, &str); 12] = [
    ("index.js", include_str!("plugin/index.js")),
    ("asides.js", crate::aside::PLUGIN_MODULE),
    ("asking.js", include_str!("plugin/asking.js")),
    ("connections.js", include_str!("plugin/connections.js")),
    ("interface.js", include_str!("plugin/interface.js")),
    ("journal.js", include_str!("plugin/journal.js")),
    ("lock.js", include_str!("plugin/lock.js")),
    ("messages.js", include_str!("plugin/messages.js")),
    ("originals.js", include_str!("plugin/originals.js")),
    ("settings.js", include_str!("plugin/settings.js")),
    ("steering.js", include_str!("plugin/steering.js")),
    ("variables.js", include_str!("plugin/variables.js")),
];

pub struct Files(PathBuf);

impl Files {
    pub fn of(places: &Places) -> Self {
        Self(places.folder.join("opencode"))
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.jsonl")
    }

    pub fn port_file(&self) -> PathBuf {
        self.0.join("port")
    }

    /// Marks a new run in the journal, which goes on through a resume, and forgets the last run's port, which may be
    /// anybody's by now.
    pub fn start_run(&self, prompted: bool) -> Result<()> {
        fs::create_dir_all(&self.0)?;
        if self.port_file().exists() {
            fs::remove_file(self.port_file())?;
        }
        let launch = json!({"kind": "launch", "prompted": prompted, "awaitsPlugin": true, "takesMarks": true});
        // The first newline ends a line that a kill cut short.
        Ok(write!(private(&self.journal(), true)?, "\n{launch}\n")?)
    }

    pub fn save_password(&self, password: &str) -> Result<()> {
        Ok(private(&self.0.join("password"), false)?.write_all(password.as_bytes())?)
    }

    /// The port and the password, once OpenCode listens.
    pub fn access(&self) -> Option<(u16, String)> {
        let port = fs::read_to_string(self.port_file()).ok()?.strip_suffix('\n')?.parse().ok()?;
        Some((port, fs::read_to_string(self.0.join("password")).ok()?))
    }

    /// Writes the settings that add sayso's plugin to the interface, and gives their path.
    pub fn write_interface_config(&self) -> Result<PathBuf> {
        let path = self.0.join("tui.json");
        private(&path, false)?.write_all(json!({"plugin": ["./interface.js"]}).to_string().as_bytes())?;
        Ok(path)
    }

    /// Gives the plugin's URL.
    pub fn write_plugin(&self, options: &Value) -> Result<String> {
        // In OpenCode's config, text such as `{env:NAME}` among the options would be replaced.
        let options = options.to_string();
        for (name, text) in PLUGIN.into_iter().chain([("options.json", options.as_str())]) {
            private(&self.0.join(name), false)?.write_all(text.as_bytes())?;
        }
        let url = reqwest::Url::from_file_path(self.0.join(PLUGIN[0].0));
        Ok(url.map_err(|()| anyhow!("{} is no absolute path", self.0.display()))?.into())
    }
}

fn private(path: &Path, append: bool) -> Result<File> {
    let file = File::options().create(true).write(true).append(append).truncate(!append).mode(0o600).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}
