//! The connection to a running pi. Its journal says what is true, and its extension keeps a call open for orders.

use std::{collections::HashMap, path::Path};

use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, holder::Screen};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    NOT_LOADED,
    journal::{self, Journal},
    trust,
};
use crate::{
    Activity, Approvals, Connection, Fate, Hook, Reading, ScreenReader, Terminal, TerminalEnd, View,
    screen::{
        composer::{Composer, DialogWatch},
        reader::NOT_READ,
    },
    seam::calls::denial,
};

pub struct PiConnection {
    terminal: Terminal,
    pub(super) journal: Journal,
    pub(super) is_one_shot: bool,
    /// The texts that pi turned down after they had waited, and why. Their next try is refused, so that an extension
    /// which kept one does not get it twice.
    pub(super) turned_down: HashMap<String, &'static str>,
    poll: Option<oneshot::Sender<String>>,
    dialog_watch: DialogWatch,
}

impl PiConnection {
    pub fn new(terminal: Terminal, session_folder: &Path, is_one_shot: bool) -> Self {
        let journal = Journal::at(journal::file(session_folder));
        Self {
            terminal,
            journal,
            is_one_shot,
            turned_down: HashMap::new(),
            poll: None,
            dialog_watch: DialogWatch::default(),
        }
    }

    /// Says whether the extension waits for an order. It has then dealt with every earlier one.
    pub(super) fn is_listening(&self) -> bool {
        self.poll.as_ref().is_some_and(|poll| !poll.is_closed())
    }

    /// Sends an order, and says whether the extension was there to take it.
    pub(super) fn order(&mut self, order: Value) -> bool {
        self.poll.take().is_some_and(|poll| poll.send(order.to_string()).is_ok())
    }

    fn activity(&mut self) -> Option<Activity> {
        let known = &self.journal.known;
        let (reported, composer) = match &known.state {
            _ if self.is_one_shot || !known.open.is_empty() => (Activity::Working, Composer::Empty),
            // It asks whether to trust a folder before it opens a conversation there.
            None => (Activity::Starting, Composer::Missing),
            Some(state) if state.dialog => (Activity::Idle, Composer::Missing),
            Some(state) if state.working => (Activity::Working, Composer::Empty),
            Some(_) => (Activity::Idle, Composer::Empty),
        };
        self.dialog_watch.correct(reported, &self.terminal.seen().screen, composer)
    }
}

#[async_trait]
impl Connection for PiConnection {
    async fn view(&mut self) -> View {
        self.journal.catch_up();
        let (activity, is_listening, known) = (self.activity(), self.is_listening(), &mut self.journal.known);
        let has_failed = matches!(self.terminal.end(), Some(TerminalEnd::Exited(1)));
        let asks_for_trust = || self.terminal.seen().screen.rows.iter().any(|row| row.trim() == trust::QUESTION);
        View {
            unknown_dialog: known.state.is_none() && matches!(activity, Some(Activity::Blocked(_))) && asks_for_trust(),
            unsettled: activity.is_none(),
            activity,
            upstream_id: known.conversation.clone(),
            model: known.state.as_ref().and_then(|state| state.model.clone()),
            usage: known.usage.clone(),
            hook_fault: (has_failed && !known.is_loaded).then(|| NOT_LOADED.into()),
            // A request can be answered only while the extension waits for an order.
            requests: known.open.iter().filter(|_| is_listening).map(|asked| asked.request().clone()).collect(),
            call_ends: std::mem::take(&mut known.call_ends),
            ..View::default()
        }
    }

    /// Any other call from the extension only says that the journal has grown.
    fn take_hook(&mut self, hook: Hook) {
        if hook.call.payload["event"] == "poll" {
            self.poll = Some(hook.reply);
        }
    }

    fn reread(&mut self, key: &str) {
        self.journal.known.open.iter_mut().filter(|it| it.key == key).for_each(|asked| drop(asked.request.take()));
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

impl ScreenReader for PiConnection {
    /// Once a conversation is open, the screen may show any text.
    fn read(&mut self, screen: &Screen) -> Reading {
        let is_starting = !self.is_one_shot && self.journal.known.state.is_none();
        let dialog = is_starting.then(|| trust::dialog(&screen.rows)).flatten();
        dialog.map_or_else(|| Reading::Clear(NOT_READ.into()), |dialog| Reading::Dialog(dialog.into()))
    }
}

#[async_trait]
impl Approvals for PiConnection {
    async fn fate(&mut self, key: &str, _memo: &Value) -> Fate {
        let known = self.journal.catch_up();
        let is_open = known.open.iter().any(|asked| asked.key == key);
        known.fates.get(key).copied().unwrap_or(if is_open { Fate::Unknown } else { Fate::Withdrawn })
    }

    /// The extension takes the first answer to a request, and the journal tells whose that was.
    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        let refusal = match checked {
            CheckedAnswer::Once => None,
            CheckedAnswer::Deny { message } => Some(denial(message.as_deref())),
            _ => return false,
        };
        self.fate(key, &Value::Null).await == Fate::Unknown
            && self.order(json!({"do": "answer", "id": key, "refusal": refusal}))
    }
}
