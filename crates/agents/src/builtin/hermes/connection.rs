//! The connection to a running Hermes.
//!
//! The plugin sends its whole state at each change, and keeps one call open on which it takes commands.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{Ask, Card, CheckedAnswer, Refusal, RunOptions, holder::Screen};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    NOT_LOADED, PLUGIN_MARK, card, chat,
    journal::Journal,
    screen::{self, Input},
    settings, subject,
};
use crate::{
    Activity, Approvals, Connection, Fate, Hook, Reading, Record, Request, ScreenReader, Spending, Subject, Terminal,
    TerminalEnd, View,
    screen::reader::Pace,
    seam::describe::{list, text},
    transcript::steps::{Step, tokens},
};

/// A plugin that loaded may take this long to report, once Hermes takes input.
const PLUGIN_DUE: Duration = Duration::from_secs(4);
/// A one-shot run draws no input line, so its plugin has this long from the start.
const ONE_SHOT_PLUGIN_DUE: Duration = Duration::from_secs(30);
/// The plugin's report and the screen may lie this far apart.
const SCREEN_LAG: Duration = Duration::from_millis(1500);
/// A frame that is half drawn can look like a dialog, or like a turn.
const REDRAW: Duration = Duration::from_millis(400);

pub struct HermesConnection {
    pub(super) terminal: Terminal,
    /// The session's folder.
    pub(super) folder: PathBuf,
    has_plugin: bool,
    pub(super) is_tui: bool,
    /// This file tells a later daemon that a silent plugin is only late, so that its requests keep their asks.
    mark: PathBuf,
    pub(super) journal: Journal,
    pub(super) state: Option<Value>,
    pub(super) poll: Option<oneshot::Sender<String>>,
    pub(super) drawn_since: Option<Instant>,
    /// The time by which the plugin must have reported, once that is known.
    plugin_due: Option<Instant>,
    /// Since when the screen shows a modal that the plugin has not mentioned or, without a plugin, has no input line.
    unexplained_since: Option<Instant>,
    session_id: Option<String>,
}

impl HermesConnection {
    pub fn new(terminal: Terminal, options: &RunOptions, folder: &Path) -> Self {
        let mut journal = Journal::of(folder);
        journal.catch_up();
        Self {
            terminal,
            folder: folder.into(),
            has_plugin: !(options.tui || options.screen_only),
            is_tui: options.tui,
            mark: folder.join(PLUGIN_MARK),
            journal,
            state: None,
            poll: None,
            drawn_since: None,
            plugin_due: options.one_shot.then(|| Instant::now() + ONE_SHOT_PLUGIN_DUE),
            unexplained_since: None,
            session_id: None,
        }
    }

    /// Says why approvals come from the screen although the plugin was wanted.
    fn why_no_plugin(&self) -> Option<String> {
        let cause = match &self.state {
            Some(state) => {
                let missing: Vec<_> = list(&state["missing"]).iter().filter_map(Value::as_str).collect();
                (!missing.is_empty()).then(|| format!("this Hermes lacks {}", missing.join(", ")))?
            }
            None => self.is_plugin_overdue().then(|| NOT_LOADED.into())?,
        };
        self.has_plugin.then(|| format!("{cause}, so approvals are read from the screen"))
    }

    fn is_plugin_overdue(&self) -> bool {
        // A short one-shot run may be over before the plugin is due.
        let has_finished = matches!(self.terminal.end(), Some(TerminalEnd::Exited(0)));
        let is_locked_out =
            self.terminal.end().is_some() && self.terminal.seen().screen.rows.concat().contains(NOT_LOADED);
        let is_due = self.plugin_due.is_some_and(|due| has_finished || Instant::now() > due);
        (is_due || is_locked_out) && !self.mark.exists()
    }

    fn hook_fault(&self) -> Option<String> {
        let fault = self.state.as_ref().map_or_else(|| self.is_plugin_overdue().then(|| NOT_LOADED.into()), hook_fault);
        fault.filter(|_| self.has_plugin)
    }

