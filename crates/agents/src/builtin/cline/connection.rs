use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, ErrorCode, Refusal, holder::GuardedKeys};
use serde_json::{Value, json};

use super::{
    card,
    events::{Pending, Subject},
    hooks::REFUSED,
    hub::{self, Hub},
    screen,
    stale::StaleDialogs,
};
use crate::{
    Activity, Approvals, Connection, Fate, Messaging, Places, Request, Sending, Terminal, View,
    screen::composer::{Composer, DialogWatch},
    seam::describe::text,
    terminal::typing::paste_keys,
};

const RECONNECT_EVERY: Duration = Duration::from_secs(2);
/// How long the interface may show its input box before it has a conversation in the hub.
const JOIN_LIMIT: Duration = Duration::from_secs(20);
const SUBMIT_LIMIT: Duration = Duration::from_secs(15);
const ENTER_AGAIN_AFTER: Duration = Duration::from_secs(1);
const SUBMIT_RECHECK: Duration = Duration::from_millis(20);

pub struct ClineConnection {
    terminal: Terminal,
    discovery_file: PathBuf,
    cwd: PathBuf,
    /// Cline itself then refuses each request at once.
    one_shot: bool,
    hub: Option<Hub>,
    connect_at: Instant,
    /// `None` for a request whose ask is settled.
    cards: HashMap<String, Option<Request>>,
    stale: StaleDialogs,
    dialog_watch: DialogWatch,
    outside_hub_since: Option<Instant>,
}

impl ClineConnection {
    pub fn new(terminal: Terminal, places: &Places, one_shot: bool) -> Self {
        Self {
            terminal,
            discovery_file: hub::discovery_file(places),
            cwd: places.cwd.clone(),
            one_shot,
            hub: None,
            connect_at: Instant::now(),
            cards: HashMap::new(),
            stale: StaleDialogs::default(),
            dialog_watch: DialogWatch::default(),
            outside_hub_since: None,
        }
    }

    async fn catch_up(&mut self) {
        self.hub.take_if(|hub| hub.broken && self.terminal.end().is_none() && !self.one_shot);
        if self.hub.is_none() && Instant::now() >= self.connect_at {
            let connected = Hub::connect(&self.discovery_file).await;
            self.hub = connected.inspect_err(|error| tracing::debug!("no hub: {error:#}")).ok();
            self.connect_at = Instant::now() + RECONNECT_EVERY;
        }
        self.hub.iter_mut().for_each(Hub::take_arrivals);
    }

    /// Cline asks even about a call that sayso's hook has emptied, which is nothing for a person to decide.
    async fn deny_refused_calls(&mut self) {
        let pending = self.hub.iter().flat_map(|hub| &hub.events.pending);
        let refused: Vec<_> = pending.filter_map(|it| Some((it.key.clone(), refusal_in(it)?))).collect();
        for (key, why) in refused {
            self.reply(&key, &CheckedAnswer::Deny { message: Some(why) }).await;
        }
    }

    async fn dismiss_stale_dialog(&mut self) {
        let Some(hub) = &mut self.hub else { return };
        let screen = self.terminal.seen().screen.clone();
        // The interface may have heard of a new request before sayso has.
        if self.stale.dismissal(&screen, &hub.events).is_none() || hub.sync().await.is_err() {
            return;
        }
        let Some(stage) = self.stale.dismissal(&screen, &hub.events) else { return };
        // This fails while a delivery holds the lease, and the view after that tries again.
        if !matches!(self.terminal.type_message(stage).await, Ok(Sending::NotYet(_))) {
            self.stale = StaleDialogs::default();
        }
    }

