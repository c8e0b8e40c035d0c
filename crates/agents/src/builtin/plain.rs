//! Any command. It is working until it exits, unless it reports a status of its own.

use async_trait::async_trait;
use sayso_protocol::{
    Refusal,
    holder::{Expect, Instruction, Screen},
};

use crate::{Activity, Connection, Message, Messaging, Terminal, View, Way, terminal::typing::submit_keys};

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
    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        Ok(text.into())
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        let seen = self.terminal.seen();
        if seen.statuses.back().is_some_and(|status| status.dialog().is_some()) {
            return Ok(Way::NotYet("a dialog opened"));
        }
        let mut guards = vec![Expect::NoDraft];
        guards.extend(seen.last_status_number.map(|number| Expect::LastStatus { number: Some(number) }));
        Ok(Way::Line { keys: submit_keys(&message.wrapped, screen.bracketed_paste), guards })
    }
}