    fn take_state(&mut self, state: Value) {
        if (state["ready"] == true || state["working"] == true)
            && list(&state["missing"]).is_empty()
            && !self.mark.exists()
        {
            let _ = std::fs::write(&self.mark, "");
        }
        self.state = Some(state);
    }

    pub(super) fn uses_screen(&self) -> bool {
        !self.has_plugin || self.why_no_plugin().is_some()
    }

    pub(super) fn entry(&self, kind: &str, id: &str) -> Option<&Value> {
        list(&self.state.as_ref()?[kind]).iter().find(|entry| entry["id"] == id)
    }

    /// Sends a command, and returns whether the plugin was there to take it.
    pub(super) fn command(&mut self, id: &str, mut command: Value) -> bool {
        command["id"] = id.into();
        self.poll.take().is_some_and(|poll| poll.send(command.to_string()).is_ok())
    }

    fn plugin_view(&mut self, state: &Value, input: Input) -> View {
        let request = |request: &Value| {
            let card = card::card(request)?;
            let subject = subject::reported(request, &card).map(Arc::new);
            Some(Request { key: text(&request["id"])?, card: Arc::new(card), subject, memo: Value::Null })
        };
        let requests: Vec<_> = list(&state["requests"]).iter().filter_map(request).collect();
        let modal = text(&state["modal"]).map(|modal| format!("a {modal} is open"));
        let unexplained = input == Input::Modal && modal.is_none() && requests.is_empty();
        self.unexplained_since = unexplained.then(|| self.unexplained_since.unwrap_or_else(Instant::now));
        let activity = match (modal, self.unexplained_since) {
            (Some(modal), _) => Some(Activity::Blocked(modal)),
            (_, Some(since)) => {
                (since.elapsed() > SCREEN_LAG).then(|| Activity::Blocked("a dialog holds its input line".into()))
            }
            // The supervisor takes this back while the panel has a card.
            _ if self.poll.is_some() && requests.iter().any(|request| request.card.desk_dialog) => {
                Some(Activity::Blocked("a panel is open".into()))
            }
            _ if state["working"] == true => Some(Activity::Working),
            _ => Some(if state["ready"] == true { Activity::Idle } else { Activity::Starting }),
        };
        View {
            unsettled: activity.is_none(),
            activity,
            // A request can be answered only while the plugin waits for a command.
            requests: if self.poll.is_some() { requests } else { Vec::new() },
            upstream_id: text(&state["session_id"]),
            model: text(&state["model"]),
            hook_fault: hook_fault(state),
            ..View::default()
        }
    }
}

/// Says why the plugin that sent this state runs no hook. Most parts that it can lack matter only to its panels.
pub fn hook_fault(state: &Value) -> Option<String> {
    if state["api_mode"] == settings::CODEX_RUNTIME {
        return Some(settings::RUNS_TOOLS_ITSELF.into());
    }
    list(&state["missing"]).iter().filter_map(Value::as_str).find_map(|part| match part {
        _ if part.starts_with("PluginManager.") => {
            Some(format!("this Hermes lacks {part}, which sayso's plugin needs"))
        }
        _ => part.contains("--tui").then(|| "Hermes started its --tui, which loads no plugin".into()),
    })
}

/// Gives the totals that the plugin of an earlier release has in its state.
fn usage_in(state: &Value) -> Spending {
    let mut usage = Spending { is_since_launch: true, ..Spending::default() };
    let (input, output) = (tokens(state, &["/input_tokens"]), tokens(state, &["/output_tokens"]));
    Step { input, output, cost: state["cost_usd"].as_f64(), ..Step::default() }.add_to(&mut usage);
    usage.total.steps = state["steps"].as_u64();
    usage
}