    fn requests(&mut self) -> Vec<Request> {
        let Some(Hub { events, .. }) = &self.hub else { return Vec::new() };
        let cwd = events.cwd.as_deref().map_or(self.cwd.as_path(), Path::new);
        self.cards.retain(|key, _| events.find(key).is_some());
        let request = |Pending { key, subject }: &Pending| {
            let new = || Some(Request::of_card(key.clone(), Arc::new(card::card(subject, cwd)), Value::Null));
            self.cards.entry(key.clone()).or_insert_with(new).clone()
        };
        events.pending.iter().filter(|pending| refusal_in(pending).is_none()).filter_map(request).collect()
    }

    fn activity(&mut self) -> Option<Activity> {
        let Some(Hub { events, .. }) = &self.hub else {
            return Some(Activity::Blocked("its private hub cannot be reached, so its approvals get no cards".into()));
        };
        let screen = &self.terminal.seen().screen;
        let composer = screen::composer(screen);
        let outside = events.conversation.is_none() && composer != Composer::Missing;
        self.outside_hub_since = outside.then(|| self.outside_hub_since.unwrap_or_else(Instant::now));
        let reported = match events.conversation {
            _ if self.outside_hub_since.is_some_and(|since| since.elapsed() > JOIN_LIMIT) => {
                Activity::Blocked("it does not use its private hub, so its approvals get no cards".into())
            }
            None => Activity::Starting,
            Some(_) if !events.unreadable.is_empty() => {
                Activity::Blocked("a request is open that only the terminal can show".into())
            }
            Some(_) if events.running || !events.pending.is_empty() => Activity::Working,
            Some(_) if self.stale.is_waiting() => return None,
            Some(_) => Activity::Idle,
        };
        // The conversation is in the hub a moment before the interface can take a message.
        let drawn = composer != Composer::Missing;
        self.dialog_watch.correct(reported, screen, composer).filter(|activity| drawn || *activity != Activity::Idle)
    }

    /// Cline loses an Enter that comes too soon after a paste or a resume, so it is pressed until the box empties.
    async fn submit(&mut self, text: &str) -> Result<Sending, Refusal> {
        let before = self.terminal.screen().await?;
        let Some(rows) = screen::input_box(&before) else { return Ok(Sending::NotYet("a dialog is open")) };
        if screen::composer(&before) != Composer::Empty {
            return Ok(Sending::Draft);
        }
        let paste = GuardedKeys { expect: screen::unchanged(&before, rows), patience_ms: 0, keys: paste_keys(text) };
        match self.terminal.type_message(paste).await? {
            Sending::Sent => {}
            unsent => return Ok(unsent),
        }
        let (deadline, mut entered_at) = (Instant::now() + SUBMIT_LIMIT, None::<Instant>);
        while Instant::now() < deadline {
            tokio::time::sleep(SUBMIT_RECHECK).await;
            let now = self.terminal.screen().await?;
            let filled = screen::input_box(&now).filter(|_| screen::composer(&now) == Composer::InUse);
            self.hub.iter_mut().for_each(Hub::take_arrivals);
            let running = self.hub.as_ref().is_some_and(|hub| hub.events.running);
            if entered_at.is_some() && (filled.is_none() || running) {
                return Ok(Sending::Sent);
            }
            if entered_at.is_some_and(|at| at.elapsed() < ENTER_AGAIN_AFTER) {
                continue;
            }
            if now.last_answer_key_ms != before.last_answer_key_ms || running {
                break;
            }
            let Some(rows) = filled else { continue };
            let enter = GuardedKeys { expect: screen::unchanged(&now, rows), patience_ms: 0, keys: "\r".into() };
            if self.terminal.type_message(enter).await? == Sending::Sent {
                entered_at = Some(Instant::now());
            }
        }
        let why = "the message was pasted, but Cline was not seen to take it; attach to submit or clear it";
        Err(Refusal::new(ErrorCode::PromptChanged, why))
    }

