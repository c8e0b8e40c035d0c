//! The config as it is now or, after a broken edit, as it last was when it was good.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use sayso_system::settings;

use super::Config;

/// How long a save may leave the file missing or empty.
const SAVE_LIMIT: Duration = Duration::from_secs(2);
const SAVE_CHECK: Duration = Duration::from_millis(5);

pub struct LiveConfig {
    pub(super) file: PathBuf,
    /// A copy for hooks, which must know the rules while the daemon is dead.
    last_good: PathBuf,
    text: Option<String>,
    pub config: Arc<Config>,
    /// What is wrong with the file.
    pub error: Option<String>,
}

impl LiveConfig {
    /// Fails if the file is broken and there is no good copy.
    pub fn open(file: &Path, last_good: &Path) -> Result<Self> {
        let text = saved_text(file, || Config::text(last_good).is_ok_and(|copy| !copy.trim().is_empty()));
        let (config, error) = match text.and_then(|text| settings::parse(&text, file)) {
            Ok(config) => (config, None),
            Err(error) if last_good.is_file() => (Config::load(last_good)?, Some(complaint(&error))),
            Err(error) => return Err(error),
        };
        Ok(Self { file: file.into(), last_good: last_good.into(), text: None, config: Arc::new(config), error })
    }

    /// Quicker than parsing, which every command would otherwise do only to find nothing wrong.
    pub fn is_known_good(file: &Path, last_good: &Path) -> bool {
        matches!((Config::text(file), Config::text(last_good)), (Ok(now), Ok(good)) if now == good)
    }

    /// Reads the file again. It is small, and a time stamp could miss a quick second edit.
    pub fn refresh(&mut self) {
        let text = saved_text(&self.file, || *self.config != Config::default());
        if text.as_ref().is_ok_and(|text| self.text.as_ref() == Some(text)) {
            return;
        }
        self.text = text.as_ref().ok().cloned();
        match text.and_then(|text| Ok((settings::parse(&text, &self.file)?, text))) {
            Ok((config, text)) => {
                (self.config, self.error) = (Arc::new(config), None);
                if let Err(error) = super::edit::replace(&self.last_good, &text) {
                    tracing::warn!("{error:#}");
                }
            }
            Err(error) => self.error = Some(complaint(&error)),
        }
    }
}

/// An editor empties the file, or moves it aside, before it writes. Read then, it would have no deny rules.
/// This waits, where it could go on with the old rules, because the edit may be taking an allow rule away.
fn saved_text(file: &Path, had_settings: impl Fn() -> bool) -> Result<String> {
    let deadline = Instant::now() + SAVE_LIMIT;
    loop {
        let text = Config::text(file)?;
        if !text.trim().is_empty() || !had_settings() || Instant::now() >= deadline {
            return Ok(text);
        }
        std::thread::sleep(SAVE_CHECK);
    }
}

fn complaint(error: &anyhow::Error) -> String {
    format!("{error:#} (the last good config stays in force)")
}