impl HermesConnection {
    /// Gives the part of the view that the plugin's state and the screen tell.
    fn look(&mut self) -> View {
        let input = {
            let screen = &self.terminal.seen().screen;
            self.session_id = screen::session_id(&screen.rows).or(self.session_id.take());
            screen::input(&screen.rows)
        };
        if input != Input::Missing {
            self.drawn_since.get_or_insert_with(Instant::now);
            self.plugin_due.get_or_insert_with(|| Instant::now() + PLUGIN_DUE);
        }
        if !self.uses_screen() {
            return match self.state.clone() {
                Some(state) => self.plugin_view(&state, input),
                None => View { unsettled: self.plugin_due.is_some() && !self.mark.exists(), ..View::default() },
            };
        }
        let may_be_redrawing = input == Input::Modal || (input == Input::Missing && self.drawn_since.is_some());
        self.unexplained_since = may_be_redrawing.then(|| self.unexplained_since.unwrap_or_else(Instant::now));
        let unsettled = self.unexplained_since.is_some_and(|since| since.elapsed() < REDRAW);
        let activity = match input {
            _ if unsettled => None,
            Input::Missing => self.drawn_since.map(|_| Activity::Working),
            Input::Working => Some(Activity::Working),
            Input::Empty { .. } | Input::Draft => Some(Activity::Idle),
            Input::Modal => Some(Activity::Blocked("a dialog holds its input line".into())),
        };
        View {
            activity,
            unsettled,
            note: self.why_no_plugin(),
            hook_fault: self.hook_fault(),
            upstream_id: self.session_id.clone(),
            ..View::default()
        }
    }
}

#[async_trait]
impl Connection for HermesConnection {
    async fn view(&mut self) -> View {
        let view = self.look();
        let known = self.journal.catch_up();
        let usage = known.usage.clone().or_else(|| self.state.as_ref().map(usage_in)).unwrap_or_default();
        View { usage, call_ends: std::mem::take(&mut known.call_ends), ..view }
    }

    /// Only Hermes's own process is heard. A command of its, or a nested Hermes, runs in the same session.
    fn take_hook(&mut self, hook: Hook) {
        let payload = hook.call.payload;
        let newer = |state: &Value| payload["number"].as_u64() > state["number"].as_u64();
        match payload["event"].as_str().filter(|_| hook.from_agent && self.has_plugin) {
            Some("state") if self.state.as_ref().is_none_or(newer) => self.take_state(payload),
            Some("poll") if self.state.is_none() => drop(hook.reply.send(json!({"do": "report"}).to_string())),
            Some("poll") => self.poll = Some(hook.reply),
            _ => {}
        }
    }

    /// The plugin tells a request's fate with its answer, so this is only about a panel that was read from the screen.
    async fn desk_answer(&mut self, ask: &Ask, _memo: &Value) -> Option<bool> {
        chat::was_allowed(&self.folder, ask.card.command.as_deref()?, ask.asked_at)
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Approvals for HermesConnection {
    async fn fate(&mut self, key: &str, _memo: &Value) -> Fate {
        if self.uses_screen() {
            return Fate::Withdrawn;
        }
        if self.state.is_none() || self.entry("requests", key).is_some() {
            return Fate::Unknown;
        }
        let Some(closed) = self.entry("closed", key) else { return Fate::Withdrawn };
        match closed["by"].as_str() {
            Some("sayso") => Fate::Closed(Record::DecidedByHook { accepted: closed["choice"] != "deny" }),
            Some("desk") => Fate::Closed(Record::DecidedAtDesk { accepted: closed["choice"] != "deny" }),
            _ => Fate::Closed(Record::Expired),
        }
    }

    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        self.entry("requests", key).is_some() && self.command(&sayso_system::random_uuid(), card::answer(key, checked))
    }
}

#[async_trait]
impl ScreenReader for HermesConnection {
    fn read(&mut self, screen: &Screen) -> Reading {
        if let Some(picker) = screen::picker(&screen.rows) {
            return picker;
        }
        if self.uses_screen() {
            return screen::read(&screen.rows, screen.columns);
        }
        Reading::Clear("the plugin reports this session's requests, so the screen is not read".into())
    }

    fn subject(&self, _screen: &Screen, card: &Card) -> Option<Subject> {
        subject::shown(card)
    }

    async fn prepare_for(&mut self, checked: &CheckedAnswer) -> Result<Pace, Refusal> {
        match checked {
            CheckedAnswer::Answers(answers) if !screen::arrives_whole(&answers.concat().concat()) => {
                Err(Refusal::bad_request("Hermes would swap so long an answer for a file's name; shorten it"))
            }
            _ => Ok(Pace::AtOnce),
        }
    }
}