    async fn command(&mut self, command: &str, mut payload: Value) -> Result<(), Refusal> {
        let hub = self.hub.as_mut().ok_or_else(|| Refusal::agent_blocked("Cline's hub cannot be reached"))?;
        payload["sessionId"] = json!(hub.events.conversation);
        match hub.call(command, None, payload).await {
            Ok(reply) if reply["ok"] == true => Ok(()),
            Ok(reply) => Err(Refusal::agent_blocked(format!("Cline's hub refused: {}", reply["error"]["message"]))),
            Err(error) => Err(Refusal::new(ErrorCode::Timeout, format!("{error:#}"))),
        }
    }
}

fn refusal_in(pending: &Pending) -> Option<String> {
    if let Subject::Call { input, .. } = &pending.subject { text(&input[REFUSED]) } else { None }
}

#[async_trait]
impl Connection for ClineConnection {
    async fn changed(&mut self) {
        let outside_hub = self.outside_hub_since.map(|since| since + JOIN_LIMIT).filter(|at| *at > Instant::now());
        match (&mut self.hub, outside_hub) {
            (Some(hub), _) if hub.broken && self.one_shot => std::future::pending().await,
            (Some(hub), Some(limit)) => drop(tokio::time::timeout_at(limit.into(), hub.read()).await),
            (Some(hub), None) => drop(hub.read().await),
            (None, _) => tokio::time::sleep_until(self.connect_at.into()).await,
        }
    }

    async fn view(&mut self) -> View {
        self.catch_up().await;
        let mut view = View { activity: Some(Activity::Working), ..View::default() };
        if !self.one_shot {
            self.deny_refused_calls().await;
            self.dismiss_stale_dialog().await;
            (view.activity, view.requests) = (self.activity(), self.requests());
            view.unsettled = view.activity.is_none() || self.stale.is_waiting();
        }
        let Some(Hub { events, .. }) = &self.hub else { return view };
        View { upstream_id: events.conversation.clone(), model: events.model.clone(), usage: events.usage, ..view }
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
    }
}

#[async_trait]
impl Messaging for ClineConnection {
    async fn send(&mut self, text: &str) -> Result<Sending, Refusal> {
        if self.one_shot {
            return Ok(Sending::NotYet("it is a one-shot run"));
        }
        let Some(hub) = &mut self.hub else { return Ok(Sending::NotYet("its hub cannot be reached")) };
        if hub.sync().await.is_err() || hub.events.conversation.is_none() {
            return Ok(Sending::NotYet("it is still starting"));
        }
        if !hub.events.running {
            return self.submit(text).await;
        }
        // In mid-turn a dialog could open under Enter. The interface shows what is queued, unlike other hub input.
        self.command("session.send_input", json!({"prompt": text, "delivery": "queue"})).await.map(|()| Sending::Sent)
    }

    async fn interrupt(&mut self) -> Result<(), Refusal> {
        self.command("run.abort", json!({"reason": "Interrupted through sayso"})).await
    }
}

#[async_trait]
impl Approvals for ClineConnection {
    async fn fate(&mut self, key: &str, _memo: &Value) -> Fate {
        match &self.hub {
            Some(hub) if hub.events.find(key).is_some() => Fate::Unknown,
            Some(hub) => hub.events.closed.get(key).copied().map_or(Fate::Withdrawn, Fate::Closed),
            None => Fate::Withdrawn,
        }
    }

    async fn reply(&mut self, key: &str, checked: &CheckedAnswer) -> bool {
        let (Ok(screen), Some(hub)) = (self.terminal.screen().await, &mut self.hub) else { return false };
        let Some(pending) = hub.events.find(key).cloned() else { return false };
        let Some((command, client, payload)) = card::response(&pending, checked) else { return false };
        let first = hub.events.pending.first().is_some_and(|first| first.key == key);
        // With no word from the hub it may have arrived, and the events will tell.
        let Ok(reply) = hub.call(command, client, payload).await else { return true };
        let won = reply["ok"] == true && reply["payload"]["ignored"] != true;
        if won && first {
            self.stale.note_answer(pending.subject, &screen);
        }
        won
    }

    fn forget(&mut self, key: &str) {
        self.cards.insert(key.into(), None);
    }
}
