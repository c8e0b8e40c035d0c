use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use sayso_protocol::CheckedAnswer;
use sayso_system::clock::monotonic_ms;
use serde_json::Value;

use super::{
    aborts::Aborts,
    card,
    events::{Asked, Pending},
    hooks::REFUSED,
    hub::{self, Hub},
    providers,
    queue::Queue,
    screen, scripts,
    stale::StaleDialogs,
};
use crate::{
    Activity, Approvals, Connection, Fate, Messaging, Places, Request, Sending, Terminal, View,
    reconnect::Reconnect,
    screen::composer::{Composer, DialogWatch},
};

/// How long the interface may show its input box before it has a conversation in the hub.
const JOIN_LIMIT: Duration = Duration::from_secs(20);
/// The log is looked at this often during a turn, because nothing announces an abort.
const ABORT_RECHECK: Duration = Duration::from_millis(250);

pub struct ClineConnection {
    terminal: Terminal,
    places: Places,
    aborts: Aborts,
    /// In a one-shot run, Cline itself refuses each request at once.
    pub(super) one_shot: bool,
    pub(super) hub: Option<Hub>,
    /// The hub's queue as it was when the link broke, which may be just before the session ends.
    pub(super) last_queue: Queue,
    /// The last message that could go was to be typed, and not given to the hub.
    pub(super) types_message: bool,
    reconnect: Reconnect,
    /// The open requests by key. One whose ask is settled is `None`.
    cards: HashMap<String, Option<Request>>,
    stale: StaleDialogs,
    /// Whether the hook scripts have been told to hold calls back. An earlier daemon may have left them so.
    holds_calls: bool,
    /// Cline may have yet to save its choice of model in the session's folder.
    diverts_providers: bool,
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
            last_queue: Queue::default(),
            types_message: false,
            reconnect: Reconnect::new(),
            cards: HashMap::new(),
            stale: StaleDialogs::default(),
            holds_calls: true,
            diverts_providers: true,
            dialog_watch: DialogWatch::default(),
            outside_hub_since: None,
        }
    }

    async fn catch_up(&mut self) {
        if let Some(hub) = self.hub.take_if(|hub| hub.broken && self.terminal.end().is_none() && !self.one_shot) {
            self.last_queue = hub.events.queue;
        }
        if self.hub.is_none() && Instant::now() >= self.reconnect.due {
            let connected = Hub::connect(&hub::discovery_file(&self.places), self.one_shot).await;
            self.hub = connected.inspect_err(|error| tracing::debug!("no hub: {error:#}")).ok();
            self.reconnect.note_try(self.hub.is_some(), Instant::now());
        }
        self.hub.iter_mut().for_each(Hub::take_arrivals);
    }

    /// Cline asks even about a call that sayso's hook has emptied, which is nothing for a person to decide.
    async fn deny_refused_calls(&mut self) {
        let pending = self.hub.iter().flat_map(|hub| &hub.events.pending);
        let refused: Vec<_> = pending.filter(|it| is_refused(it)).map(|it| it.key.clone()).collect();
        for key in refused {
            // The hook has told the model why.
            self.reply(&key, &CheckedAnswer::Deny { message: None }).await;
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
            self.stale.note_key();
        }
    }

    fn hold_calls(&mut self, holds: bool) {
        if holds || self.holds_calls {
            scripts::hold_calls(&self.places, holds);
        }
        self.holds_calls = holds;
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
        events.pending.iter().filter(|pending| !is_refused(pending)).filter_map(request).collect()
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

    /// Ends every turn of a session that needs its gate, once the desk has chosen a provider that gets past it.
    async fn keep_from_working(&mut self) -> Option<Activity> {
        let fault = providers::fault(self.hub.as_ref()?.events.provider.as_deref()?)?;
        providers::needs_gate(&self.places).then_some(())?;
        if self.hub.as_ref()?.events.running && !self.is_aborting() {
            let _ = self.interrupt().await;
        }
        Some(Activity::Blocked(format!("{fault}, past your rules; choose another with /model")))
    }

    fn hook_fault(&self) -> Option<String> {
        let events = &self.hub.as_ref()?.events;
        let lost = events.cwd.as_ref().filter(|cwd| !Path::new(cwd).is_dir() && self.terminal.end().is_none());
        let lost = lost.map(|cwd| format!("its hooks cannot start without the folder {cwd}"));
        let unwatched =
            || events.lacks_plugin.then(|| "sayso's plugin did not load, so a hook could rewrite calls".into());
        lost.or_else(unwatched).or_else(|| providers::fault(events.provider.as_deref()?))
    }

    fn activity(&mut self) -> Option<Activity> {
        let Some(Hub { events, .. }) = &self.hub else {
            // With no activity, a new session stays `starting`, and one found again keeps its state.
            let why = "its private hub cannot be reached, so its approvals get no cards";
            return self.reconnect.is_overdue.then(|| Activity::Blocked(why.into()));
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
            Some(_) if events.running || events.queue.is_waiting() || !events.pending.is_empty() => Activity::Working,
            Some(_) if self.stale.is_waiting() => return None,
            Some(_) => Activity::Idle,
        };
        // The conversation is in the hub a moment before the interface can take a message.
        let drawn = composer != Composer::Missing;
        self.dialog_watch.correct(reported, screen, composer).filter(|activity| drawn || *activity != Activity::Idle)
    }
}

/// Says whether sayso's hook has emptied the call that this request is about.
fn is_refused(pending: &Pending) -> bool {
    matches!(&pending.asked, Asked::Call { input, .. } if input[REFUSED].is_string())
}

#[async_trait]
impl Connection for ClineConnection {
    async fn changed(&mut self) {
        let outside_hub = self.outside_hub_since.map(|since| since + JOIN_LIMIT).filter(|at| *at > Instant::now());
        match (&self.hub, outside_hub) {
            (Some(hub), _) if hub.broken && self.one_shot => std::future::pending().await,
            (Some(_), Some(limit)) => drop(tokio::time::timeout_at(limit.into(), self.hear_hub()).await),
            (Some(_), None) => self.hear_hub().await,
            (None, _) => tokio::time::sleep_until(self.reconnect.due.into()).await,
        }
    }

    async fn view(&mut self) -> View {
        // The clock is read first, so that no hook of a turn that begins meanwhile counts as dropped.
        let now_ms = monotonic_ms();
        self.diverts_providers = self.diverts_providers && providers::end_diversion(&self.places);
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
            self.hold_calls(self.stale.is_waiting());
            self.requeue().await;
            (view.activity, view.requests) = (self.activity(), self.requests());
            view.unsettled = view.activity.is_none() || self.stale.is_waiting();
        }
        view.activity = self.keep_from_working().await.or(view.activity);
        view.unsettled |= self.diverts_providers && self.terminal.end().is_none();
        let is_first_page = self.terminal.end().is_none() && screen::is_first_page(&self.terminal.seen().screen);
        let Some(Hub { events, .. }) = &mut self.hub else { return view };
        let conversation_closed = events.is_detached && is_first_page;
        View {
            upstream_id: events.conversation.clone().filter(|_| !events.is_detached),
            conversation_closed,
            model: events.model.clone(),
            usage: events.usage.clone(),
            call_ends: std::mem::take(&mut events.endings.found),
            ..view
        }
    }

    fn usage_includes(&self, _payload: &Value) -> bool {
        self.hub.as_ref().is_none_or(|hub| !hub.events.awaits_usage)
    }

    fn reread(&mut self, key: &str) {
        self.cards.retain(|other, request| other != key || request.is_none());
    }

    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        Some(self)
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
        self.hold_calls(true);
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
