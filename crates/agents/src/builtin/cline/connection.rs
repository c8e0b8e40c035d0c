use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::{CheckedAnswer, ErrorCode, Refusal, holder::GuardedKeys};
use sayso_system::clock::monotonic_ms;
use serde_json::{Value, json};

use super::{
    aborts::Aborts,
    card,
    events::{Asked, Pending},
    hooks::REFUSED,
    hub::{self, Hub},
    provider_fault, screen, scripts,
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
/// The log is looked at this often during a turn, because nothing announces an abort.
const ABORT_RECHECK: Duration = Duration::from_millis(250);
const SUBMIT_LIMIT: Duration = Duration::from_secs(15);
const ENTER_AGAIN_AFTER: Duration = Duration::from_secs(1);
const SUBMIT_RECHECK: Duration = Duration::from_millis(20);

pub struct ClineConnection {
    terminal: Terminal,
    places: Places,
    aborts: Aborts,
    /// In a one-shot run, Cline itself refuses each request at once.
    one_shot: bool,
    hub: Option<Hub>,
    connect_at: Instant,
    /// The open requests by key. One whose ask is settled is `None`.
    cards: HashMap<String, Option<Request>>,
    stale: StaleDialogs,
    dialog_watch: DialogWatch,
    outside_hub_since: Option<Instant>,
}

impl ClineConnection {
    pub fn new(terminal: Terminal, places: &Places, one_shot: bool) -> Self {
        Self {
            terminal,
            places: places.clone(),
            aborts: Aborts::of(places),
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
            let connected = Hub::connect(&hub::discovery_file(&self.places)).await;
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
        let cwd = events.cwd.as_deref().map_or(self.places.cwd.as_path(), Path::new);
        self.cards.retain(|key, _| events.find(key).is_some());
        let request = |pending: &Pending| {
            let new =
                || Some(card::request(pending, scripts::reported_folder(&self.places, cwd).as_deref(), events.mode));
            self.cards.entry(pending.key.clone()).or_insert_with(new).clone()
        };
        events.pending.iter().filter(|pending| refusal_in(pending).is_none()).filter_map(request).collect()
    }

    /// Says whether a turn has been told to end, and only waits for its hooks.
    fn is_aborting(&mut self) -> bool {
        let Some(Hub { events, .. }) = &self.hub else { return false };
        events.running && self.aborts.last_ms().is_some_and(|at| at >= events.step_began_ms)
    }

    /// Waits for a frame from the hub. During a turn it also returns for as long as that turn is being aborted.
    async fn hear_hub(&mut self) {
        while let Some(hub) = &mut self.hub {
            if !hub.events.running {
                return drop(hub.read().await);
            }
            if tokio::time::timeout(ABORT_RECHECK, hub.read()).await.is_ok() || self.is_aborting() {
                return;
            }
        }
    }

    fn hook_fault(&self) -> Option<String> {
        let events = &self.hub.as_ref()?.events;
        let lost = events.cwd.as_ref().filter(|cwd| !Path::new(cwd).is_dir() && self.terminal.end().is_none());
        let lost = lost.map(|cwd| format!("its hooks cannot start without the folder {cwd}"));
        lost.or_else(|| provider_fault(events.provider.as_deref()?))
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
    if let Asked::Call { input, .. } = &pending.asked { text(&input[REFUSED]) } else { None }
}

#[async_trait]
impl Connection for ClineConnection {
    async fn changed(&mut self) {
        let outside_hub = self.outside_hub_since.map(|since| since + JOIN_LIMIT).filter(|at| *at > Instant::now());
        match (&self.hub, outside_hub) {
            (Some(hub), _) if hub.broken && self.one_shot => std::future::pending().await,
            (Some(_), Some(limit)) => drop(tokio::time::timeout_at(limit.into(), self.hear_hub()).await),
            (Some(_), None) => self.hear_hub().await,
            (None, _) => tokio::time::sleep_until(self.connect_at.into()).await,
        }
    }

    async fn view(&mut self) -> View {
        // The clock is read first, so that no hook of a turn that begins meanwhile counts as dropped.
        let now_ms = monotonic_ms();
        self.catch_up().await;
        let mut view = View {
            activity: Some(Activity::Working),
            hook_fault: self.hook_fault(),
            // An aborted turn still starts the hooks of the calls that came in the same step.
            calls_dropped_ms: self.is_aborting().then_some(now_ms),
            ..View::default()
        };
        if !self.one_shot {
            self.deny_refused_calls().await;
            self.dismiss_stale_dialog().await;
            (view.activity, view.requests) = (self.activity(), self.requests());
            view.unsettled = view.activity.is_none() || self.stale.is_waiting();
        }
        let Some(Hub { events, .. }) = &self.hub else { return view };
        View {
            upstream_id: events.conversation.clone(),
            model: events.model.clone(),
            usage: events.usage.clone(),
            ..view
        }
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
            None if self.terminal.end().is_some() || hub::has_ended(&hub::discovery_file(&self.places)) => {
                Fate::Withdrawn
            }
            // The request waits in the hub for as long as that cannot be reached.
            None => Fate::Unknown,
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
            self.stale.note_answer(pending.asked, &screen);
        }
        won
    }

    fn forget(&mut self, key: &str) {
        self.cards.insert(key.into(), None);
    }
}
