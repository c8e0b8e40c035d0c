//! `config.toml`. An unknown key is an error, because a typo must not silently turn a setting off.

mod document;
pub mod edit;
#[cfg(test)]
mod edit_tests;
mod import;
mod live;
mod models;
mod preset;
mod public_url;
mod rule_lists;
mod settings;
mod undo;
mod web;

use std::{path::Path, time::Duration};

use anyhow::Result;
pub use live::LiveConfig;
pub use models::{Endpoint, MAX_SCORE};
use sayso_policy::{GateSettings, Policy, Rules};
use sayso_system::{
    settings::{parse, read},
    values::Span,
};
use serde::Deserialize;
pub use settings::{Saving, Settings};
pub use undo::UndoSettings;
pub use web::Web;

const DEFAULT_RECORDING_MB: std::num::NonZeroU32 = std::num::NonZeroU32::new(64).expect("it is not 0");

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub web: Web,
    pub notify: web::Notify,
    pub attach: Attach,
    pub recordings: Recordings,
    pub worktree: Worktree,
    pub rules: Rules,
    pub gate: GateSettings,
    pub judge: Option<Endpoint>,
    pub briefs: Option<Endpoint>,
    pub prices: models::Prices,
    pub hints: sayso_shell::HintSettings,
    pub ci: Ci,
    pub undo: UndoSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Attach {
    pub prefix: Prefix,
    /// A line over the agent's screen names whoever needs the user.
    pub banner: bool,
    pub bell: bool,
    /// The terminal is asked for a desktop notification.
    pub notification: bool,
    /// The sequence that asks for it. With none, it is chosen for the terminal.
    pub notify_with: Option<NotifyWith>,
    /// A session's `SSH_AUTH_SOCK` leads to the ssh agent of the newest attach.
    pub ssh_agent: bool,
}

/// The escape sequences by which terminals are asked for a desktop notification.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NotifyWith {
    Osc9,
    Osc99,
    Osc777,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recordings {
    /// The most that one session's recording may take.
    pub max_mb: std::num::NonZeroU32,
    /// How long a recording is kept after its session has ended.
    pub keep: Span,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktree {
    /// Ignored files to copy, as patterns of `.gitignore`.
    pub copy: Vec<String>,
    /// A shell command that runs in each new worktree, before its agent.
    pub setup: Option<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ci {
    /// An agent's push starts a watch.
    pub auto: bool,
}

/// The control byte of the key that opens the attach client's menu.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Prefix(pub u8);

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        parse(&Self::text(path)?, path)
    }

    /// Gives the part of the config that decides calls.
    pub fn policy(&self) -> Policy<'_> {
        Policy { rules: &self.rules, gate: &self.gate, has_judge: self.judge.is_some() }
    }

    fn text(path: &Path) -> Result<String> {
        if path.try_exists()? { read(path) } else { Ok(String::new()) }
    }
}

impl Default for Attach {
    fn default() -> Self {
        let prefix = Prefix::default();
        Self { prefix, banner: true, bell: true, notification: true, notify_with: None, ssh_agent: true }
    }
}

impl Default for Recordings {
    fn default() -> Self {
        Self { max_mb: DEFAULT_RECORDING_MB, keep: Span(Duration::from_secs(30 * 24 * 3600)) }
    }
}

impl Default for Worktree {
    fn default() -> Self {
        Self { copy: vec![".env*".into()], setup: None }
    }
}

impl Default for Prefix {
    fn default() -> Self {
        Self(b'\\' & 0x1f)
    }
}

impl TryFrom<String> for Prefix {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().to_uppercase().strip_prefix("CTRL").map(str::as_bytes) {
            // Ctrl with H, I, J, M and [ is Backspace, Tab, Enter and Esc.
            Some([b'+' | b'-', key @ b'A'..=b'_']) if !b"HIJM[".contains(key) => Ok(Self(key & 0x1f)),
            _ => Err("prefix takes Ctrl and a letter (not H, I, J or M) or one of \\ ] ^ _, such as \"ctrl+g\""),
        }
    }
}

impl std::fmt::Display for Prefix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Ctrl+{}", char::from(self.0 | 0x40))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(text: &str) -> Result<Config> {
        parse(text, Path::new("config.toml"))
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let clean = config("[web]\nlisten = \"127.0.0.1:9\"\n[attach]\nprefix = \"ctrl+g\"\n").unwrap();
        let saved = "\u{feff}\r\n[Web]\r\n\r\nLISTEN = \"LocalHost:9\" \r\n[attach]\r\nPrefix = 'Ctrl-G'";
        assert_eq!(config(saved).unwrap(), clean);
    }

    #[test]
    fn each_mistake_names_its_line() {
        for mistake in ["lisen = 1", "enabled = \"no\"", "listen = \"nowhere:80\"", "= 3"] {
            let error = config(&format!("\u{feff}# é\r\n[web]\r\n{mistake}")).unwrap_err().to_string();
            assert!(error.starts_with("config.toml, line 3: "), "{error}");
        }
        assert!(config("[web]\nenabled =\u{a0}true").unwrap_err().to_string().contains("no-break space"));
        let twice = config("[web]\nEnabled = true\nenabled = false").unwrap_err().to_string();
        assert!(twice.starts_with("config.toml, line 3: `enabled` is given twice"), "{twice}");
        for list in ["[hints]\noff = [\n'masked-exit',\n'poller',\n]", "[rules]\nallow = [\n'ls',\n'git *',\n]"] {
            let error = config(list).unwrap_err().to_string();
            assert!(error.starts_with("config.toml, line 4: "), "{error}");
        }
    }
}
