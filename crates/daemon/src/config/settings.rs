//! The config as the running daemon shares it. Each use reads the file again, so an edit applies at once.

use std::sync::{Arc, Mutex};

use sayso_protocol::{Refusal, RuleEntry};

use super::{
    Config, LiveConfig,
    edit::{self, Change},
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

    pub fn now(&self) -> Arc<Config> {
        let mut live = lock(&self.live);
        live.refresh();
        self.board.set_config_error(live.error.clone());
        live.config.clone()
    }

    /// Says what is wrong with the file.
    pub fn error(&self) -> Option<String> {
        self.now();
        lock(&self.live).error.clone()
    }

    /// Refuses a change to the rules that could not be saved.
    pub fn check_edit(&self, change: Change, rules: &[RuleEntry]) -> Result<(), Refusal> {
        edit::edited(&lock(&self.live).file, change, rules).map(drop).map_err(unusable)
    }

    pub fn edit_rules(&self, change: Change, rules: &[RuleEntry]) -> Result<(), Refusal> {
        // The lock keeps out other edits of ours, and the refresh waits for one of the user's.
        let mut live = lock(&self.live);
        live.refresh();
        let text = edit::edited(&live.file, change, rules).map_err(unusable)?;
        edit::replace(&live.file, &text).map_err(Refusal::internal)
    }
}

fn unusable(error: anyhow::Error) -> Refusal {
    Refusal::bad_request(format!("{error:#}"))
}
