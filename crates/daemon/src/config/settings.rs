//! The config as the running daemon shares it. Each use reads the file again, so an edit applies at once.

use std::sync::{Arc, Mutex, MutexGuard};

use sayso_protocol::{Refusal, RuleEntry};

use super::{
    Config, LiveConfig,
    edit::{self, Change},
    live::SAVE_CHECK,
};
use crate::{board::Board, lock};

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
        edit::edited(&lock(&self.live).file, change, rules).map(drop).map_err(unusable)
    }

    pub async fn edit_rules(&self, change: Change, rules: &[RuleEntry]) -> Result<(), Refusal> {
        self.between_saves(|live| {
            let text = edit::edited(&live.file, change, rules).map_err(unusable)?;
            edit::replace(&live.file, &text).map_err(Refusal::internal)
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

fn unusable(error: anyhow::Error) -> Refusal {
    Refusal::bad_request(format!("{error:#}"))
}
