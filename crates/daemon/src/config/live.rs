//! The config as it is now or, after a broken edit, as it last was when it was good.
//!
//! An editor empties the file, or moves it aside, before it writes. Read in that moment, it would have no deny rules.
//! So an empty file counts only once it has stayed so, and a decision waits for the save to end, because the edit may
//! be taking an allow rule away.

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
pub(super) const SAVE_CHECK: Duration = Duration::from_millis(5);

pub struct LiveConfig {
    pub(super) file: PathBuf,
    /// A copy for hooks, which must know the rules while the daemon is dead.
    last_good: PathBuf,
    text: Option<String>,
    /// When the file was first found empty, while that may still be the middle of a save.
    emptied_at: Option<Instant>,
    pub config: Arc<Config>,
    /// What is wrong with the file.
    pub error: Option<String>,
}

impl LiveConfig {
    /// Reads the config, and blocks while it is being saved. It fails if the file is broken and there is no good copy.
    pub fn open(file: &Path, last_good: &Path) -> Result<Self> {
        let deadline = Instant::now() + SAVE_LIMIT;
        let is_blank = |text: &Result<String>| text.as_ref().is_ok_and(|text| text.trim().is_empty());
        let mut text = Config::text(file);
        while is_blank(&text) && !is_blank(&Config::text(last_good)) && Instant::now() < deadline {
            std::thread::sleep(SAVE_CHECK);
            text = Config::text(file);
        }
        let (config, error) = match text.and_then(|text| settings::parse(&text, file)) {
            Ok(config) => (config, None),
            Err(error) if last_good.is_file() => (Config::load(last_good)?, Some(complaint(&error))),
            Err(error) => return Err(error),
        };
        let (file, last_good) = (file.into(), last_good.into());
        Ok(Self { file, last_good, text: None, emptied_at: None, config: Arc::new(config), error })
    }

    /// Says whether the file is as it was when last found good. That is quicker than parsing it for every command.
    pub fn is_known_good(file: &Path, last_good: &Path) -> bool {
        matches!((Config::text(file), Config::text(last_good)), (Ok(now), Ok(good)) if now == good)
    }

    pub(super) fn is_being_saved(&self) -> bool {
        self.emptied_at.is_some()
    }

    /// Reads the file again, and never waits. It is small, and a time stamp could miss a quick second edit.
    pub(super) fn refresh(&mut self) {
        let text = Config::text(&self.file);
        let is_emptied = text.as_ref().is_ok_and(|text| text.trim().is_empty()) && *self.config != Config::default();
        let emptied_at = is_emptied.then(|| self.emptied_at.unwrap_or_else(Instant::now));
        self.emptied_at = emptied_at.filter(|at| at.elapsed() < SAVE_LIMIT);
        if self.is_being_saved() || text.as_ref().is_ok_and(|text| self.text.as_ref() == Some(text)) {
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

fn complaint(error: &anyhow::Error) -> String {
    format!("{error:#} (the last good config stays in force)")
}
