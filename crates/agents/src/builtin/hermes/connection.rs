//! The connection to a running Hermes.
//!
//! The plugin sends its whole state at each change, and keeps one call open on which it takes commands.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{Card, CheckedAnswer, ErrorCode, Refusal, RunOptions, Usage, holder::Screen};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    card,
    screen::{self, Input},
    subject, typing,
};
use crate::{
    Activity, Approvals, Connection, Fate, Hook, Messaging, Reading, Record, Request, ScreenReader, Sending, Subject,
    Terminal, TerminalEnd, View,
    screen::reader::Pace,
    seam::describe::{list, text},
};

/// A plugin that loaded may take this long to report, once Hermes takes input.
const PLUGIN_DUE: Duration = Duration::from_secs(4);
/// A one-shot run draws no input line, so its plugin has this long from the start.
const ONE_SHOT_PLUGIN_DUE: Duration = Duration::from_secs(30);
const NOT_LOADED: &str = "sayso's plugin did not load";
/// The plugin's report and the screen may lie this far apart.
const SCREEN_LAG: Duration = Duration::from_millis(1500);
/// A frame that is half drawn can look like a dialog, or like a turn.
const REDRAW: Duration = Duration::from_millis(400);

pub struct HermesConnection {
    terminal: Terminal,
    has_plugin: bool,
    /// This file tells a later daemon that a silent plugin is only late, so that its requests keep their asks.
    mark: PathBuf,
    state: Option<Value>,
    poll: Option<oneshot::Sender<String>>,
    /// The command last sent, until the plugin says what came of it.
    sent: Option<(String, Value)>,
    drawn_since: Option<Instant>,
    /// The time by which the plugin must have reported, once that is known.
    plugin_due: Option<Instant>,
    /// Since when the screen shows a modal that the plugin has not mentioned or, without a plugin, has no input line.
    unexplained_since: Option<Instant>,
    session_id: Option<String>,
}

impl HermesConnection {
    pub fn new(terminal: Terminal, options: &RunOptions, mark: PathBuf) -> Self {
        Self {
            terminal,
            has_plugin: !(options.tui || options.screen_only),
            mark,
            state: None,
            poll: None,
            sent: None,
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
        self.plugin_due.is_some_and(|due| has_finished || Instant::now() > due) && !self.mark.exists()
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

    fn uses_screen(&self) -> bool {
        !self.has_plugin || self.why_no_plugin().is_some()
    }

    /// Says whether an interrupt is Ctrl+C. That is a last resort, since it quits a Hermes that has no agent at work.
    fn interrupts_by_key(&self) -> bool {
        self.uses_screen() || self.state.as_ref().is_some_and(|state| state["ready"] != true)
    }

    fn entry(&self, kind: &str, id: &str) -> Option<&Value> {
        list(&self.state.as_ref()?[kind]).iter().find(|entry| entry["id"] == id)
    }

    /// Sends a command, and returns whether the plugin was there to take it.
    fn command(&mut self, mut command: Value) -> bool {
        let id = uuid::Uuid::new_v4().to_string();
        command["id"] = id.clone().into();
        let taken = self.poll.take().is_some_and(|poll| poll.send(command.to_string()).is_ok());
        self.sent = taken.then_some((id, command));
        taken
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
        let count = |name: &str| state[name].as_u64();
        let (steps, cost_usd) = (count("steps"), state["cost_usd"].as_f64());
        View {
            unsettled: activity.is_none(),
            activity,
            // A request can be answered only while the plugin waits for a command.
            requests: if self.poll.is_some() { requests } else { Vec::new() },
            upstream_id: text(&state["session_id"]),
            model: text(&state["model"]),
            usage: crate::Spending {
                total: Usage {
                    steps,
                    input_tokens: count("input_tokens"),
                    output_tokens: count("output_tokens"),
                    cost_usd,
                    ..Usage::default()
                },
                ..Default::default()
            },
            ..View::default()
        }
    }
}

/// Says why the plugin that sent this state runs no hook. Most parts that it can lack matter only to its panels.
pub fn hook_fault(state: &Value) -> Option<String> {
    list(&state["missing"]).iter().filter_map(Value::as_str).find_map(|part| match part {
        _ if part.starts_with("PluginManager.") => {
            Some(format!("this Hermes lacks {part}, which sayso's plugin needs"))
        }
        _ => part.contains("--tui").then(|| "Hermes started its --tui, which loads no plugin".into()),
    })
}

#[async_trait]
impl Connection for HermesConnection {
    async fn view(&mut self) -> View {
        // Nobody waits for that receipt any more, and it must not stand for a later message with the same text.
        self.sent = None;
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

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }

    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for HermesConnection {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        if self.uses_screen() {
            return typing::send(&self.terminal, text).await;
        }
        if let Some((id, _)) =
            self.sent.clone().filter(|(_, command)| command["text"] == text && command["do"] == "message")
        {
            let Some(done) = self.entry("done", &id).cloned() else { return Ok(Sending::Underway) };
            self.sent = None;
            return if done["ok"] == true {
                Ok(Sending::Sent)
            } else {
                Err(Refusal::agent_blocked(done["why"].as_str().unwrap_or_default()))
            };
        }
        let ready = self.state.as_ref().is_some_and(|state| state["ready"] == true);
        let taken = ready && self.command(json!({"do": "message", "text": text}));
        Ok(if taken { Sending::Underway } else { Sending::NotYet("it is still starting") })
    }

    fn takes_interrupt(&self) -> bool {
        if !self.interrupts_by_key() {
            return self.poll.is_some();
        }
        // A one-shot run never draws an input line.
        self.drawn_since.is_none() || screen::agent_is_at_work(&self.terminal.seen().screen.rows)
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        if self.interrupts_by_key() {
            return match self.drawn_since {
                Some(_) => self.terminal.press_outside_line_mode("\x03").await,
                None => self.terminal.press("\x03").await,
            };
        }
        let unheard = || Refusal::new(ErrorCode::Timeout, "Hermes did not take the interrupt; try again");
        self.command(json!({"do": "interrupt"})).then_some(()).ok_or_else(unheard)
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
        self.entry("requests", key).is_some() && self.command(card::answer(key, checked))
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
