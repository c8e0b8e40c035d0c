//! The daemon's connection to a running Claude Code, made of its hooks, its status reports and its input box.

use std::time::Instant;

use async_trait::async_trait;
use sayso_protocol::{Ask, CheckedAnswer, ContextUse, Refusal, RunOptions, holder::Screen};
use serde_json::Value;

use super::{
    calls::Calls,
    hooks::HookWatch,
    input::{self, Input, Moment, PROMPT},
    journal::Journal,
    receipts,
    requests::{self, REPORT_LAG, Requests},
    unanswered::Prompt,
    wording,
};
use crate::{
    Activity, Approvals, Connection, Fate, Hook, InputBox, Message, Messaging, Places, Receipt, Spending, Terminal,
    View, Way,
    screen::{
        composer::{self, DialogWatch},
        menus,
    },
    seam::describe::text,
};

pub struct ClaudeConnection {
    terminal: Terminal,
    one_shot: bool,
    journal: Journal,
    calls: Calls,
    requests: Requests,
    input: Input,
    hook_watch: HookWatch,
    dialog_watch: DialogWatch,
    upstream_id: Option<String>,
    model: Option<String>,
    /// How many tokens the model's context holds, as the hooks say.
    window: Option<u64>,
}

impl ClaudeConnection {
    pub fn new(terminal: Terminal, places: &Places, options: &RunOptions) -> Self {
        Self {
            input: Input::new(terminal.clone()),
            terminal,
            one_shot: options.one_shot,
            hook_watch: HookWatch::new(&places.folder, options),
            journal: Journal::new(&places.folder),
            calls: Calls::default(),
            requests: Requests::new(&places.folder, options),
            dialog_watch: DialogWatch::default(),
            upstream_id: None,
            model: None,
            window: None,
        }
    }

    /// Gives the prompt that this message has become, from when it left the queue until the model replies.
    fn unanswered_as(&self, message: &Message) -> Option<&Prompt> {
        let prompt =
            self.journal.unanswered().filter(|prompt| prompt.dequeued_ms.is_some() && self.terminal.end().is_none());
        prompt.filter(|prompt| wording::has_words_of(&prompt.text, &message.text))
    }
}

#[async_trait]
impl Connection for ClaudeConnection {
    async fn changed(&mut self) {
        self.requests.changed().await;
    }

    async fn view(&mut self) -> View {
        self.journal.catch_up();
        // A hook's name for the same model may say more, as `[1m]` does.
        let is_other = |model: &String| self.model.as_ref().is_none_or(|known| !known.starts_with(model));
        self.model = self.journal.model.take().filter(is_other).or(self.model.take());
        let seen = self.terminal.seen();
        self.requests.release_stale_hooks(&seen);
        let composer = composer::read(&seen.screen, PROMPT);
        let activity = match seen.reported_activity().unwrap_or(Activity::Starting) {
            _ if self.one_shot => Some(Activity::Working),
            // The hook that goes with this dialog is a moment behind, or has just been answered.
            Activity::Blocked(_) if seen.statuses.back().is_some_and(|status| status.is_within(REPORT_LAG)) => None,
            reported => self.dialog_watch.correct(reported, &seen.screen, composer),
        };
        // No approval comes before the first hook, and one that is reported is never taken for a menu.
        let reported_dialog = seen.statuses.back().is_some_and(|status| status.dialog().is_some());
        let is_trust = || {
            !seen.statuses.iter().any(|it| it.activity == Activity::Working)
                && menus::trust(&seen.screen.rows).is_some()
        };
        let may_be_approval =
            if reported_dialog { !is_trust() } else { seen.statuses.is_empty() && self.upstream_id.is_some() };
        let now = Instant::now();
        View {
            hook_fault: self.hook_watch.fault(activity.as_ref(), now),
            unknown_dialog: matches!(activity, Some(Activity::Blocked(_)))
                && self.requests.is_empty()
                && !may_be_approval,
            usage: Spending {
                context: self.journal.context().map(|it| ContextUse { window: self.window, ..it }),
                ..self.journal.meter.usage()
            },
            call_ends: std::mem::take(&mut self.journal.call_ends),
            sweeps: self.requests.announce_sweeps(),
            unsettled: activity.is_none() || self.requests.are_unsettled() || self.hook_watch.is_unsettled(now),
            activity,
            upstream_id: self.upstream_id.clone(),
            model: self.model.clone(),
            requests: self.requests.shown(),
            ..View::default()
        }
    }

