//! `opencode run`, which has no server and itself refuses whatever needs approval.

use std::time::Duration;

use async_trait::async_trait;
use sayso_protocol::Refusal;

use super::{files::Files, journal::Journal};
use crate::{Activity, Connection, Messaging, Sending, View};

/// It may work for long without printing.
const READ_EVERY: Duration = Duration::from_secs(1);

pub struct OneShotConnection(Journal);

impl OneShotConnection {
    pub fn new(files: &Files) -> Self {
        Self(Journal::at(files.journal()))
    }
}

#[async_trait]
impl Connection for OneShotConnection {
    async fn changed(&mut self) {
        tokio::time::sleep(READ_EVERY).await;
    }

    async fn view(&mut self) -> View {
        View { activity: Some(Activity::Working), ..self.0.catch_up().view() }
    }
}

#[async_trait]
impl Messaging for OneShotConnection {
    async fn send(&mut self, _text: &str) -> Result<Sending, Refusal> {
        Ok(Sending::NotYet("it is a one-shot run"))
    }
}
