//! `opencode run`, which has no server and itself refuses whatever needs approval.

use std::time::Duration;

use async_trait::async_trait;
use sayso_protocol::{Refusal, holder::Screen};

use super::{files::Files, journal::Journal, lock::NO_PLUGIN};
use crate::{Activity, Connection, Message, Messaging, Terminal, View, Way};

/// The journal is read this often, because OpenCode may work for long without printing.
const READ_EVERY: Duration = Duration::from_secs(1);

pub struct OneShotConnection {
    terminal: Terminal,
    journal: Journal,
}

impl OneShotConnection {
    pub fn new(terminal: Terminal, files: &Files) -> Self {
        Self { terminal, journal: Journal::at(files.journal()) }
    }
}

#[async_trait]
impl Connection for OneShotConnection {
    async fn changed(&mut self) {
        tokio::time::sleep(READ_EVERY).await;
    }

    async fn view(&mut self) -> View {
        // Until the run has ended, the plugin may still be on its way. The lock keeps calls from running meanwhile.
        let ended = self.terminal.end().is_some();
        let known = self.journal.catch_up();
        let hook_fault = (ended && known.awaits_plugin).then(|| NO_PLUGIN.into());
        View { activity: Some(Activity::Working), hook_fault, ..known.view() }
    }
}

#[async_trait]
impl Messaging for OneShotConnection {
    async fn way(&mut self, _message: &Message, _screen: &Screen) -> Result<Way, Refusal> {
        Ok(Way::NotYet("it is a one-shot run"))
    }
}
