//! The config as the running daemon shares it. Each use reads the file again, so an edit applies at once.

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use sayso_protocol::{Refusal, RuleEntry};

use super::{
    Config, LiveConfig,
    document::Document,
    edit::{self, Change},
    live::SAVE_CHECK,
};
use crate::{board::Board, lock};

/// Whether a change is saved, or only worked out.
#[derive(Clone, Copy, PartialEq)]
pub enum Saving {
    No,
    Yes,
}

pub struct Settings {
    live: Mutex<LiveConfig>,
    board: Arc<Board>,
}

impl Settings {
    pub fn new(live: LiveConfig, board: Arc<Board>) -> Self {
        Self { live: Mutex::new(live), board }
    }

    /// Gives the config at once. In the middle of a save, that is the one from before.
    pub fn now(&self) -> Arc<Config> {
        self.refreshed().config.clone()
    }

    /// Gives the config once no save is under way. Whatever allows a call goes by this one.
    pub async fn settled(&self) -> Arc<Config> {
        self.between_saves(|live| live.config.clone()).await
    }

    /// Says what is wrong with the file.
    pub fn error(&self) -> Option<String> {
        self.refreshed().error.clone()
    }

    /// Refuses a change to the rules that could not be saved.
    pub fn check_edit(&self, change: Change, rules: &[RuleEntry]) -> Result<(), Refusal> {
        drafted(&lock(&self.live), |document| change.make(document, rules)).map(drop)
    }

    /// Gives the rules that were added or removed. If one of them is refused, nothing is saved.
    pub async fn edit_rules(&self, change: Change, rules: &[RuleEntry]) -> Result<Vec<RuleEntry>, Refusal> {
        self.edit(Saving::Yes, |document| change.make(document, rules)).await
    }

    /// Makes a change to the file's text, and gives what the change says of itself.
    pub(super) async fn edit<T>(
        &self,
        saving: Saving,
        change: impl FnOnce(&mut Document) -> Result<T>,
    ) -> Result<T, Refusal> {
        self.between_saves(|live| {
            let (text, said) = drafted(live, change)?;
            if let (Saving::Yes, Some(text)) = (saving, text) {
                edit::replace(&live.file, &text).map_err(Refusal::internal)?;
            }
            Ok(said)
        })
        .await
    }

    /// Waits, without the lock, until the user's editor has saved. `act` then has the lock, which keeps out our edits.
    async fn between_saves<T>(&self, act: impl FnOnce(&LiveConfig) -> T) -> T {
        loop {
            if let Some(live) = Some(self.refreshed()).filter(|live| !live.is_being_saved()) {
                return act(&live);
            }
            tokio::time::sleep(SAVE_CHECK).await;
        }
    }

    fn refreshed(&self) -> MutexGuard<'_, LiveConfig> {
        let mut live = lock(&self.live);
        live.refresh();
        self.board.set_config_error(live.error.clone());
        live
    }
}

/// Gives the file's text after a change, if that differs, and what the change says of itself.
fn drafted<T>(
    live: &LiveConfig,
    change: impl FnOnce(&mut Document) -> Result<T>,
) -> Result<(Option<String>, T), Refusal> {
    let draft = || -> Result<_> {
        let mut document = Document::parse(Config::text(&live.file)?, &live.file)?;
        let said = change(&mut document)?;
        Ok((document.changed_text(&live.file)?, said))
    };
    draft().map_err(|error| Refusal::bad_request(format!("{error:#}")))
}