    fn usage_includes(&self, payload: &Value) -> bool {
        self.journal.meter.knows_call(&payload["tool_use_id"])
    }

    fn take_hook(&mut self, hook: Hook) {
        let payload = &hook.call.payload;
        if let Some(path) = payload["transcript_path"].as_str() {
            self.journal.followed.add(path.as_ref());
        }
        if payload["agent_id"].is_null() {
            self.upstream_id = text(&payload["session_id"]).or(self.upstream_id.take());
            self.model = text(&payload["model"]).or(self.model.take());
            self.window = payload["context_window"]["context_window_size"].as_u64().or(self.window);
        }
        match payload["hook_event_name"].as_str() {
            Some("PermissionRequest") => self.requests.hold(hook, &mut self.calls),
            Some("PreToolUse") => self.calls.begin(hook.call.payload),
            Some("PostToolUse" | "PostToolUseFailure") => self.calls.end(payload),
            _ => {}
        }
    }

    fn reread(&mut self, key: &str) {
        self.requests.reread(key);
    }

    async fn desk_answer(&mut self, _ask: &Ask, memo: &Value) -> Option<bool> {
        requests::desk_answer(memo)
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for ClaudeConnection {
    fn wrap(&self, text: &str) -> Result<String, Refusal> {
        Ok(wording::as_message(text))
    }

    fn wrap_command(&self, text: &str) -> Result<String, Refusal> {
        // Without the space, Enter would take whichever command the list of suggestions is on.
        Ok(format!("{} ", text.trim_end()))
    }

    async fn way(&mut self, message: &Message, screen: &Screen) -> Result<Way, Refusal> {
        if self.one_shot {
            return Ok(Way::NotYet("it is a one-shot run"));
        }
        self.journal.catch_up();
        // New calls cannot slip in before the next key, because their `PreToolUse` hooks wait for this connection.
        let dialog_may_open = self.calls.may_open_a_dialog() || self.requests.await_a_dialog();
        self.input.way(message, screen, Moment { dialog_may_open, unanswered: self.journal.unanswered() }).await
    }

    async fn mark(&mut self, message: &Message) -> Value {
        self.input.begin_typing(message);
        receipts::mark(&self.journal.followed)
    }

    fn may_be_queued(&mut self, message: &Message, mark: &Value) -> bool {
        self.journal.catch_up();
        self.unanswered_as(message).is_some() || receipts::may_be_queued(&self.journal.followed, message, mark)
    }

    fn has_lost(&mut self, message: &Message, mark: &Value, has_exited: bool) -> bool {
        self.journal.catch_up();
        if has_exited {
            let followed = &self.journal.followed;
            let is_readable = receipts::receipt(followed, message, mark) == Receipt::Taken;
            return is_readable && receipts::may_be_queued(followed, message, mark);
        }
        self.unanswered_as(message).is_some_and(|prompt| self.input.has_thrown_out(prompt))
    }

    async fn receipt(&mut self, message: &Message, mark: &Value) -> Receipt {
        // A command that ends Claude Code leaves no line.
        if message.is_command && self.terminal.end().is_some() {
            return Receipt::NotKept;
        }
        self.journal.followed.catch_up();
        receipts::receipt(&self.journal.followed, message, mark)
    }

    fn input_box(&self, screen: &Screen) -> InputBox {
        input::read_box(screen)
    }

    fn clearing_keys(&self, screen: &Screen) -> String {
        input::clearing_keys(screen)
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        if self.one_shot { self.terminal.press("\x03").await } else { self.input.interrupt().await }
    }
}

#[async_trait]
impl Approvals for ClaudeConnection {
    async fn fate(&mut self, key: &str, memo: &Value) -> Fate {
        self.requests.fate(key, memo, &self.terminal.seen())
    }

    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        self.requests.reply(key, checked, &self.terminal.seen())
    }

    fn forget(&mut self, key: &str) {
        self.requests.forget(key);
    }
}
