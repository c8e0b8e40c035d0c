//! Any command. It is working until it exits, unless it reports a status of its own.

use async_trait::async_trait;
use sayso_protocol::{
    Refusal,
    holder::{Expect, GuardedKeys, Instruction},
};

use crate::{Activity, Connection, Messaging, Sending, Terminal, View, terminal::typing::submit_keys};

pub struct PlainConnection {
    terminal: Terminal,
    follows_screen: bool,
}

impl PlainConnection {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, follows_screen: false }
    }
}

#[async_trait]
impl Connection for PlainConnection {
    async fn view(&mut self) -> View {
        let activity = self.terminal.seen().reported_activity().or(Some(Activity::Working));
        let unknown_dialog = matches!(activity, Some(Activity::Blocked(_)));
        // A plain command's screen is of no interest until it has a dialog to read.
        if unknown_dialog && !std::mem::replace(&mut self.follows_screen, true) {
            self.terminal.instruct(Instruction::Watch { screen: true });
            let _ = self.terminal.screen().await;
        }
        View { unknown_dialog, activity, ..View::default() }
    }
}

#[async_trait]
impl Messaging for PlainConnection {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        let pastes = self.terminal.screen().await?.bracketed_paste;
        let mut expect = vec![Expect::NoDraft];
        {
            let seen = self.terminal.seen();
            if seen.statuses.back().is_some_and(|status| status.dialog().is_some()) {
                return Ok(Sending::NotYet("a dialog opened"));
            }
            expect.extend(seen.last_status_number.map(|number| Expect::LastStatus { number: Some(number) }));
        }
        self.terminal.type_message(GuardedKeys { expect, patience_ms: 0, keys: submit_keys(text, pastes) }).await
    }
}
